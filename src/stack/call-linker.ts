import { addKnown, type Call, UNCOUNTED, type WritableCall } from "../model/call.ts";
import type { CallSink } from "../model/call-sink.ts";
import { MAX_DEPTH } from "../model/limits.ts";
import { isLoss, type Note } from "../model/note.ts";
import type { WaitTiming } from "../model/record.ts";
import { IN_IRQ } from "../model/record-batch.ts";
import type { Subtree } from "../model/subtree.ts";
import { PerTask, type Task } from "../model/task.ts";
import type { KnownCost } from "./cost-lookahead.ts";
import type { RecordKinds } from "./kind-lookahead.ts";
import { settleNetRows, settleNetTimes } from "./net-time.ts";
import { TimeSplit } from "./time-split.ts";

export interface NoteAtDepth {
  readonly note: Note;
  readonly depth: number;
  /** For a note that is a task's switch away: the wait that begins with it. */
  readonly wait?: WaitTiming | null;
}

/** The kernel prints seven digits of a duration, so a parent can look this much shorter than it was. */
export const TRUNCATION_NS = 1000;
/** An interrupt makes only a few calls between its brackets. More mean that irq_exit is not traced. */
const MAX_BRACKETED = 8;

class LinkedStack {
  innermost: WritableCall | null = null;
  /** The irq_enter whose irq_exit has not come yet, and how many siblings have followed it. */
  irqEnter: WritableCall | null = null;
  bracketed = 0;
  /** The softirq that the task has raised and is running itself. */
  ownSoftirq: Call | null = null;
  /** The call whose latest children are interrupts, and their time together. */
  lastInterrupted: Call | null = null;
  lastInterruptsNs = 0;
  /** The outermost open call that writes an event or a stack. */
  tracerFrame: Call | null = null;

  /** Whether something that runs here is the tracer's work. An interrupt of that work is not. */
  isTracers({ inIrq }: Call | Subtree): boolean {
    return this.tracerFrame !== null && this.tracerFrame.inIrq === inIrq;
  }
}

/**
 * The last step of nesting. Calls arrive top-down by now, so this links each to the one around it, counts depths
 * that were not recorded, finds the interrupts, and works out self time.
 */
export class CallLinker {
  /** The line of the first call that nested too deep. Such calls are not passed on. */
  tooDeepLine: number | null = null;

  private readonly stacks = new PerTask(() => new LinkedStack());
  readonly split: TimeSplit;

  constructor(
    kinds: RecordKinds,
    private readonly cost: KnownCost,
    private readonly next: CallSink,
  ) {
    this.split = new TimeSplit(kinds);
  }

  enter(call: WritableCall): void {
    const stack = this.stacks.get(call.task);
    this.link(stack, call);
    stack.innermost = call;
    if (this.fits(call)) this.next.enter(call, call.depth);
  }

  /** Ends the task's innermost call. A nester's own object for that may have been copied through the temporary file. */
  leave(task: Task): void {
    const stack = this.stacks.get(task);
    const call = stack.innermost as WritableCall;
    stack.innermost = call.outer;
    if (stack.lastInterrupted === call) moveLateInterrupts(call, stack);
    this.account(stack, call);
    if (this.fits(call)) this.next.leave(call, call.depth);
    markHiddenTime(call);
  }

  leaf(call: WritableCall): void {
    const stack = this.stacks.get(call.task);
    this.link(stack, call);
    this.account(stack, call);
    if (this.fits(call)) this.next.leaf(call, call.depth);
    markHiddenTime(call);
  }

  innermostOf(task: Task): WritableCall | null {
    return this.stacks.peek(task)?.innermost ?? null;
  }

  /** Passes a subtree on whole, unless it would add more than its time to the call around it. Says whether it has. */
  trySubtree(tree: Subtree): boolean {
    const stack = this.stacks.get(tree.task);
    const outer: WritableCall | null = tree.outer;
    const level = outer === null ? 0 : outer.depth + 1;
    if (tree.flags & IN_IRQ && !tree.inIrq && stack.ownSoftirq === null) return false;
    if (stack.irqEnter !== null && !(outer?.inIrq && outer.depth >= stack.irqEnter.depth)) return false;
    // A sink may write the subtree out in order to answer `acceptsEarly`, so that must be complete by then.
    if (this.cost.perCall !== null) settleNetRows(tree, this.cost.perCall, stack.isTracers(tree));
    if (tree.isInterleaved && !this.next.acceptsEarly(tree, level)) return false;
    this.next.subtree(tree, level);
    if (outer === null) return true;
    outer.childNs += tree.durationNs;
    outer.children++;
    outer.netNs = addKnown(outer.netNs, tree.netNs);
    if (!outer.inIrq) stack.lastInterrupted = null;
    return true;
  }

  note({ note, depth, wait }: NoteAtDepth): void {
    const { innermost = null, ownSoftirq } = this.stacks.peek(note.task) ?? {};
    note.outer = innermost;
    if (ownSoftirq) note.inIrq = innermost?.inIrq === true;
    if (innermost !== null && isLoss(note)) innermost.partial = true;
    if (innermost !== null && wait) this.split.switchOut(innermost, wait);
    this.next.note(note, depth === UNCOUNTED ? (innermost?.depth ?? -1) + 1 : depth);
  }

  leftCpu(task: Task, hasSwitched: boolean): void {
    const innermost = this.innermostOf(task);
    if (innermost === null) this.stacks.delete(task);
    else if (hasSwitched) this.split.switchOut(innermost, null);
    this.next.leftCpu(task);
  }

  flush(): void {
    this.next.flush();
  }

  finish(): void {
    this.next.finish();
  }

  private fits(call: WritableCall): boolean {
    if (call.depth > MAX_DEPTH) this.tooDeepLine ??= call.line;
    return call.depth <= MAX_DEPTH;
  }

  private link(stack: LinkedStack, call: WritableCall): void {
    const outer = stack.innermost;
    call.outer = outer;
    if (call.depth === UNCOUNTED) call.depth = outer === null ? 0 : outer.depth + 1;
    if (outer?.inIrq === false && outer.fn?.softirqPart === "runner" && call.fn?.softirqPart === "loop")
      stack.ownSoftirq ??= call;
    // The flags column says softirq all through it, so only a name can tell of an interrupt there.
    if (stack.ownSoftirq !== null) call.inIrq = false;
    if (call.fn?.role === "interrupt" && (stack.ownSoftirq === null || call.fn.softirqPart === null)) {
      call.inIrq = true;
      if (
        call.fn.irqBracket === "enter" &&
        call.entry === "seen" &&
        outer?.inIrq !== true &&
        call.exit !== "untraced"
      ) {
        stack.irqEnter = call;
        stack.bracketed = 0;
      }
    } else if (outer?.inIrq === true) {
      call.inIrq = true;
    }
    if (stack.irqEnter !== null && stack.irqEnter !== call) followBrackets(stack, stack.irqEnter, call);
    this.split.enter(call, outer);
    if (call.fn?.role === "tracer") stack.tracerFrame ??= call;
    if (this.cost.perCall !== null) call.netNs = 0;
  }

  private account(stack: LinkedStack, call: WritableCall): void {
    const { durationNs, childNs } = call;
    const outer: WritableCall | null = call.outer;
    if (stack.ownSoftirq === call) stack.ownSoftirq = null;
    // Truncated digits can make a parent look shorter than its children.
    if (durationNs !== null && !call.partial) call.selfNs = durationNs > childNs ? durationNs - childNs : 0;
    this.split.leave(call, outer);
    if (this.cost.perCall !== null) settleNetTimes(call, this.cost.perCall, stack.isTracers(call));
    if (stack.tracerFrame === call) stack.tracerFrame = null;
    if (outer === null) return;
    outer.childNs += call.leastNs;
    outer.children++;
    outer.netNs = addKnown(outer.netNs, call.netNs);
    if (call.inIrq && !outer.inIrq) {
      if (stack.lastInterrupted !== outer) stack.lastInterruptsNs = 0;
      stack.lastInterruptsNs += call.leastNs;
      stack.lastInterrupted = outer;
    } else if (!call.inIrq) {
      stack.lastInterrupted = null;
    }
  }
}

/**
 * A call without a time hides a part of its caller's, but a frame that is only a name does not. A caller that is known
 * only by its return is not marked unless it has a time, as the mark also says there that its earlier calls are missing.
 */
function markHiddenTime({ durationNs, entry, outer }: WritableCall): void {
  if (durationNs !== null || entry === "inferred" || outer === null) return;
  if (outer.entry !== "untraced" || outer.durationNs !== null) (outer as WritableCall).partial = true;
}

/**
 * Each architecture has its own names for its handlers, but all call them between the same two functions:
 *
 *     irq_enter_rcu();
 *     riscv_intc_irq() { ... }
 *     irq_exit_rcu();
 */
function followBrackets(stack: LinkedStack, irqEnter: WritableCall, call: WritableCall): void {
  if (call.depth > irqEnter.depth && call.inIrq) return;
  const isSibling = call.outer === irqEnter.outer && call.depth === irqEnter.depth;
  const role = call.fn?.role;
  // After a handler that is known by its name, as after irq_exit, the interrupt is over.
  if (isSibling && role !== "interrupt" && role !== "scheduler" && ++stack.bracketed <= MAX_BRACKETED)
    call.inIrq = true;
  else stack.irqEnter = null;
}

/** An interrupt that came after a call's end was timed, but before its return was written, ran in the caller. */
function moveLateInterrupts(call: WritableCall, { lastInterruptsNs: ns }: LinkedStack): void {
  const outer: WritableCall | null = call.outer;
  if (call.durationNs === null || call.childNs <= call.durationNs + TRUNCATION_NS) return;
  call.childNs -= ns;
  call.irqNs = addKnown(call.irqNs, -ns);
  // They are still shown beneath the call, so their net time stays with it as far as it fits.
  const netNs = Math.max(0, (call.netNs ?? 0) - call.durationNs);
  call.netNs = addKnown(call.netNs, -netNs);
  if (outer === null) return;
  outer.childNs += ns;
  outer.irqNs = addKnown(outer.irqNs, ns);
  outer.netNs = addKnown(outer.netNs, netNs);
}
