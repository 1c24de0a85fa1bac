import type { Call } from "../model/call.ts";
import { ENTRY, EXIT, HAS_CALLER, NONE, PADDING_ROWS, RecordBatch } from "../model/record-batch.ts";
import type { Subtree } from "../model/subtree.ts";
import { fnOfRow } from "../model/subtree.ts";
import type { Fn, Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import { SUSPECT_SELF_NS, type TimeSplit } from "./time-split.ts";

const NO_NEXT = 0x7fffffff;
/** Beside the flags of its rows: a call has other tasks' rows among its own. */
const INTERLEAVED = 1 << 30;
const COLUMNS = ["next", "mate", "childNs", "children", "descendants", "parent", "flagsWithin"] as const;

/** The rows of one CPU, since its task last changed. */
class CpuRows {
  pid = NONE;
  comm = NONE;
  last = NONE;
  /** The innermost entry that is open, if all that has come since is fit for a subtree. */
  open = NONE;
  /** The search that this is of. */
  search = 0;
}

/** Pairs the entries and returns of a batch, and adds up each call's children. It is the subtree that was picked last. */
export class SubtreeFinder implements Subtree {
  batch = new RecordBatch(0);
  next = new Int32Array(0);
  /** NONE for an entry that begins no subtree. */
  mate = new Int32Array(0);
  childNs = new Int32Array(0);
  children = new Int32Array(0);
  descendants = new Int32Array(0);
  parent = new Int32Array(0);
  flagsWithin = new Int32Array(0);
  task!: Task;
  cpu = 0;
  inIrq = false;
  first = 0;
  last = 0;
  durationNs = 0;
  calls = 0;
  flags = 0;
  isInterleaved = false;
  private readonly cpus: CpuRows[] = [];
  private search = 0;

  constructor(
    readonly symbols: Symbols,
    private readonly split: TimeSplit,
  ) {}

  find(batch: RecordBatch, from: number, to: number): void {
    this.batch = batch;
    if (this.next.length < batch.capacity) this.makeRoom(batch.capacity);
    const { kind, cpu, pid, comm, depth, fn, flags, durationNs, caller } = batch;
    const { next, mate, childNs, children, descendants, parent, flagsWithin } = this;
    const ordinary = this.split.ordinaryFunctions(this.symbols);
    const { deepest } = this.split;
    this.search++;
    for (let row = from; row < to; ) {
      const rows = this.resume(row);
      const runCpu = cpu[row];
      const { pid: runPid, comm: runComm } = rows;
      let { open } = rows;
      for (; row < to && cpu[row] === runCpu && pid[row] === runPid && comm[row] === runComm; row++) {
        const id = fn[row] as number;
        let entry = row;
        let outer = open;
        let within = flags[row] as number;
        let innerNs = 0;
        let calls = 1;
        next[row] = row + 1;
        mate[row] = NONE;
        // Whatever is unusual leaves all the calls around it to be objects.
        open = NONE;
        if (kind[row] === EXIT) {
          if (outer === NONE || depth[outer] !== depth[row] || (id !== NONE && id !== fn[outer])) continue;
          entry = outer;
          outer = parent[entry] as number;
          within |= flagsWithin[entry] as number;
          innerNs = childNs[entry] as number;
          calls += descendants[entry] as number;
          flagsWithin[entry] = within;
        } else {
          const level = depth[row] as number;
          if (id === NONE || ordinary[id] === 0 || level > deepest) continue;
          if (
            outer !== NONE &&
            (level !== (depth[outer] as number) + 1 || (within & HAS_CALLER && caller[row] !== fn[outer]))
          )
            outer = NONE;
          childNs[row] = children[row] = descendants[row] = 0;
          flagsWithin[row] = within;
          if (kind[row] === ENTRY) {
            parent[row] = outer;
            open = row;
            continue;
          }
        }
        const ns = durationNs[row] as number;
        if (!(ns >= innerNs && ns < SUSPECT_SELF_NS)) continue;
        mate[entry] = row;
        mate[row] = entry;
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
    }
  }

  /** Becomes the subtree that begins at `row`, if one does. */
  pick(row: number, outer: Call): boolean {
    const { batch } = this;
    const last = this.mate[row] as number;
    if (last === NONE || ((batch.flags[row] as number) & HAS_CALLER && batch.caller[row] !== outer.fn?.id))
      return false;
    this.task = outer.task;
    this.inIrq = outer.inIrq;
    this.cpu = batch.cpu[row] as number;
    this.first = row;
    this.last = last;
    this.durationNs = (batch.durationNs[last] as number) | 0;
    this.calls = 1 + (this.descendants[row] as number);
    this.flags = this.flagsWithin[row] as number;
    this.isInterleaved = (this.flags & INTERLEAVED) !== 0;
    return true;
  }

  get fn(): Fn {
    return fnOfRow(this, this.first);
  }

  get comm(): string | null {
    return this.symbols.wordWithId(this.batch.comm[this.first] as number);
  }

  /** `row` is the first of a run of one task's rows. */
  private resume(row: number): CpuRows {
    const { cpu, pid, comm } = this.batch;
    const rows = (cpu[row] as number) < this.cpus.length ? this.cpus[cpu[row] as number] : undefined;
    if (rows === undefined || rows.search !== this.search || rows.pid !== pid[row] || rows.comm !== comm[row])
      return this.startTask(row);
    this.next[rows.last] = row;
    if (rows.open !== NONE) this.flagsWithin[rows.open] = (this.flagsWithin[rows.open] as number) | INTERLEAVED;
    return rows;
  }

  private startTask(row: number): CpuRows {
    const [cpu, pid] = [this.batch.cpu[row] as number, this.batch.pid[row] as number];
    while (this.cpus.length <= cpu) this.cpus.push(new CpuRows());
    // A task can come back to a CPU that has traced nothing else meanwhile.
    if (pid > 0) for (const other of this.cpus) if (other.pid === pid) other.search = 0;
    const rows = this.cpus[cpu] as CpuRows;
    rows.pid = pid;
    rows.comm = this.batch.comm[row] as number;
    rows.open = NONE;
    rows.search = this.search;
    return rows;
  }

  private makeRoom(rows: number): void {
    const stride = rows + PADDING_ROWS;
    const all = new Int32Array(COLUMNS.length * stride);
    for (const [index, column] of COLUMNS.entries()) this[column] = all.subarray(index * stride, index * stride + rows);
  }
}
