import type { Call } from "../model/call.ts";
import { ENTRY, EXIT, HAS_CALLER, NONE, RecordBatch } from "../model/record-batch.ts";
import type { Subtree } from "../model/subtree.ts";
import type { Fn, Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import { SUSPECT_SELF_NS, type TimeSplit } from "./time-split.ts";

const NO_NEXT = 0x7fffffff;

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
  fn!: Fn;
  task!: Task;
  comm: string | null = null;
  cpu = 0;
  inIrq = false;
  first = 0;
  last = 0;
  durationNs = 0;
  calls = 0;
  flags = 0;
  private parent = new Int32Array(0);
  private flagsWithin = new Int32Array(0);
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
    const { next, mate, childNs, children, descendants, parent, flagsWithin, cpus, split, symbols } = this;
    const search = ++this.search;
    for (let row = from; row < to; row++) {
      let rows = (cpu[row] as number) < cpus.length ? cpus[cpu[row] as number] : undefined;
      if (rows === undefined || rows.search !== search || rows.pid !== pid[row] || rows.comm !== comm[row])
        rows = this.startTask(row);
      else next[rows.last] = row;
      rows.last = row;
      next[row] = NO_NEXT;
      mate[row] = NONE;
      let { open } = rows;
      let entry = row;
      // Whatever is unusual leaves all the calls around it to be objects.
      rows.open = NONE;
      if (kind[row] === EXIT) {
        if (open === NONE || depth[open] !== depth[row] || (fn[row] !== NONE && fn[row] !== fn[open])) continue;
        entry = open;
        open = parent[entry] as number;
        flagsWithin[entry] = (flagsWithin[entry] as number) | (flags[row] as number);
      } else {
        if (fn[row] === NONE || !split.onlyRuns(symbols.fnWithId(fn[row] as number) as Fn, depth[row] as number))
          continue;
        if (
          open !== NONE &&
          (depth[row] !== (depth[open] as number) + 1 ||
            ((flags[row] as number) & HAS_CALLER && caller[row] !== fn[open]))
        )
          open = NONE;
        childNs[row] = children[row] = descendants[row] = 0;
        flagsWithin[row] = flags[row] as number;
        if (kind[row] === ENTRY) {
          parent[row] = open;
          rows.open = row;
          continue;
        }
      }
      const ns = durationNs[row] as number;
      if (!(ns >= (childNs[entry] as number) && ns < SUSPECT_SELF_NS)) continue;
      mate[entry] = row;
      mate[row] = entry;
      if (open === NONE || (childNs[open] as number) > SUSPECT_SELF_NS) continue;
      childNs[open] = (childNs[open] as number) + (ns | 0);
      children[open] = (children[open] as number) + 1;
      descendants[open] = (descendants[open] as number) + 1 + (descendants[entry] as number);
      flagsWithin[open] = (flagsWithin[open] as number) | (flagsWithin[entry] as number);
      rows.open = open;
    }
  }

  /** Becomes the subtree that begins at `row`, if one does. */
  pick(row: number, fn: Fn, outer: Call): boolean {
    const { batch } = this;
    const last = this.mate[row] as number;
    if (last === NONE || ((batch.flags[row] as number) & HAS_CALLER && batch.caller[row] !== outer.fn?.id))
      return false;
    this.fn = fn;
    this.task = outer.task;
    this.comm = this.symbols.wordWithId(batch.comm[row] as number);
    this.cpu = batch.cpu[row] as number;
    this.inIrq = outer.inIrq;
    this.first = row;
    this.last = last;
    this.durationNs = (batch.durationNs[last] as number) | 0;
    this.calls = 1 + (this.descendants[row] as number);
    this.flags = this.flagsWithin[row] as number;
    return true;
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
    for (const column of ["next", "mate", "childNs", "children", "descendants"] as const)
      this[column] = new Int32Array(rows);
    this.parent = new Int32Array(rows);
    this.flagsWithin = new Int32Array(rows);
  }
}
