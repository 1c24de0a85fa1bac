import type { CallMarks } from "./call-marks.ts";
import type { TraceEvent } from "./event.ts";
import type { Fn } from "./symbols.ts";
import type { TaskName } from "./task.ts";
import type { FieldList, Value } from "./value.ts";

type RecordKind =
  /** function_graph, with a recorded depth. A leaf is an entry and its exit on one line. */
  | "entry"
  | "exit"
  | "leaf"
  /** An entry at a recorded depth whose exit is never recorded: `perf script --call-trace`. */
  | "call"
  /** Probes, system call events and the 2008 tracer. They have no depth, and pair by `site`. */
  | "probe-entry"
  | "probe-exit"
  /** The plain function tracer: `fn` was called by `caller`. */
  | "function"
  | "branch"
  | "event"
  /** A banner: on `cpu`, the task `pid` gave way to `next`. */
  | "switch"
  /** The kernel dropped `lost` records of `cpu`, or a decoder dropped some of `pid`. */
  | "loss"
  /** A few records of any CPU may be missing here. */
  | "gap"
  /** What follows is another recording. */
  | "restart";

/** A taken branch. The record's `fn` is its target and `caller` its source, either null when unknown. */
export interface Branch {
  readonly type: "call" | "return" | "trap" | "trap-return" | "jump" | "start";
  /** The target is the first instruction of its function. */
  readonly toStart: boolean;
  readonly fromStart?: boolean;
}

/** One wait of a task. Its length is filled in when the task comes back, if both switches have a time. */
export interface WaitTiming {
  readonly fromNs: number | null;
  ns: number | null;
}

/** The depth of a line whose indentation was lost on the way. */
export const UNKNOWN_DEPTH = -1;
/** The site of every system call: a task is in at most one at a time. */
export const SYSCALL_SITE = "system call";

/**
 * One line of a trace, in a form that no longer depends on its format.
 * A parser fills the same object again for the next line, so a stage that keeps a record must `copy()` it.
 */
export class TraceRecord {
  kind: RecordKind = "event";
  line = 0;
  /** The ring buffer instance, 0 for the first. */
  buffer = 0;
  cpu: number | null = null;
  pid: number | null = null;
  comm: string | null = null;
  timeNs: number | null = null;
  /** The time of a leaf is that of its entry. Only binary input has that of its exit too. */
  leafEndNs: number | null = null;
  depth = 0;
  fn: Fn | null = null;
  /** What a bare `}` must be closing, by the kernel's rule for when it prints a name. */
  impliedFn: Fn | null = null;
  caller: Fn | null = null;
  /** How far into `caller` the return address lies. */
  callerOffset: number | null = null;
  /** The probed symbol or address. */
  site: string | null = null;
  /** Where the probe sits, in a trace that has no name for that place. */
  siteAddress: bigint | null = null;
  durationNs: number | null = null;
  args: FieldList | null = null;
  retval: Value | null = null;
  /** The flags column or a marker says that this ran in an interrupt. */
  inIrq = false;
  /** The flags column, such as `d.h1.`. It is sure to be letter for letter the input's only in a pipeline that `needsFlags`. */
  flags: string | null = null;
  event: TraceEvent | null = null;
  branch: Branch | null = null;
  next: TaskName | null = null;
  lost: number | null = null;
  marks: CallMarks | null = null;
  /** The wait that begins with this record, which stack/ adds to a sched_switch. */
  wait: WaitTiming | null = null;

  reset(line: number): void {
    this.line = line;
    this.buffer = 0;
    this.cpu = this.pid = this.comm = this.timeNs = this.leafEndNs = null;
    this.depth = 0;
    this.fn = this.impliedFn = this.caller = this.callerOffset = this.site = this.siteAddress = null;
    this.durationNs = this.args = this.retval = null;
    this.inIrq = false;
    this.flags = null;
    this.event = this.branch = this.next = this.lost = this.marks = this.wait = null;
  }

  copy(): TraceRecord {
    const copy = new TraceRecord();
    copy.kind = this.kind;
    copy.line = this.line;
    copy.buffer = this.buffer;
    copy.cpu = this.cpu;
    copy.pid = this.pid;
    copy.comm = this.comm;
    copy.timeNs = this.timeNs;
    copy.leafEndNs = this.leafEndNs;
    copy.depth = this.depth;
    copy.fn = this.fn;
    copy.impliedFn = this.impliedFn;
    copy.caller = this.caller;
    copy.callerOffset = this.callerOffset;
    copy.site = this.site;
    copy.siteAddress = this.siteAddress;
    copy.durationNs = this.durationNs;
    copy.args = this.args;
    copy.retval = this.retval;
    copy.inIrq = this.inIrq;
    copy.flags = this.flags;
    copy.event = this.event;
    copy.branch = this.branch;
    copy.next = this.next;
    copy.lost = this.lost;
    copy.marks = this.marks;
    copy.wait = this.wait;
    return copy;
  }
}

export function markerRecord(kind: "gap" | "restart"): TraceRecord {
  const record = new TraceRecord();
  record.kind = kind;
  return record;
}

export const isGraphRecord = ({ kind }: TraceRecord): boolean =>
  kind === "leaf" || kind === "entry" || kind === "exit" || kind === "call";

/** Records may be missing at this point, so nothing before it is sure to still hold. */
export const isDiscontinuity = ({ kind }: TraceRecord): boolean =>
  kind === "loss" || kind === "gap" || kind === "restart";

/** The depth that the task had just before a graph record. */
export const depthBefore = ({ kind, depth }: TraceRecord): number => (kind === "exit" ? depth + 1 : depth);

/** The depth that the task has just after a graph record. */
export const depthAfter = ({ kind, depth }: TraceRecord): number => (kind === "entry" ? depth + 1 : depth);

/** A duration that is longer by this much than the timestamps around it allow is false. */
export const CONTRADICTION_NS = 1_000_000_000;
