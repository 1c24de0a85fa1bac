import { ENTRY, EXIT, INTERLEAVED, NONE, type RecordBatch } from "./record-batch.ts";
import { SUSPECT_SELF_NS } from "./subtree.ts";

const NO_NEXT = 0x7fffffff;

/** The rows of one CPU, since its task last changed. */
class CpuRows {
  pid = NONE;
  comm = NONE;
  last = NONE;
  /** The innermost entry that is open, if all that has come since is fit for a subtree. */
  open = NONE;
  /** The number of the stretch that `last` and `open` belong to. A row that is no call ends a stretch. */
  stretch = 0;
}

/** Pairs the rows from `from` up to `to`. No pair reaches across a row that is no call. */
export type RowPairing = (from: number, to: number) => void;

/**
 * Pairs the entries and returns of a batch where nothing is in doubt, and adds up each call's children. It needs no
 * names, only numbers that are equal where the names are, so it runs where the rows are made. stack/ decides whether a
 * pair is a subtree. It is a closure for the same reason as `rowDecoder`.
 */
export function rowPairing(batch: RecordBatch): RowPairing {
  const { kind, cpu, pid, comm, depth, fn, flags, durationNs } = batch;
  const { next, matchingRow, childNs, children, descendants, parent, flagsWithin, netNs } = batch;
  const cpus: CpuRows[] = [];
  let stretch = 0;

  /** Pairs rows for as long as they are of one task on one CPU, and gives the first that is not. */
  const pairOneTask = (from: number, to: number, rows: CpuRows): number => {
    const sameCpu = cpu[from];
    const { pid: samePid, comm: sameComm } = rows;
    let { open } = rows;
    let row = from | 0;
    for (; row < to && cpu[row] === sameCpu && pid[row] === samePid && comm[row] === sameComm; row++) {
      const rowKind = kind[row] as number;
      if (rowKind > EXIT) break;
      const id = fn[row] as number;
      let entry = row;
      let outer = open;
      let within = flags[row] as number;
      let innerNs = 0;
      let calls = 1;
      next[row] = row + 1;
      matchingRow[row] = NONE;
      // Whatever is unusual leaves all the calls around it to be objects.
      open = NONE;
      if (rowKind === EXIT) {
        parent[row] = NONE;
        if (outer === NONE || depth[outer] !== depth[row] || (id !== NONE && id !== fn[outer])) continue;
        entry = outer;
        outer = parent[entry] as number;
        within |= flagsWithin[entry] as number;
        innerNs = childNs[entry] as number;
        calls += descendants[entry] as number;
        flagsWithin[entry] = within;
      } else {
        if (outer !== NONE && depth[row] !== (depth[outer] as number) + 1) outer = NONE;
        childNs[row] = children[row] = descendants[row] = 0;
        netNs[row] = NONE;
        flagsWithin[row] = within;
        parent[row] = outer;
        if (rowKind === ENTRY) {
          open = row;
          continue;
        }
      }
      const ns = durationNs[row] as number;
      if (!(ns >= innerNs && ns < SUSPECT_SELF_NS)) continue;
      matchingRow[entry] = row;
      matchingRow[row] = entry;
      if (outer === NONE || (childNs[outer] as number) > SUSPECT_SELF_NS) continue;
      childNs[outer] = (childNs[outer] as number) + (ns | 0);
      children[outer] = (children[outer] as number) + 1;
      descendants[outer] = (descendants[outer] as number) + calls;
      flagsWithin[outer] = (flagsWithin[outer] as number) | within;
      open = outer;
    }
    rows.open = open;
    rows.last = row - 1;
    next[row - 1] = NO_NEXT;
    return row;
  };

  /** The state of the CPU whose rows go on at `row`. */
  const resume = (row: number): CpuRows => {
    while (cpus.length <= (cpu[row] as number)) cpus.push(new CpuRows());
    const rows = cpus[cpu[row] as number] as CpuRows;
    if (rows.stretch === stretch && rows.pid === pid[row] && rows.comm === comm[row]) {
      next[rows.last] = row;
      if (rows.open !== NONE) flagsWithin[rows.open] = (flagsWithin[rows.open] as number) | INTERLEAVED;
    } else {
      rows.pid = pid[row] as number;
      rows.comm = comm[row] as number;
      rows.open = NONE;
      rows.stretch = stretch;
    }
    return rows;
  };

  return (from, to) => {
    stretch++;
    for (let row = from; row < to; ) {
      if ((kind[row] as number) <= EXIT) {
        row = pairOneTask(row, to, resume(row));
      } else {
        stretch++;
        row++;
      }
    }
  };
}
