import { addKnown, type WritableCall } from "../model/call.ts";
import { FunctionTable } from "../model/per-function.ts";
import type { WaitTiming } from "../model/record.ts";
import { SUSPECT_SELF_NS } from "../model/subtree.ts";
import type { Symbols } from "../model/symbols.ts";
import type { RecordKinds } from "./kind-lookahead.ts";
import type { UsualCalls } from "./subtree-finder.ts";

/** A trace that goes deeper than this is taken to have neither a filter nor max_graph_depth. */
const MAX_USUAL_LIMIT = 10;

/** What is known about the waits in an open call's self time. Few calls have any. */
interface OwnWaits {
  /** It has called finish_task_switch, so the scheduler ran in its self time. */
  hasResumed: boolean;
  /** Another task had its CPU meanwhile. */
  wasSwitchedOut: boolean;
  /** The sum of the waits before `latest`, by the times of their switches. */
  earlierNs: number | null;
  latest: WaitTiming | null;
}

/** Splits each call's duration into running, off the CPU and interrupts, as far as the trace can tell. */
export class TimeSplit {
  private deepest = 0;
  private readonly waits = new Map<WritableCall, OwnWaits>();
  private seesScheduler = false;
  private hasNames = false;
  /** The table holds for as long as `hasNames` and `seesScheduler` stay as they are. */
  private ordinary: FunctionTable | null = null;

  constructor(private readonly kinds: RecordKinds) {}

  /** Takes each call as it begins, once it has been linked to the one around it. */
  enter(call: WritableCall, outer: WritableCall | null): void {
    const { fn, depth } = call;
    if (depth > this.deepest) this.deepest = depth;
    if (fn === null) return;
    const { hasNames, seesScheduler } = this;
    if (fn.address === null) this.hasNames = true;
    // A filter on functions would have left out locks and interrupts too.
    if (fn.role !== "plain" && fn.role !== "sleeper" && fn.role !== "tracer") this.seesScheduler = true;
    if (hasNames !== this.hasNames || seesScheduler !== this.seesScheduler) this.ordinary = null;
    if (fn.role === "resumed" && outer !== null) this.waitsOf(outer).hasResumed = true;
  }

  /** The calls that, if they are short, are all running time and have nothing new to show about the trace. */
  usualCalls(symbols: Symbols): UsualCalls {
    this.ordinary ??= new FunctionTable(({ role, softirqPart }) => {
      const onlyRuns = role === "plain" || (role === "noise" && this.seesScheduler);
      return onlyRuns && this.hasNames && softirqPart !== "loop";
    });
    return { ordinary: this.ordinary.of(symbols), deepest: this.deepest };
  }

  /** The task has left its CPU while `innermost` was open. */
  switchOut(innermost: WritableCall, wait: WaitTiming | null): void {
    let call = innermost;
    // The event is written inside __traceiter_sched_switch, which returns before the switch.
    while (call.outer !== null && call.fn?.baseName.endsWith("sched_switch")) call = call.outer;
    const waits = this.waitsOf(call);
    waits.wasSwitchedOut = true;
    if (wait === null) return;
    if (waits.latest !== null) waits.earlierNs = addKnown(waits.earlierNs, waits.latest.ns);
    waits.latest = wait;
  }

  /** Settles the parts of a call's duration, which until now are the sums of those of its children. */
  leave(call: WritableCall, outer: WritableCall | null): void {
    const { durationNs, selfNs } = call;
    const waits = this.waits.size === 0 ? undefined : this.waits.get(call);
    if (waits !== undefined) this.waits.delete(call);
    call.sleptNs = selfNs === null ? null : this.sleptIn(call, selfNs, waits);
    if (durationNs === null) {
      call.offCpuNs = call.irqNs = null;
    } else if (call.inIrq) {
      // On a real-time kernel, a softirq can sleep.
      call.offCpuNs = Math.min(durationNs, (call.offCpuNs ?? 0) + (call.sleptNs ?? 0));
      call.irqNs = durationNs - call.offCpuNs;
    } else {
      const offCpuNs = addKnown(call.offCpuNs, call.sleptNs);
      call.offCpuNs = offCpuNs === null ? null : Math.min(durationNs, offCpuNs);
      const hasIrqs = selfNs !== null && call.irqNs !== null && call.fn !== null && this.hasNames;
      call.irqNs = hasIrqs ? Math.min(call.irqNs ?? 0, durationNs - (call.offCpuNs ?? 0)) : null;
    }
    if (outer === null) return;
    outer.offCpuNs = addKnown(outer.offCpuNs, call.offCpuNs);
    outer.irqNs = addKnown(outer.irqNs, call.irqNs);
  }

  private sleptIn(call: WritableCall, selfNs: number, waits: OwnWaits | undefined): number | null {
    const role = call.fn === null ? "plain" : call.fn.role;
    if (role === "scheduler" || (role === "sleeper" && call.childNs === 0) || waits?.hasResumed) return selfNs;
    if (waits?.latest) {
      const ns = addKnown(waits.earlierNs, waits.latest.ns);
      // With the sleep-time option off, the kernel has taken the wait out of the duration already.
      return ns === null ? null : ns > 2 * selfNs ? 0 : Math.min(ns, selfNs);
    }
    // In a trace of returns alone, the switch comes before the child that it was in.
    if (waits?.wasSwitchedOut && call.offCpuNs === 0) return null;
    if (call.inIrq || this.kinds.hasSwitches) return 0;
    // Probes and events see no scheduler, and without names it cannot be told from the rest.
    if (!this.kinds.hasGraph || call.fn === null || !this.hasNames) return null;
    // A filter or max_graph_depth can hide the scheduler. Interrupts inside a call show that it did run.
    const mayHideSleep =
      this.deepest < MAX_USUAL_LIMIT && (!this.seesScheduler || call.depth === this.deepest) && call.irqNs === 0;
    return selfNs >= SUSPECT_SELF_NS && mayHideSleep ? null : 0;
  }

  private waitsOf(call: WritableCall): OwnWaits {
    const waits = this.waits.get(call) ?? { hasResumed: false, wasSwitchedOut: false, earlierNs: 0, latest: null };
    this.waits.set(call, waits);
    return waits;
  }
}
