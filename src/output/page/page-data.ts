// What `fgraph html` hands to the script in its page. A `Text` is an index into `texts`, as most recur.

export type Text = number;

export interface FlameNode {
  name: Text;
  /** Nanoseconds, or calls where the trace has no durations. */
  value: number;
  /** The part of `value` that is known to have been spent off the CPU. */
  slept: number;
  /** The tracer's part of `value`, as an estimate. */
  overhead?: number;
  /** Some paths beneath it are not in the page. */
  hasMore?: 1;
  /** 0 for a function that the trace names only as a caller. */
  calls: number;
  /** Some of its calls have no duration, so `value` is the least that they can have taken. */
  isLeast?: 1;
  errors?: Text[];

  children: FlameNode[];
}

/** A call with its duration and result, or a comment. */
export type TreeLine =
  [comment: Text] | [name: Text, args: string, duration: string, result: Text, isError: 0 | 1, children: TreeLine[]];

export interface SingleCall {
  /** Why it was picked: "slowest", "typical" or the name of an error. */
  label: Text;
  task: Text;
  /** On the trace's own clock, or empty. */
  start: string;
  tree: TreeLine;
  /** What `fgraph why` says of its waits. */
  why?: string[];
}

export interface TaskRow {
  /** Of its outermost calls. */
  calls: number;
  ns: number;
  slowest: SingleCall;
}

export type Neighbour = [name: Text, calls: number, ns: number];

export interface FunctionDetails {
  callers: Neighbour[];
  callees: Neighbour[];
  /** When in the trace, in thousandths of its span, and how long. */
  points: [place: number, ns: number][];
  calls: SingleCall[];
}

export interface FunctionRow {
  name: Text;
  values: (number | null)[];
  /** For each value, what stands before it where it is not exact. */
  marks: string[];
  errors: Text[];
  /** Null where the page has no room for them. */
  details: FunctionDetails | null;
}

export interface PageData {
  title: string;
  commandLine: string;
  texts: string[];
  /** What was unclean in the trace, and what the page leaves out. */
  notices: string[];
  flameUnit: "ns" | "calls";
  flame: FlameNode;
  columns: { header: string; meaning: string; isTime: boolean }[];
  rows: FunctionRow[];
  sortedBy: number;
  /** The first and last time of the plots. Null for a trace without timestamps. */
  span: [string, string] | null;
  slowest: SingleCall[];
  tasks: TaskRow[];
}
