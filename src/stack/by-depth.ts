import { type Call, WritableCall } from "../model/call.ts";
import { MAX_DEPTH, tooDeep } from "../model/limits.ts";
import { CONTRADICTION_NS, isGraphRecord, type TraceRecord, UNKNOWN_DEPTH } from "../model/record.ts";
import type { QuietInput } from "../model/record-sink.ts";
import { stopsWaiting } from "../model/record-sink.ts";
import type { Fn } from "../model/symbols.ts";
import { PerTask, type Task } from "../model/task.ts";
import { DisplacedCall } from "./displaced-call.ts";
import type { MissingReturn } from "./nester.ts";
import { abandon, callFrom, markReturned, type Nester, type NesterContext, noteOf } from "./nester.ts";
import { StackCheck } from "./stack-check.ts";
import type { Placeholder } from "./step-store.ts";
import { tellOuter, UnknownFrame } from "./unknown-frame.ts";

class DepthStack {
  /** Indexed by depth. */
  readonly frames: (WritableCall | UnknownFrame)[] = [];
  /** The task may have run unrecorded since its last record. */
  inDoubt = false;
  check: StackCheck | null = null;
  displaced: DisplacedCall | null = null;
  /** The open calls whose entries have no name, each with the placeholder that keeps it back until its close gives one. */
  nameless: Map<WritableCall, Placeholder> | null = null;

  constructor(
    readonly task: Task,
    /** How many losses the trace had at the task's last record. */
    public losses: number,
  ) {}
}

/** The task in what U-Boot's proftool prints, which gives a return the depth of the calls inside it. */
export const U_BOOT = "u-boot";

const callOf = (frame: WritableCall | UnknownFrame | undefined): WritableCall | null =>
  frame instanceof UnknownFrame ? frame.interruptedCall : (frame ?? null);

/** Nests function_graph records. It trusts their recorded depth over counting, and a close's name over the frame. */
export class DepthNester implements Nester {
  private readonly stacks = new PerTask((task) => new DepthStack(task, this.losses));
  private readonly beingChecked = new Set<DepthStack>();
  private losses = 0;
  private hasHoles = false;
  private hasMigrations = false;
  /** The latest return of each function that had no entry, on a CPU whose task has no name. */
  private readonly strays = new Map<Fn | null, Call>();

  /** `checkRecords` bounds how far a doubtful task's records are read ahead, and so how far they can be delayed. */
  constructor(
    private readonly context: NesterContext,
    private readonly checkRecords: number,
  ) {}

  /** Takes a task's next record. Its events come here too, as they must keep their place among its calls. */
  record(task: Task, record: TraceRecord): void {
    const stack = this.stacks.get(task);
    if (stack.inDoubt || stack.losses !== this.losses) this.startCheck(stack);
    if (stack.check === null) {
      this.nest(stack, record);
      return;
    }
    stack.check.add(record);
    if (stack.check.isComplete || stack.check.records.length >= this.checkRecords) this.endCheck(stack);
  }

  /** Records were lost on the task's CPU. Each can have ended one call, so the outer ones may be safe. */
  lose(task: Task, record: TraceRecord): void {
    const stack = this.stacks.get(task);
    this.endCheck(stack);
    this.nest(stack, record);
    stack.displaced?.settle();
    this.unwind(stack, record.lost === null ? 0 : Math.max(0, stack.frames.length - record.lost), "lost");
    stack.losses = this.losses;
  }

  /** Any task may have run in records that are missing. */
  doubtAll(): void {
    this.losses++;
    this.hasHoles = true;
    for (const stack of this.beingChecked) this.endCheck(stack);
  }

  isInCall(task: Task): boolean {
    return (this.stacks.peek(task)?.frames.length ?? 0) > 0;
  }

  tasksInCalls(): Task[] {
    return this.stacks.values().flatMap(({ task, frames }) => (frames.length > 0 ? task : []));
  }

  /** The depth that the task's records have reached, also those that are being checked. */
  depthOf(task: Task): number {
    const stack = this.stacks.peek(task);
    return stack?.check?.depth ?? stack?.frames.length ?? 0;
  }

  /** The task's open calls by depth, with null where no entry was read. A check of them ends for this. */
  openCalls(task: Task): (Call | null)[] {
    const stack = this.stacks.get(task);
    this.endCheck(stack);
    return stack.frames.map(callOf);
  }

  /** Whether records were lost since the task's last. */
  hasLossSince(task: Task): boolean {
    return (this.stacks.peek(task)?.losses ?? this.losses) !== this.losses;
  }

  /** The task's next records have been checked against its stack already. */
  trust(task: Task): void {
    this.stacks.get(task).inDoubt = false;
  }

  isInside(task: Task, name: string): boolean {
    const stack = this.stacks.peek(task);
    if (stack === undefined) return false;
    this.endCheck(stack);
    return stack.frames.some((frame) => callOf(frame)?.fn?.baseName === name);
  }

  /** Whether the task is in a call, and neither that nor the one around it is the scheduler. */
  isOutsideScheduler(task: Task): boolean {
    const frames = this.stacks.peek(task)?.frames;
    if (frames === undefined || frames.length === 0) return false;
    return callOf(frames.at(-1))?.fn?.role !== "scheduler" && callOf(frames.at(-2))?.fn?.role !== "scheduler";
  }

  /** The task's frames by depth, for the fast loop to go on with. Null while anything about them is in doubt. */
  soundFrames(task: Task): (WritableCall | UnknownFrame)[] | null {
    const stack = this.stacks.get(task);
    return !stack.inDoubt && stack.losses === this.losses && stack.check === null ? stack.frames : null;
  }

  /** Gives the task a frame for each level above `depth`, where a call is about to end. */
  descend(task: Task, depth: number): void {
    this.moveTo(this.stacks.get(task), depth);
  }

  /** The depth at which the task awaits the return of a displaced call, or -1. */
  displacedDepth(task: Task): number {
    const { displaced } = this.stacks.get(task);
    return displaced?.isWaiting ? displaced.call.depth : -1;
  }

  leftCpu(task: Task): void {
    const stack = this.stacks.peek(task);
    if (stack === undefined) return;
    this.endCheck(stack);
    if (stack.frames.length === 0 && !stack.displaced?.isWaiting) this.stacks.delete(task);
    // An idle task cannot run anywhere else.
    else stack.inDoubt = this.hasHoles && task.pid !== 0;
  }

  close(task: Task, exit: MissingReturn): void {
    const stack = this.stacks.peek(task);
    if (stack === undefined) return;
    this.endCheck(stack);
    stack.displaced?.settle();
    this.unwind(stack, 0, exit);
    this.stacks.delete(task);
  }

  flush(quiet: QuietInput): void {
    for (const stack of this.beingChecked) if (stopsWaiting(quiet, "place")) this.endCheck(stack);
  }

  private startCheck(stack: DepthStack): void {
    stack.inDoubt = false;
    stack.displaced?.settle();
    stack.losses = this.losses;
    // Where only returns are recorded, the depth jumps all the time.
    if (stack.frames.length === 0 || stack.check !== null || !this.context.kinds.hasEntries) return;
    stack.check = new StackCheck(stack.frames.map(callOf));
    this.beingChecked.add(stack);
  }

  private endCheck(stack: DepthStack): void {
    const { check } = stack;
    if (check === null) return;
    stack.check = null;
    this.beingChecked.delete(stack);
    this.unwind(stack, check.soundFrames, "lost");
    for (const record of check.records) this.nest(stack, record);
  }

  private nest(stack: DepthStack, record: TraceRecord): void {
    if (!isGraphRecord(record)) {
      this.context.queue.note(noteOf(stack.task, record, stack.frames.length));
      return;
    }
    let { depth } = record;
    if (depth > MAX_DEPTH) throw tooDeep(record.line);
    if (depth === UNKNOWN_DEPTH) depth = Math.max(0, stack.frames.length - (record.kind === "exit" ? 1 : 0));
    if (record.comm === U_BOOT && record.kind === "exit" && depth === stack.frames.length && depth > 0) depth--;
    if (stack.displaced !== null && this.endsDisplaced(stack, stack.displaced, record, depth)) return;
    if (record.kind === "exit") {
      this.exit(stack, record, depth);
      return;
    }
    const call = callFrom(stack.task, record, depth, record.marks?.entry ?? "seen");
    if (record.marks?.partial) call.partial = true;
    call.offCpuNs = call.irqNs = 0;
    if (record.kind === "leaf" && stack.frames.length === depth) {
      this.complete(call, record);
      this.context.queue.leaf(call);
      tellOuter(stack.frames, call);
      return;
    }
    if (call.fn === null && record.kind === "entry") this.awaitName(stack, call);
    this.enter(stack, call);
    if (record.kind === "leaf") {
      this.leave(stack, call, record);
    } else if (record.kind === "call") {
      call.exit = "untraced";
    }
  }

  /**
   * Sinks file a call under its name when it is entered, so they must not see it before its close has had its say:
   *
   *                   |  ?() {
   *       5.000 us    |  } /* foo *\/
   */
  private awaitName(stack: DepthStack, call: WritableCall): void {
    stack.nameless ??= new Map();
    stack.nameless.set(
      call,
      this.context.queue.reserve(stack.task, () => this.name(stack, call, null), "outcome"),
    );
  }

  /** Names a call that is being kept back for that. One that has been passed on already stays nameless. */
  private name({ nameless }: DepthStack, call: WritableCall, fn: Fn | null): void {
    const placeholder = nameless?.get(call);
    if (placeholder === undefined) return;
    call.fn = fn;
    nameless?.delete(call);
    this.context.queue.settle(placeholder);
  }

  private endsDisplaced(stack: DepthStack, displaced: DisplacedCall, record: TraceRecord, depth: number): boolean {
    const { call } = displaced;
    const isIntruderReturning = record.kind === "exit" && callOf(stack.frames[depth]) !== null;
    if (depth > call.depth || (depth === call.depth && isIntruderReturning)) return false;
    if (!displaced.isEndedBy(record, depth)) return false;
    this.unwind(stack, depth + 1, "lost");
    this.complete(call, record);
    displaced.settle();
    stack.displaced = null;
    return true;
  }

  private enter(stack: DepthStack, call: WritableCall): void {
    const { frames } = stack;
    const { depth } = call;
    if (frames.length !== depth) {
      const isExact = frames.length === depth + 1;
      this.unwind(stack, depth + 1, "lost");
      const here = frames[depth];
      if (here instanceof UnknownFrame && here.holdsStrayInterrupt && !(frames[depth - 1] instanceof UnknownFrame)) {
        this.context.queue.enter(call);
        here.setInterruptedCall(call);
        return;
      }
      if (here instanceof WritableCall && isExact && here.exit === "open" && here.fn !== call.fn) {
        stack.displaced?.settle();
        this.name(stack, here, null);
        stack.displaced = new DisplacedCall(this.context, here, this.hasChangedCpu(here) ? "elsewhere" : "lost");
        frames.pop();
      }
      this.moveTo(stack, depth);
    }
    frames[depth] = call;
    this.context.queue.enter(call);
  }

  private exit(stack: DepthStack, record: TraceRecord, depth: number): void {
    const { frames } = stack;
    if (frames.length > depth + 1) this.unwind(stack, depth + 1, "lost");
    const frame = frames[depth];
    const entered = callOf(frame);
    if (entered !== null && (record.fn === null || entered.fn === null || record.fn.name === entered.fn.name)) {
      if (entered.fn === null && record.fn !== null && !stack.nameless?.has(entered)) this.context.onLateReturn();
      if (entered.fn === null) this.name(stack, entered, record.fn);
      this.leave(stack, entered, record);
      return;
    }

    const { kinds, queue, diagnostics } = this.context;
    const call = callFrom(stack.task, record, depth, kinds.hasEntries ? "lost" : "untraced");
    call.fn ??= record.impliedFn;
    stack.task.recording.hasOnlyReturns = !kinds.hasEntries;
    call.offCpuNs = call.irqNs = 0;
    // Without its indentation, nothing says which of the earlier calls were inside it.
    call.partial = kinds.hasEntries || record.depth === UNKNOWN_DEPTH;
    this.complete(call, record);
    if (frame instanceof UnknownFrame && entered === null) {
      frame.adoptInto(call, record.durationNs);
      frames.pop();
      queue.leave(call);
    } else {
      this.moveTo(stack, depth);
      queue.leaf(call);
    }
    tellOuter(frames, call);
    if (kinds.hasEntries) {
      this.hasHoles = true;
      if (stack.task.pid === null) this.strays.set(call.fn, call);
      const hole = frames[0] instanceof WritableCall ? "lostEntries" : "orphanReturns";
      diagnostics.count(this.hasChangedCpu(call) && hole === "lostEntries" ? "changedCpu" : hole, record.line);
    }
  }

  private complete(call: WritableCall, record: TraceRecord): void {
    let { durationNs } = record;
    // The kernel subtracts without a sign, so a clock that stepped back gives 1.8e16 us.
    const spanNs =
      record.kind === "exit" && call.startNs !== null && record.timeNs !== null ? record.timeNs - call.startNs : null;
    if (
      durationNs !== null &&
      (durationNs < 0 ||
        durationNs >
          Math.min(
            Number.MAX_SAFE_INTEGER,
            spanNs === null || spanNs < 0 || record.marks ? Number.POSITIVE_INFINITY : spanNs + CONTRADICTION_NS,
          ))
    ) {
      this.context.diagnostics.count("clockSteps", record.line);
      durationNs = null;
    }
    markReturned(call, record, durationNs);
    if (record.kind === "leaf") call.endNs = record.leafEndNs;
    if (call.entry === "inferred") call.exit = "untraced";
    if (record.marks === null) return;
    call.exit = record.marks.exit ?? call.exit;
    call.omitted = record.marks.omitted ?? null;
    if (record.marks.partial) call.partial = true;
  }

  private leave(stack: DepthStack, call: WritableCall, record: TraceRecord): void {
    this.complete(call, record);
    const frame = stack.frames.pop();
    if (frame instanceof UnknownFrame) frame.settleInterruptedCall();
    this.context.queue.leave(call);
    tellOuter(stack.frames, call);
  }

  private moveTo(stack: DepthStack, depth: number): void {
    this.unwind(stack, depth, "lost");
    while (stack.frames.length < depth) stack.frames.push(new UnknownFrame(this.context, stack.task));
  }

  private unwind(stack: DepthStack, depth: number, exit: MissingReturn): void {
    const { frames } = stack;
    while (frames.length > depth) {
      const frame = frames.pop();
      if (frame instanceof UnknownFrame) frame.dismiss();
      const call = callOf(frame);
      if (call === null) continue;
      this.name(stack, call, null);
      const stray = this.losses === 0 && call.fn !== null ? this.strays.get(call.fn) : undefined;
      const hasStrayed =
        exit !== "exited" && stray?.depth === call.depth && stray.cpu !== call.cpu && stray.line > call.line;
      abandon(this.context, call, hasStrayed || (exit === "lost" && this.hasChangedCpu(call)) ? "elsewhere" : exit);
    }
  }

  /**
   * Says whether the call that lacks an end probably has it on another CPU. That is so where nothing was lost, some
   * CPU's task has no name, and a stack has broken off in the scheduler.
   */
  private hasChangedCpu({ fn }: WritableCall): boolean {
    if (this.losses > 0 || !this.context.kinds.hasUnnamedTasks) return false;
    this.hasMigrations ||= fn?.role === "scheduler";
    return this.hasMigrations;
  }
}
