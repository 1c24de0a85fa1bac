// What `fgraph html` hands to the script in its page.

export interface FlameNode {
  name: string;
  /** Nanoseconds, or calls where the trace has no durations. */
  value: number;
  /** The part of `value` that was spent off the CPU. */
  slept: number;
  calls: number;
  children: FlameNode[];
}

/** A call, or a comment, which has no result. */
export interface TreeLine {
  text: string;
  result: string | null;
  children: TreeLine[];
}

export interface PageData {
  title: string;
  /** What was unclean in the trace, and what the page leaves out. */
  notices: string[];
  flameUnit: "ns" | "calls";
  flame: FlameNode;
  columns: { header: string; isTime: boolean }[];
  rows: { name: string; values: (number | null)[] }[];
  sortedBy: number;
  slowest: { task: string; tree: TreeLine }[];
}
