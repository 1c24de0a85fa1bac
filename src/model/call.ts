import type { Entry, Exit, Omitted } from "./call-marks.ts";
import type { Fn } from "./symbols.ts";
import type { Task } from "./task.ts";
import type { FieldList, Value } from "./value.ts";
import type { Wait } from "./wait.ts";

/** The depth of a call whose input has none, until it has been counted. */
export const UNCOUNTED = -1;

export const addKnown = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? null : a + b;

/**
 * One invocation of a function. Its name is final when a sink's `enter` sees it, and what its return tells is there by
 * `leave`. A stage that shows a call differently passes on a copy, so the call given to `leave` is the one that counts.
 */
export type Call = Readonly<WritableCall>;

/** A call while it is being built. Only stack/ and model/ may import it. */
export class WritableCall {
  fn: Fn | null = null;
  comm: string | null = null;
  /** For the findings of stack/: the input line of its first record, or 0 where that is not known. */
  line = 0;
  /** The nearest enclosing call that was recorded. It can be more than one level up. */
  outer: Call | null = null;
  exit: Exit = "open";
  cpu: number | null = null;
  endCpu: number | null = null;
  startNs: number | null = null;
  endNs: number | null = null;
  durationNs: number | null = null;
  selfNs: number | null = null;
  childNs = 0;
  /** How many recorded calls are directly in it. Filters do not change that. */
  children = 0;
  /** Estimates of `leastNs` and `selfOnCpuNs` without the tracer's cost. Null where the trace cannot tell. */
  netNs: number | null = null;
  netSelfNs: number | null = null;
  /** The parts of its duration that were off the CPU, and in interrupts. Null where the trace cannot tell. */
  offCpuNs: number | null = null;
  irqNs: number | null = null;
  args: FieldList | null = null;
  retval: Value | null = null;
  /** The return address, where the tracer recorded it: a function, and how far into it. */
  caller: Fn | null = null;
  callerOffset: number | null = null;
  inIrq = false;
  /** The flags column at its entry. */
  flags: string | null = null;
  /** The part of its self time that was spent off the CPU. Null where the trace cannot tell. */
  sleptNs: number | null = 0;
  /** Some of its children are missing, so its self time is unknown. */
  partial = false;
  /** How many calls it stands for in a folded view. Its times are then their sum. */
  repeats = 1;
  omitted: Omitted | null = null;
  /** With `--wakers`, the waits that began in this call and in none that is shown beneath it. */
  waits: readonly Wait[] | null = null;

  constructor(
    readonly task: Task,
    /** The depth that the tracer recorded, or that has been counted. Filters do not change it. */
    public depth: number,
    public entry: Entry,
  ) {}

  /** The function exactly one level up. */
  get parent(): Fn | null {
    return this.outer !== null && this.outer.depth === this.depth - 1 ? this.outer.fn : null;
  }

  /** The outermost frame of an interrupt. */
  get isInterrupt(): boolean {
    return this.inIrq && this.outer?.inIrq !== true;
  }

  get runningNs(): number | null {
    if (this.durationNs === null || this.offCpuNs === null || this.irqNs === null) return null;
    return this.durationNs - this.offCpuNs - this.irqNs;
  }

  get selfOnCpuNs(): number | null {
    return this.selfNs === null || this.sleptNs === null ? null : this.selfNs - this.sleptNs;
  }

  /** The most that it can have spent on the CPU. */
  get onCpuNs(): number {
    return this.leastNs - (this.offCpuNs ?? 0);
  }

  /** The tracer's part of `leastNs`. */
  get overheadNs(): number | null {
    return lessKnown(this.leastNs, this.netNs);
  }

  /** How many recorded calls its own lines stand for. */
  get weight(): number {
    return this.repeats + (this.omitted?.calls ?? 0);
  }

  /** The duration, or the least that it can have been. */
  get leastNs(): number {
    return this.durationNs ?? this.childNs;
  }

  /** Where to put it on a time axis. With sleep-time off the subtraction is not the entry time, so never print it. */
  get placedStartNs(): number | null {
    return this.startNs ?? (this.endNs === null ? null : this.endNs - this.leastNs);
  }

  /** A copy that differs by `changes`. */
  with(changes: Partial<Call>): Call {
    // Field by field, which is ten times as quick as Object.assign.
    const copy = new WritableCall(this.task, this.depth, this.entry);
    copy.fn = this.fn;
    copy.comm = this.comm;
    copy.line = this.line;
    copy.outer = this.outer;
    copy.exit = this.exit;
    copy.cpu = this.cpu;
    copy.endCpu = this.endCpu;
    copy.startNs = this.startNs;
    copy.endNs = this.endNs;
    copy.durationNs = this.durationNs;
    copy.selfNs = this.selfNs;
    copy.childNs = this.childNs;
    copy.children = this.children;
    copy.netNs = this.netNs;
    copy.netSelfNs = this.netSelfNs;
    copy.offCpuNs = this.offCpuNs;
    copy.irqNs = this.irqNs;
    copy.args = this.args;
    copy.retval = this.retval;
    copy.caller = this.caller;
    copy.callerOffset = this.callerOffset;
    copy.inIrq = this.inIrq;
    copy.flags = this.flags;
    copy.sleptNs = this.sleptNs;
    copy.partial = this.partial;
    copy.repeats = this.repeats;
    copy.omitted = this.omitted;
    copy.waits = this.waits;
    return Object.assign(copy, changes);
  }
}

// A field that has held only numbers would, from the first time over 2.1 s on, be a box of its own in every call, and all
// code that reads calls would be compiled again. One that has once held null is spared that.
Reflect.set(new WritableCall({} as Task, 0, "seen"), "childNs", null);

/** A call that was kept in another form. */
export const restoredCall = (task: Task, fields: Partial<Call>): Call =>
  Object.assign(new WritableCall(task, 0, "seen"), fields);

export const lessKnown = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? null : a - b;
