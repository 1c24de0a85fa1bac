// analysis/shorten/ makes a graph shorter without choosing calls by a rule of the user's. This is `--brief`.

import { SLOW_NOISE_NS } from "../../kernel/roles.ts";
import { addKnown, type Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { type Note, remarkAt } from "../../model/note.ts";
import { PerTask, type Task } from "../../model/task.ts";
import { DeferredStack } from "../filter/deferred-stack.ts";
import { OmittedTally, withOmitted } from "../tree/omitted.ts";

/** The siblings that make up one interrupt: irq_enter_rcu, the handler and irq_exit_rcu. */
interface Interrupt {
  readonly first: Call;
  readonly level: number;
  handler: Call;
  calls: number;
  ns: number | null;
  /** How many of its calls are open. */
  depth: number;
}

class BriefStack extends DeferredStack {
  interrupt: Interrupt | null = null;
  /** For each open call, the noise that was directly in it. */
  readonly omitted: (OmittedTally | null)[] = [];

  /** Counts noise that has been left out on the innermost call. */
  omit(calls: number, ns: number | null): void {
    const tally = this.omitted.at(-1) ?? new OmittedTally();
    tally.addCalls(calls, ns);
    this.omitted[this.omitted.length - 1] = tally;
  }
}

const isBracket = ({ fn }: Call): boolean => (fn?.irqBracket ?? null) !== null;

/** Shrinks each interrupt to one line, and drops lock, RCU and preemption noise, counting it on the call that it was in. */
export class Brief extends CallStage {
  private readonly stacks = new PerTask(() => new BriefStack());

  /** `shrinksOutermost` is false where an outermost interrupt may be what the user has selected. */
  constructor(
    private readonly shrinksOutermost: boolean,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const isOutermost = stack.calls.length === 0;
    if (stack.interrupt?.depth === 0 && !this.continuesInterrupt(stack.interrupt, call, level))
      this.endInterrupt(stack);
    if (stack.interrupt === null && call.isInterrupt && (this.shrinksOutermost || !isOutermost)) {
      stack.interrupt = { first: call, level, handler: call, calls: 0, ns: 0, depth: 0 };
    }
    if (stack.interrupt !== null) {
      if (stack.interrupt.depth++ === 0 && !isBracket(call)) stack.interrupt.handler = call;
      stack.interrupt.calls++;
      return;
    }
    const isInNoise = stack.shown < stack.calls.length;
    stack.push(call, level);
    stack.omitted.push(null);
    if (isOutermost || (!isInNoise && call.fn?.role !== "noise")) stack.reveal(this.next);
  }

  override leave(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const { interrupt } = stack;
    if (interrupt !== null && interrupt.depth > 0) {
      if (--interrupt.depth > 0) return;
      interrupt.ns = addKnown(interrupt.ns, call.durationNs);
      if (call.fn?.irqBracket === "exit") this.endInterrupt(stack);
      return;
    }
    this.endInterrupt(stack);
    if (call.leastNs >= SLOW_NOISE_NS || call.waits !== null || call.exit === "open") stack.reveal(this.next);
    const omitted = stack.omitted.pop() ?? null;
    const isShown = stack.shown === stack.calls.length;
    stack.pop(this.next, isShown ? withOmitted(call, omitted) : call, level);
    if (!isShown) stack.omit(call.weight + (omitted?.calls ?? 0), call.durationNs);
  }

  override leaf(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const isOrdinary =
      stack.interrupt === null && !call.inIrq && stack.shown === stack.calls.length && call.fn?.role !== "noise";
    if (isOrdinary) this.next.leaf(call, level);
    else super.leaf(call, level);
  }

  override note(note: Note, level: number): void {
    const stack = this.stacks.get(note.task);
    if (stack.interrupt?.depth === 0) this.endInterrupt(stack);
    stack.reveal(this.next);
    // An event in an interrupt, such as a wakeup, stands just before the interrupt's line.
    this.next.note(note, stack.interrupt?.level ?? level);
  }

  override leftCpu(task: Task): void {
    const stack = this.stacks.peek(task);
    if (stack?.interrupt?.depth === 0) this.endInterrupt(stack);
    if (stack?.calls.length === 0 && stack.interrupt === null) this.stacks.delete(task);
    this.next.leftCpu(task);
  }

  override finish(): void {
    for (const stack of this.stacks.values()) this.endInterrupt(stack);
    this.next.finish();
  }

  private continuesInterrupt({ level, handler }: Interrupt, call: Call, callLevel: number): boolean {
    if (!call.isInterrupt || callLevel !== level || call.fn?.irqBracket === "enter") return false;
    // Two handlers in a row are two interrupts. The flags column also marks the helpers that stand around one.
    return isBracket(call) || isBracket(handler) || call.fn?.role !== "interrupt";
  }

  private endInterrupt(stack: BriefStack): void {
    if (stack.interrupt === null) return;
    const { first, level, handler, calls, ns } = stack.interrupt;
    stack.interrupt = null;
    stack.reveal(this.next);
    this.next.note(remarkAt(first, { kind: "interrupt", handler: handler.fn, calls, ns }), level);
  }
}
