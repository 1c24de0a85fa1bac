import { MAX_DEPTH } from "../model/limits.ts";
import { CONTRADICTION_NS } from "../model/record.ts";
import {
  ENTRY,
  EXIT,
  HAS_ARGS,
  HAS_CALLER,
  HAS_RETVAL,
  IN_IRQ,
  LEAF,
  NONE,
  type RecordBatch,
  UNTRACED_ENTRY,
} from "../model/record-batch.ts";
import { TRUNCATION_NS } from "./call-linker.ts";
import { MAX_TREE_ROWS, type TreeRows } from "./row-slots.ts";

/**
 * In a trace of returns alone, finds the calls that stand right behind all their children, with room for them. Such a
 * tree is rebuilt from its rows, and none of its calls has to wait by itself. `matchingRow` becomes the first row of a
 * call's tree, or NONE where that takes a decision, and `parent` the return of its caller:
 *
 *     row  record                        matchingRow  parent
 *      7   1.000 us  |      } /* c *\/         7           8
 *      8   3.000 us  |    } /* b *\/           7          10
 *      9   1.000 us  |    } /* d *\/           9          10
 *     10   5.000 us  |  } /* a *\/             7        NONE
 */
export function findReturnTrees(batch: RecordBatch, from: number, to: number): void {
  const { kind, flags, cpu, pid, comm, depth, fn, durationNs, matchingRow, parent } = batch;
  let stretch = from;
  for (let row = from; row < to; row++) {
    if (cpu[row] !== cpu[stretch] || pid[row] !== pid[stretch] || comm[row] !== comm[stretch]) stretch = row;
    const level = depth[row] as number;
    const ns = durationNs[row] as number;
    let isSound = kind[row] === EXIT && fn[row] !== NONE && ns <= CONTRADICTION_NS && level <= MAX_DEPTH;
    isSound &&= ((flags[row] as number) & (HAS_ARGS | HAS_CALLER)) === 0;
    let roomNs = ns + TRUNCATION_NS;
    let first = row;
    while (isSound && first > stretch && (depth[first - 1] as number) > level) {
      const child = first - 1;
      roomNs -= durationNs[child] as number;
      first = matchingRow[child] as number;
      parent[child] = row;
      isSound = first !== NONE && depth[child] === level + 1;
    }
    parent[row] = NONE;
    matchingRow[row] = isSound && ns >= 0 && roomNs >= 0 ? first : NONE;
  }
}

/** The return of the largest tree that begins at `row`, is at least `depth` deep, and can wait whole, or NONE. */
export function returnTreeAt(batch: RecordBatch, row: number, depth: number): number {
  let last = NONE;
  for (let call = row; call !== NONE && call - row < MAX_TREE_ROWS; call = batch.parent[call] as number) {
    if (batch.matchingRow[call] !== row || (batch.depth[call] as number) < depth) break;
    last = call;
  }
  return last;
}

/**
 * Writes a tree of returns into the last rows of `into` with an entry for each caller, so that every later stage can take it
 * as an ordinary subtree. Gives its first row there. It goes backwards, as each return then comes before its children.
 */
export function rebuildEntries({ batch, first, last }: TreeRows, into: RecordBatch): number {
  const { kind, cpu, comm, fn, depth, flags, durationNs, timeNs, leafEndNs, parent } = into;
  const sameCpu = batch.cpu[first] as number;
  const sameComm = batch.comm[first] as number;
  /** The innermost return whose entry is yet to be written. `parent` leads to the others. */
  let open = NONE;
  let row = into.capacity;
  for (let from = last; from >= first; from--) {
    const earlierDepth = from === first ? NONE : (batch.depth[from - 1] as number);
    const isLeaf = earlierDepth <= (batch.depth[from] as number);
    row--;
    kind[row] = isLeaf ? LEAF : EXIT;
    cpu[row] = sameCpu;
    comm[row] = sameComm;
    fn[row] = batch.fn[from] as number;
    depth[row] = batch.depth[from] as number;
    flags[row] = ((batch.flags[from] as number) & (IN_IRQ | HAS_RETVAL)) | UNTRACED_ENTRY;
    durationNs[row] = batch.durationNs[from] as number;
    timeNs[row] = isLeaf ? Number.NaN : (batch.timeNs[from] as number);
    leafEndNs[row] = batch.timeNs[from] as number;
    if ((flags[row] as number) & HAS_RETVAL) {
      into.retvalHigh[row] = batch.retvalHigh[from] as number;
      into.retvalLow[row] = batch.retvalLow[from] as number;
    }
    parent[row] = open;
    if (!isLeaf) open = row;
    for (; open !== NONE && (depth[open] as number) >= earlierDepth; open = parent[open] as number) {
      row--;
      kind[row] = ENTRY;
      cpu[row] = sameCpu;
      comm[row] = sameComm;
      fn[row] = fn[open] as number;
      depth[row] = depth[open] as number;
      flags[row] = (flags[open] as number) & ~HAS_RETVAL;
      timeNs[row] = Number.NaN;
    }
  }
  into.firstLine = null;
  return row;
}
