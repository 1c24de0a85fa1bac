import { NO_RECORD, WritableCall } from "../model/call.ts";
import { MAX_DEPTH } from "../model/limits.ts";
import { CONTRADICTION_NS } from "../model/record.ts";
import { ENTRY, EXIT, HAS_ARGS, HAS_CALLER, IN_IRQ, NONE, type RecordBatch, timeIn } from "../model/record-batch.ts";
import { fnOfRow } from "../model/subtree.ts";
import type { Fn } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { Trace } from "../model/trace.ts";
import type { DepthNester } from "./by-depth.ts";
import type { CallLinker } from "./call-linker.ts";
import type { NesterContext } from "./nester.ts";
import { SubtreeFinder } from "./subtree-finder.ts";
import type { Tasks } from "./tasks.ts";
import { tellOuter, UnknownFrame } from "./unknown-frame.ts";

/** The task on a CPU. */
interface Running {
  readonly turn: number;
  readonly task: Task;
  readonly pid: number;
  readonly comm: number;
  readonly frames: (WritableCall | UnknownFrame)[];
  /** Its calls may have to wait in the queue. */
  readonly isQueued: boolean;
  /** The last row of the subtree that it passed on last. */
  takenUntil: number;
}

/** A duration that may be false is left to the nester. */
function isPlausible({ durationNs }: RecordBatch, row: number): boolean {
  const ns = durationNs[row] as number;
  return !(ns < 0 || ns > CONTRADICTION_NS);
}

function complete(call: WritableCall, batch: RecordBatch, row: number, endNs: Float64Array): void {
  call.exit = "returned";
  call.endCpu = batch.cpu[row] as number;
  call.endNs = timeIn(endNs, row);
  call.durationNs = timeIn(batch.durationNs, row);
  call.retval = batch.retvalOf(row);
}

/**
 * Nests rows for as long as each fits its task's stack, as nearly all do. It shares the stacks with DepthNester, and
 * stops at any row that takes a decision. A property test holds the two ways equal.
 */
export class FastLoop {
  /** By CPU. Only a row that the loop does not take can change these, so they hold for one turn of it. */
  private readonly running: (Running | undefined)[] = [];
  /** By CPU: the task that has passed on a subtree of this batch. */
  private readonly taken: (Running | undefined)[] = [];
  private readonly subtrees: SubtreeFinder;
  private turn = 0;

  constructor(
    private readonly trace: Trace,
    private readonly context: NesterContext,
    private readonly tasks: Tasks,
    private readonly byDepth: DepthNester,
    private readonly linker: CallLinker,
  ) {
    this.subtrees = new SubtreeFinder(trace.symbols, linker.split);
  }

  /** Comes before the rows of a batch are nested. */
  begin(batch: RecordBatch, from: number, to: number): void {
    this.subtrees.find(batch, from, to);
    this.taken.fill(undefined);
  }

  /** Gives the first row that it has not taken. */
  nest(batch: RecordBatch, from: number, to: number): number {
    if (!this.tasks.isOnlyBuffer(batch.buffer)) return from;
    const { cpu, pid, comm, kind, depth, fn } = batch;
    const { symbols } = this.trace;
    const { subtrees, linker, taken } = this;
    const turn = ++this.turn;
    for (let row = from; row < to; row++) {
      const passed = (cpu[row] as number) < taken.length ? taken[cpu[row] as number] : undefined;
      if (passed !== undefined && row <= passed.takenUntil) {
        if (linker.measuresCost && kind[row] !== ENTRY) this.measure(passed.task, row);
        continue;
      }
      let running = this.running[cpu[row] as number];
      if (running === undefined || running.turn !== turn || running.comm !== comm[row])
        running = this.lookUp(batch, row);
      if (running === undefined || running.pid !== pid[row]) return row;
      const { frames } = running;
      const level = depth[row] as number;
      const named = symbols.fnWithId(fn[row] as number);
      if (kind[row] === EXIT) {
        if (frames.length !== level + 1 || !this.leave(batch, row, named, frames)) return row;
      } else if (frames.length !== level || named === null || level > MAX_DEPTH) {
        return row;
      } else if (level > 0 && !running.isQueued && this.passSubtree(row, named, frames[level - 1])) {
        running.takenUntil = subtrees.last;
        while (taken.length < (cpu[row] as number)) taken.push(undefined);
        taken[cpu[row] as number] = running;
        if (linker.measuresCost && kind[row] !== ENTRY) this.measure(running.task, row);
      } else if (kind[row] === ENTRY) {
        const call = this.callAt(batch, row, running.task, named);
        frames.push(call);
        this.context.queue.enter(call);
      } else {
        if (!isPlausible(batch, row)) return row;
        const call = this.callAt(batch, row, running.task, named);
        complete(call, batch, row, batch.leafEndNs);
        this.context.queue.leaf(call);
        if (running.isQueued) tellOuter(frames, call);
      }
      if (running.isQueued) this.context.queue.release();
    }
    return to;
  }

  private passSubtree(row: number, fn: Fn, outer: WritableCall | UnknownFrame | undefined): boolean {
    return (
      outer instanceof WritableCall && this.subtrees.pick(row, fn, outer) && this.linker.subtree(this.subtrees, outer)
    );
  }

  /** A subtree is passed on ahead of other CPUs' rows, but the samples of the tracer's cost go by the order of time. */
  private measure({ recording }: Task, row: number): void {
    const { batch, mate, childNs, children } = this.subtrees;
    const entry = mate[row] as number;
    const selfNs = ((batch.durationNs[row] as number) | 0) - (childNs[entry] as number);
    recording.cost.add(fnOfRow(this.subtrees, entry), selfNs, children[entry] as number);
  }

  private lookUp(batch: RecordBatch, row: number): Running | undefined {
    const cpu = batch.cpu[row] as number;
    const task = this.tasks.current(cpu);
    if (task === null || (task.pid ?? NONE) !== batch.pid[row] || task.nestedBy !== "depth") return undefined;
    const frames = this.byDepth.soundFrames(task);
    if (frames === null) return undefined;
    const comm = batch.comm[row] as number;
    task.comm = this.trace.symbols.wordWithId(comm) ?? task.comm;
    if (task.pid === null && this.trace.cpuCount > 1) this.context.kinds.hasUnnamedTasks = true;
    const isQueued = this.context.queue.lastOf(task) !== null || frames.some((frame) => frame instanceof UnknownFrame);
    while (this.running.length < cpu) this.running.push(undefined);
    this.running[cpu] = { turn: this.turn, task, pid: task.pid ?? NONE, comm, frames, isQueued, takenUntil: NONE };
    return this.running[cpu];
  }

  private leave(batch: RecordBatch, row: number, fn: Fn | null, frames: Running["frames"]): boolean {
    const call = frames[frames.length - 1];
    if (
      !(call instanceof WritableCall) ||
      call.fn === null ||
      (fn !== null && fn !== call.fn) ||
      !isPlausible(batch, row)
    )
      return false;
    frames.pop();
    complete(call, batch, row, batch.timeNs);
    this.context.queue.leave(call);
    tellOuter(frames, call);
    return true;
  }

  private callAt(batch: RecordBatch, row: number, task: Task, fn: Fn): WritableCall {
    const call = new WritableCall(task, NO_RECORD, batch.depth[row] as number, "seen");
    const flags = batch.flags[row] as number;
    call.fn = fn;
    call.comm = this.trace.symbols.wordWithId(batch.comm[row] as number);
    call.line = batch.lineOf(row);
    call.cpu = batch.cpu[row] as number;
    call.startNs = timeIn(batch.timeNs, row);
    call.inIrq = (flags & IN_IRQ) !== 0;
    call.offCpuNs = call.irqNs = 0;
    if (flags & (HAS_ARGS | HAS_CALLER)) batch.readDetails(row, this.trace.symbols, call);
    return call;
  }
}
