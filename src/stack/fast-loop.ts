import { WritableCall } from "../model/call.ts";
import { callAt, returnedAt } from "../model/expand.ts";
import { MAX_DEPTH } from "../model/limits.ts";
import { FunctionTable } from "../model/per-function.ts";
import { CONTRADICTION_NS } from "../model/record.ts";
import { ENTRY, EXIT, IN_IRQ, NONE, type RecordBatch, timeIn } from "../model/record-batch.ts";
import { Subtree } from "../model/subtree.ts";
import type { Task } from "../model/task.ts";
import type { Trace } from "../model/trace.ts";
import { type DepthNester, U_BOOT } from "./by-depth.ts";
import type { CallLinker } from "./call-linker.ts";
import type { NesterContext } from "./nester.ts";
import { findReturnTrees, returnTreeAt } from "./return-trees.ts";
import { NO_STEP } from "./step-store.ts";
import { beginsSubtree, hasMovedTask, screenPairs } from "./subtree-finder.ts";
import type { Tasks } from "./tasks.ts";
import { tellOuter, UnknownFrame } from "./unknown-frame.ts";

/** What the loop knows of the task on one CPU. It holds only during the call of `nest` whose number is `turn`. */
interface Running {
  readonly turn: number;
  readonly task: Task;
  readonly pid: number;
  readonly comm: number;
  readonly frames: (WritableCall | UnknownFrame)[];
  readonly displacedDepth: number;
  /** Its calls may have to wait in the queue. */
  readonly isQueued: boolean;
  /** The highest row of this task that has already been sent in an interleaved subtree. */
  sentUntil: number;
}

/** A duration that may be false is left to the nester. */
function isPlausible({ durationNs }: RecordBatch, row: number): boolean {
  const ns = durationNs[row] as number;
  return !(ns < 0 || ns > CONTRADICTION_NS);
}

/**
 * Nests rows for as long as each fits its task's stack, as nearly all do. It shares the stacks with DepthNester, and
 * stops at any row that takes a decision. A property test holds the two ways equal.
 */
export class FastLoop {
  /** The task on each CPU. Only a row that the loop does not take can change one. */
  private readonly running: (Running | undefined)[] = [];
  /** By CPU, the task that has sent an interleaved subtree of this batch. */
  private readonly sentEarly: (Running | undefined)[] = [];
  /** The highest row of any task that has already been sent in an interleaved subtree. */
  private sentUntil = NONE;
  /** The first row of the batch that is being nested. */
  private from = 0;
  /** Whether a task may change its CPU in this batch. Undefined until an interleaved subtree has depended on it. */
  private hasMovedTask: boolean | undefined;
  /**
   * Who can take the pairs that are left in the rest of the batch. The queue takes more, as it screens them again when
   * they leave it, by what the linker knows then.
   */
  private screenedFor: "nobody" | "queue" | "linker" = "nobody";
  private readonly mayWaitWhole = new FunctionTable(({ role }) => role !== "resumed");
  private turn = 0;

  constructor(
    private readonly trace: Trace,
    private readonly context: NesterContext,
    private readonly tasks: Tasks,
    private readonly byDepth: DepthNester,
    private readonly linker: CallLinker,
  ) {}

  /** Comes before the rows of a batch are nested. */
  begin(batch: RecordBatch, from: number, to: number): void {
    if (!this.context.kinds.hasEntries) findReturnTrees(batch, from, to);
    this.screenedFor = "nobody";
    if (this.sentUntil !== NONE) this.sentEarly.fill(undefined);
    this.sentUntil = NONE;
    this.from = from;
    this.hasMovedTask = undefined;
  }

  /** Nests rows from `from` on, and gives the first that is left to the nester. */
  nest(batch: RecordBatch, from: number, to: number): number {
    if (!this.tasks.isOnlyBuffer(batch.buffer)) return from;
    if (!this.context.kinds.hasEntries) return this.nestReturns(batch, from, to);
    const { cpu, pid, comm, kind, depth, fn } = batch;
    const { symbols } = this.trace;
    const { sentEarly } = this;
    const { queue } = this.context;
    const turn = ++this.turn;
    for (let row = from; row < to; row++) {
      if (row <= this.sentUntil) {
        const sender = (cpu[row] as number) < sentEarly.length ? sentEarly[cpu[row] as number] : undefined;
        if (sender !== undefined && row <= sender.sentUntil) {
          queue.countAlreadySent(sender.task, kind[row] !== EXIT);
          continue;
        }
      }
      let running = this.running[cpu[row] as number];
      if (running === undefined || running.turn !== turn || running.comm !== comm[row])
        running = this.lookUp(batch, row);
      if (running === undefined || running.pid !== pid[row]) return row;
      const { frames } = running;
      const level = depth[row] as number;
      if (level <= running.displacedDepth) return row;
      if (kind[row] === EXIT) {
        if (frames.length !== level + 1 || !this.leave(batch, row, frames)) return row;
        if (running.isQueued) queue.release();
        continue;
      }
      if (frames.length !== level || fn[row] === NONE || level > MAX_DEPTH) return row;
      // Without names, the task that comes back from a sleep may be another one of the same depth.
      if (this.tasks.unnamed.size > 0 && symbols.fnWithId(fn[row] as number)?.role === "resumed") return row;
      const mustWait = running.isQueued && queue.lastOf(running.task) !== NO_STEP;
      this.screen(batch, row, to, mustWait);
      const tree = this.subtreeAt(batch, row, to, running);
      if (tree !== null && (mustWait ? this.holdSubtree(tree) : this.linker.trySubtree(tree))) {
        if (tree.isInterleaved) this.markSent(tree, running);
        else row = tree.last;
        continue;
      }
      if (kind[row] === ENTRY) {
        const call = callAt(batch, row, running.task, symbols);
        frames.push(call);
        queue.enter(call);
      } else {
        if (!isPlausible(batch, row)) return row;
        const call = returnedAt(batch, row, callAt(batch, row, running.task, symbols));
        queue.leaf(call);
        if (running.isQueued) tellOuter(frames, call);
      }
      if (running.isQueued) queue.release();
    }
    return to;
  }

  private nestReturns(batch: RecordBatch, from: number, to: number): number {
    const { queue } = this.context;
    const { symbols } = this.trace;
    let row = from;
    while (row < to && batch.matchingRow[row] === row) {
      const task = this.taskOf(batch, row);
      const frames = task?.recording.hasOnlyReturns && task.comm !== U_BOOT ? this.byDepth.soundFrames(task) : null;
      const last = frames === null ? NONE : returnTreeAt(batch, row, frames.length);
      if (task === null || frames === null || last === NONE) break;
      const tree = { batch, task, first: row, last, calls: last - row + 1 };
      if (!queue.hasRoomFor(tree)) break;
      this.byDepth.descend(task, batch.depth[last] as number);
      queue.subtree(tree);
      const fn = symbols.fnWithId(batch.fn[last] as number);
      const inIrq = ((batch.flags[last] as number) & IN_IRQ) !== 0;
      tellOuter(frames, { task, fn, inIrq, durationNs: timeIn(batch.durationNs, last) });
      queue.release();
      row = last + 1;
    }
    return row;
  }

  private screen(batch: RecordBatch, row: number, to: number, mustWait: boolean): void {
    if (this.screenedFor === "linker" || (mustWait && this.screenedFor === "queue")) return;
    const { symbols } = this.trace;
    const usual = mustWait
      ? { ordinary: this.mayWaitWhole.of(symbols), deepest: MAX_DEPTH }
      : this.linker.split.usualCalls(symbols);
    screenPairs(batch, row, to, usual);
    this.screenedFor = mustWait ? "queue" : "linker";
  }

  private subtreeAt(batch: RecordBatch, row: number, to: number, { task, frames }: Running): Subtree | null {
    const outer = frames.length === 0 ? null : (frames[frames.length - 1] as WritableCall | UnknownFrame);
    if (outer instanceof UnknownFrame || !beginsSubtree(batch, row, to, outer)) return null;
    const tree = new Subtree(batch, this.trace.symbols, task, outer, row);
    if (tree.isInterleaved) this.hasMovedTask ??= this.hasUnnamedCalls || hasMovedTask(batch, this.from, to);
    return tree.isInterleaved && this.hasMovedTask ? null : tree;
  }

  /** Whether a task without a name is in a call, which any other may turn out to go on with. */
  private get hasUnnamedCalls(): boolean {
    return [...this.tasks.unnamed].some((task) => this.byDepth.isInCall(task));
  }

  private holdSubtree(tree: Subtree): boolean {
    const { queue } = this.context;
    if (tree.isInterleaved || !queue.hasRoomFor(tree)) return false;
    queue.subtree(tree);
    return true;
  }

  private markSent({ cpu, last }: Subtree, running: Running): void {
    while (this.sentEarly.length < cpu) this.sentEarly.push(undefined);
    this.sentEarly[cpu] = running;
    running.sentUntil = last;
    this.sentUntil = Math.max(this.sentUntil, last);
  }

  /** The task of a row, if it is on that CPU already. */
  private taskOf(batch: RecordBatch, row: number): Task | null {
    const task = this.tasks.current(batch.cpu[row] as number);
    if (task === null || (task.pid ?? NONE) !== batch.pid[row] || task.nestedBy !== "depth") return null;
    task.comm = this.trace.symbols.wordWithId(batch.comm[row] as number) ?? task.comm;
    if (task.pid === null && this.trace.cpuCount > 1) this.context.kinds.hasUnnamedTasks = true;
    return task;
  }

  private lookUp(batch: RecordBatch, row: number): Running | undefined {
    const task = this.taskOf(batch, row);
    const frames = task && this.byDepth.soundFrames(task);
    if (task === null || frames === null) return undefined;
    const cpu = batch.cpu[row] as number;
    const comm = batch.comm[row] as number;
    while (this.running.length < cpu) this.running.push(undefined);
    this.running[cpu] = {
      turn: this.turn,
      task,
      pid: task.pid ?? NONE,
      comm,
      frames,
      displacedDepth: this.byDepth.displacedDepth(task),
      isQueued: this.context.queue.lastOf(task) !== NO_STEP || frames.some((frame) => frame instanceof UnknownFrame),
      sentUntil: NONE,
    };
    return this.running[cpu];
  }

  private leave(batch: RecordBatch, row: number, frames: Running["frames"]): boolean {
    const call = frames[frames.length - 1];
    if (
      !(call instanceof WritableCall) ||
      call.fn === null ||
      (batch.fn[row] !== NONE && batch.fn[row] !== call.fn.id) ||
      !isPlausible(batch, row)
    )
      return false;
    frames.pop();
    this.context.queue.leave(returnedAt(batch, row, call));
    tellOuter(frames, call);
    return true;
  }
}
