import type { TraceRecord } from "./record.ts";
import type { Fn } from "./symbols.ts";
import type { Task } from "./task.ts";

/** `untraced`: the tracer records none, which is normal. `inferred`: the call is known only as another's caller. */
export type Entry = "seen" | "lost" | "untraced" | "inferred";
/** `open`: the trace ended first. `untraced`: the tracer records none. */
export type Exit = "returned" | "open" | "lost" | "untraced";

/** The depth of a call whose input has none, until it has been counted. */
export const UNCOUNTED = -1;

/** What a shortened view did to a call. */
export interface Digest {
  /** How many calls this one stands for. Its times are their sum. */
  repeats: number;
  omittedCalls: number;
  /** Null when an omitted call had no time. */
  omittedNs: number | null;
  omittedEvents: number;
}

export const emptyDigest = (): Digest => ({ repeats: 1, omittedCalls: 0, omittedNs: 0, omittedEvents: 0 });

export const addKnown = (a: number | null, b: number | null): number | null =>
  a === null || b === null ? null : a + b;

/** Counts calls that a view leaves out. `ns` is the time of the outermost of them. */
export function omit(digest: Digest, calls: number, ns: number | null): void {
  digest.omittedCalls += calls;
  digest.omittedNs = addKnown(digest.omittedNs, ns);
}

/** One invocation of a function. What its return tells is filled in by the time a sink's `leave` sees it. */
export class Call {
  readonly task: Task;
  fn: Fn | null;
  comm: string | null;
  /** The input line of its first record, 0 where there are no lines. */
  line: number;
  /** As recorded. */
  depth: number;
  /** The depth to draw it at, which filters change. */
  level = 0;
  /** The nearest enclosing call that was recorded. It can be more than one level up. */
  outer: Call | null = null;
  entry: Entry;
  exit: Exit = "open";
  cpu: number | null;
  endCpu: number | null = null;
  startNs: number | null;
  endNs: number | null = null;
  durationNs: number | null = null;
  selfNs: number | null = null;
  childNs = 0;
  /** Parts of the duration, at any depth below. Null where the trace cannot tell. */
  offCpuNs: number | null = null;
  irqNs: number | null = null;
  args: string | null;
  retval: string | null = null;
  /** The return address, where the tracer recorded it. */
  caller: Fn | null;
  inIrq: boolean;
  /** The task was off the CPU during this call's self time. */
  sleeps = false;
  /** Some of its children are missing, so its self time is unknown. */
  partial = false;
  digest: Digest | null = null;

  constructor(task: Task, record: TraceRecord, depth: number, entry: Entry) {
    this.task = task;
    this.fn = record.fn;
    this.comm = record.comm;
    this.line = record.line;
    this.depth = depth;
    this.entry = entry;
    this.cpu = record.cpu;
    this.startNs = entry === "seen" ? record.timeNs : null;
    this.args = record.args;
    this.caller = record.caller;
    this.inIrq = record.inIrq;
  }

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

  /** Made on first use. */
  get shortened(): Digest {
    this.digest ??= emptyDigest();
    return this.digest;
  }

  /** How many recorded calls its own lines stand for. */
  get weight(): number {
    return this.digest === null ? 1 : this.digest.repeats + this.digest.omittedCalls;
  }

  /** The duration, or the least that it can have been. */
  get leastNs(): number {
    return this.durationNs ?? this.childNs;
  }

  /** Where to put it on a time axis. With sleep-time off the subtraction is not the entry time, so never print it. */
  get placedStartNs(): number | null {
    return this.startNs ?? (this.endNs === null ? null : this.endNs - this.leastNs);
  }
}

/** Something that stands between calls. */
export interface Note {
  /** A `remark` is fgraph's own. */
  readonly kind: "event" | "loss" | "remark";
  readonly task: Task;
  readonly comm: string | null;
  readonly cpu: number | null;
  readonly timeNs: number | null;
  readonly text: string;
  /** For a loss, the number of records, where the kernel gave it. */
  readonly lost: number | null;
  readonly inIrq: boolean;
  level: number;
}

export function remarkAt({ task, comm }: Call | Note, level: number, text: string): Note {
  return { kind: "remark", task, comm, cpu: null, timeNs: null, text, lost: null, inIrq: false, level };
}

/** Takes calls. Tasks interleave, but within a task `enter` and `leave` always balance. */
export interface CallSink {
  enter(call: Call): void;
  leave(call: Call): void;
  /** The same as `enter` and then `leave`. Most calls have no children, so a sink may have a quicker way for them. */
  leaf(call: Call): void;
  note(note: Note): void;
  /** The task has left its CPU. */
  pause(task: Task): void;
  /** A live input has gone quiet: pass on what is held. More may follow. */
  flush(): void;
  finish(): void;
}

/** A sink that passes everything on. Stages override what they change. */
export class CallStage implements CallSink {
  protected readonly next: CallSink;

  constructor(next: CallSink) {
    this.next = next;
  }

  enter(call: Call): void {
    this.next.enter(call);
  }
  leave(call: Call): void {
    this.next.leave(call);
  }
  leaf(call: Call): void {
    this.enter(call);
    this.leave(call);
  }
  note(note: Note): void {
    this.next.note(note);
  }
  pause(task: Task): void {
    this.next.pause(task);
  }
  flush(): void {
    this.next.flush();
  }
  finish(): void {
    this.next.finish();
  }
}

/** A sink that ignores everything. Consumers override what they need. */
export class CallConsumer implements CallSink {
  enter(_call: Call): void {}
  leave(_call: Call): void {}
  leaf(call: Call): void {
    this.enter(call);
    this.leave(call);
  }
  note(_note: Note): void {}
  pause(_task: Task): void {}
  flush(): void {}
  finish(): void {}
}
