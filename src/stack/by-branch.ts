import { UNCOUNTED, type WritableCall } from "../model/call.ts";
import { MAX_DEPTH, tooDeep } from "../model/limits.ts";
import type { TraceRecord } from "../model/record.ts";
import type { Fn } from "../model/symbols.ts";
import { PerTask, type Task } from "../model/task.ts";
import type { MissingReturn } from "./nester.ts";
import {
  abandon,
  callFrom,
  markReturned,
  type Nester,
  type NesterContext,
  namedCaller,
  timeSinceEntry,
} from "./nester.ts";
import type { Placeholder } from "./step-store.ts";

interface BranchFrame {
  readonly call: WritableCall;
  /** A function that was jumped to returns together with the one that jumped. */
  readonly via: "call" | "trap" | "jump";
}

interface BranchStack {
  readonly task: Task;
  readonly frames: BranchFrame[];
  /** The function that the thread is in when it has no frames, where a branch has named it. */
  base: Fn | null;
  /** A placeholder before all that has run inside `base`, and the first call of that. */
  baseStart: Placeholder | null;
  firstCall: WritableCall | null;
  /** Tracing ended at the first instruction of this function, as for a page fault there. */
  pausedAt: Fn | null;
}

/** Nests the branches of a hardware trace. Every call and return is there, so a return ends the innermost call. */
export class BranchNester implements Nester {
  private readonly stacks = new PerTask<BranchStack>((task) => ({
    task,
    frames: [],
    base: null,
    baseStart: null,
    firstCall: null,
    pausedAt: null,
  }));

  /** perf script prints only the calls, unless it is asked for more. */
  private hasReturns = false;

  constructor(private readonly context: NesterContext) {}

  record(task: Task, record: TraceRecord): void {
    const stack = this.stacks.get(task);
    const { branch, fn: target, caller: source } = record;
    if (branch === null) return;
    if (stack.frames.length === 0) {
      stack.baseStart ??= this.context.queue.reserve(task, () => this.showBase(stack));
      stack.base ??= source;
    }
    const { pausedAt } = stack;
    stack.pausedAt = target === null && branch.fromStart ? source : null;
    if (branch.type === "start" && target !== null && target === pausedAt) return;
    if (branch.type === "call" && !this.hasReturns) this.backTo(stack, source);
    if (branch.type === "call" || branch.type === "trap") this.enter(stack, record, branch.type);
    else if (branch.type === "return" || branch.type === "trap-return") this.leave(stack, record);
    else if (target === null || target.baseName === source?.baseName) return;
    else if (branch.type === "jump") this.jump(stack, record);
    // Tracing starts at the top of a function when a trap has led there from untraced code.
    else if (branch.toStart) this.enter(stack, record, "trap");
    else this.returnInto(stack, target);
  }

  leftCpu(): void {}

  close(task: Task, exit: MissingReturn): void {
    const stack = this.stacks.peek(task);
    if (stack === undefined) return;
    this.showBase(stack);
    for (const { call } of stack.frames.reverse()) {
      if (!this.hasReturns) call.exit = "untraced";
      abandon(this.context, call, exit);
    }
    this.stacks.delete(task);
  }

  private enter(stack: BranchStack, record: TraceRecord, via: BranchFrame["via"]): void {
    if (stack.frames.length > MAX_DEPTH) throw tooDeep(record.line);
    const call = callFrom(stack.task, record, UNCOUNTED, "seen");
    call.caller = call.callerOffset = null;
    stack.firstCall ??= call;
    stack.frames.push({ call, via });
    this.context.queue.enter(call);
  }

  /** `caller` is making a call, so all that it had called is over. */
  private backTo({ frames, base }: BranchStack, caller: Fn | null): void {
    const index = frames.findLastIndex(({ call }) => call.fn === caller);
    if (caller === null || (index < 0 && caller !== base)) return;
    for (const { call } of frames.splice(index + 1).reverse()) {
      call.exit = "untraced";
      this.context.queue.leave(call);
    }
  }

  private jump(stack: BranchStack, record: TraceRecord): void {
    const { frames } = stack;
    const called = Math.max(
      0,
      frames.findLastIndex(({ via }) => via !== "jump"),
    );
    const back = frames.findLastIndex(({ call }) => call.fn?.baseName === record.fn?.baseName);
    // Functions that jump to each other in a loop must not nest ever deeper.
    if (back >= called) this.finish(stack, back + 1, record);
    else if (record.branch?.toStart) this.enter(stack, record, "jump");
  }

  private leave(stack: BranchStack, record: TraceRecord): void {
    const { frames } = stack;
    const { queue } = this.context;
    const { caller: source, fn: target } = record;
    this.hasReturns = true;
    const trap = record.branch?.type === "trap-return" ? frames.findLastIndex(({ via }) => via === "trap") : -1;
    const called = trap >= 0 ? trap : frames.findLastIndex(({ via }) => via !== "jump");
    const innermost = frames.at(-1)?.call.fn;
    // --itrace=cr has no jumps, so a return can name a function that was never called.
    if (trap < 0 && source !== null && innermost && source.baseName !== innermost.baseName) {
      const jumpedTo = this.returnedCall(stack, source, record);
      queue.enter(jumpedTo);
      queue.leave(jumpedTo);
    }
    this.finish(stack, Math.max(0, called), record);
    if (called < 0) {
      const call = this.returnedCall(stack, stack.base ?? source, record);
      if (stack.baseStart === null) queue.enter(call);
      else queue.insert(stack.baseStart.step, "enter", call);
      queue.leave(call);
      stack.firstCall = call;
      stack.base = null;
    }
    // A retpoline returns to the top of the function that it stands in for.
    if (record.branch?.toStart && trap < 0 && record.branch.type === "return") this.enter(stack, record, "jump");
    else if (target !== null) this.returnInto(stack, target);
  }

  /** Execution is now in `target`. A longjmp gets there without the returns of the calls between. */
  private returnInto(stack: BranchStack, target: Fn): void {
    const index = stack.frames.findLastIndex(({ call }) => call.fn?.baseName === target.baseName);
    if (stack.frames.length === 0) stack.base = target;
    if (index < 0) return;
    for (const { call } of stack.frames.splice(index + 1).reverse()) abandon(this.context, call, "lost");
  }

  private finish({ frames }: BranchStack, depth: number, record: TraceRecord): void {
    for (const { call } of frames.splice(depth).reverse()) {
      // Neighbouring branches often share a timestamp, which says that the call was short, not that it took no time.
      markReturned(call, record, timeSinceEntry(call, record, this.context.diagnostics) || null);
      this.context.queue.leave(call);
    }
  }

  private returnedCall({ task }: BranchStack, fn: Fn | null, record: TraceRecord): WritableCall {
    const call = callFrom(task, record, UNCOUNTED, "untraced");
    call.fn = fn;
    markReturned(call, record, null);
    return call;
  }

  /** Stops waiting for the return of the function that the trace began in. */
  private showBase(stack: BranchStack): void {
    const { base, baseStart, firstCall } = stack;
    if (baseStart === null) return;
    if (base !== null && firstCall !== null) {
      const call = namedCaller(base, firstCall);
      this.context.queue.insert(baseStart.step, "enter", call);
      stack.frames.unshift({ call, via: "call" });
    }
    this.context.queue.settle(baseStart);
    stack.base = stack.baseStart = stack.firstCall = null;
  }
}
