import type { Call } from "../model/call.ts";
import { EXIT, HAS_CALLER, INTERLEAVED, NONE, RecordBatch } from "../model/record-batch.ts";
import { fnOfRow, type Subtree } from "../model/subtree.ts";
import type { Fn, Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { TimeSplit } from "./time-split.ts";

/** Finds those of a batch's pairs that are subtrees. It is the subtree that was picked last. */
export class SubtreeFinder implements Subtree {
  batch = new RecordBatch(0);
  task!: Task;
  private outer: Call | null = null;
  cpu = 0;
  inIrq = false;
  first = 0;
  last = 0;
  outermostCalls = 0;
  durationNs = 0;
  calls = 0;
  flags = 0;
  isInterleaved = false;
  /** The end of the rows that are being nested. */
  private to = 0;
  /** Undefined until a subtree has depended on it. */
  private hasMovedTask: boolean | undefined;
  private from = 0;

  constructor(
    readonly symbols: Symbols,
    private readonly split: TimeSplit,
  ) {}

  /** Undoes the pairs that hold a call of which there may be more to say than its time. */
  screen(batch: RecordBatch, from: number, to: number): void {
    const { mate, parent } = batch;
    const ordinary = this.split.ordinaryFunctions(this.symbols);
    const { deepest } = this.split;
    for (let row = from; row < to; row++) {
      row = nextUnusual(batch, row, to, ordinary, deepest);
      if (row === to) break;
      let unfit = isUnusual(batch, row, ordinary, deepest) ? row : (parent[row] as number);
      for (; unfit >= from && mate[unfit] !== NONE; unfit = parent[unfit] as number) mate[unfit] = NONE;
    }
    this.use(batch, from, to);
  }

  /** For rows that have been screened. */
  use(batch: RecordBatch, from: number, to: number): void {
    this.batch = batch;
    this.from = from;
    this.to = to;
    this.hasMovedTask = undefined;
  }

  /** Becomes the subtree that begins at `row`, if one does. */
  pick(row: number, task: Task, outer: Call | null): boolean {
    const { batch } = this;
    const last = batch.mate[row] as number;
    const flags = batch.flags[row] as number;
    if (last === NONE || last >= this.to || (flags & HAS_CALLER && batch.caller[row] !== outer?.fn?.id)) return false;
    this.task = task;
    this.outer = outer;
    this.inIrq = outer?.inIrq === true;
    this.cpu = batch.cpu[row] as number;
    this.first = row;
    this.last = last;
    this.outermostCalls = 1;
    this.durationNs = (batch.durationNs[last] as number) | 0;
    this.calls = 1 + (batch.descendants[row] as number);
    // A marker on the line before can have put the first row into an interrupt since it was paired.
    this.flags = flags | (batch.flagsWithin[row] as number);
    this.isInterleaved = (this.flags & INTERLEAVED) !== 0;
    if (this.isInterleaved) this.hasMovedTask ??= hasMovedTask(batch, this.from, this.to);
    return !(this.isInterleaved && this.hasMovedTask);
  }

  /** Takes in the subtrees that follow it at once in `outer`, as each that is passed on alone costs as much as three calls. */
  widen(outer: Call | null): void {
    const { next, mate, depth, flags, flagsWithin, durationNs, descendants } = this.batch;
    const { to, first } = this;
    let { last } = this;
    // A call that is no subtree has no mate.
    for (let row = last + 1; row < to && next[last] === row && depth[row] === depth[first]; row = last + 1) {
      const end = mate[row] as number;
      const own = flags[row] as number;
      const all = own | (flagsWithin[row] as number);
      if (end < row || end >= to || all & INTERLEAVED) break;
      if (own & HAS_CALLER && this.batch.caller[row] !== outer?.fn?.id) break;
      last = end;
      this.outermostCalls++;
      this.durationNs += (durationNs[end] as number) | 0;
      this.calls += 1 + (descendants[row] as number);
      this.flags |= all;
    }
    this.last = last;
  }

  get fn(): Fn {
    return fnOfRow(this, this.first);
  }

  get parent(): Fn | null {
    return this.outer === null ? null : this.outer.fn;
  }

  get comm(): string | null {
    return this.symbols.wordWithId(this.batch.comm[this.first] as number);
  }
}

function isUnusual({ kind, fn, depth }: RecordBatch, row: number, ordinary: Uint8Array, deepest: number): boolean {
  const id = fn[row] as number;
  return (depth[row] as number) > deepest || (id === NONE ? kind[row] !== EXIT : ordinary[id] === 0);
}

/** It also stops at a call whose return address is not in its parent. A loop this small runs without checks. */
function nextUnusual(batch: RecordBatch, from: number, to: number, ordinary: Uint8Array, deepest: number): number {
  const { fn, flags, caller, parent } = batch;
  let row = from;
  for (; row < to && !isUnusual(batch, row, ordinary, deepest); row++)
    if ((flags[row] as number) & HAS_CALLER && parent[row] !== NONE && caller[row] !== fn[parent[row] as number]) break;
  return row;
}

/** A task can leave a CPU in the middle of a call, and come back before that CPU has traced anything else. */
function hasMovedTask({ cpu, pid }: RecordBatch, from: number, to: number): boolean {
  const cpus = new Map<number, number>();
  const pids: number[] = [];
  for (let row = from; row < to; row++) {
    const task = pid[row] as number;
    const on = cpu[row] as number;
    if (task <= 0 || pids[on] === task) continue;
    if ((cpus.get(task) ?? on) !== on) return true;
    cpus.set(task, on);
    pids[on] = task;
  }
  return false;
}
