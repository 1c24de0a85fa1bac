/**
 * What the trace has of a call's entry. `untraced`: the tracer records none, which is normal. `inferred`: the call is
 * known only as another's caller.
 */
export type Entry = "seen" | "lost" | "untraced" | "inferred";
/**
 * What the trace has of a call's return. `open`: the trace ended first. `untraced`: the tracer records none.
 * `elsewhere`: it is probably on a CPU whose task has no name. `exited`: its task ended inside it.
 */
export type Exit = "returned" | "open" | "lost" | "elsewhere" | "exited" | "untraced";

/** What a shortened view has left out of a call. */
export interface Omitted {
  readonly calls: number;
  /** The time of the outermost calls that were left out. Null when one of them had no time. */
  readonly ns: number | null;
  readonly events: number;
  /** The part of `ns` that was in interrupts which `--brief` had made one line of. */
  readonly interruptNs: number | null;
}

/** What a comment of fgraph's own says of a call, when its graph is read back. */
export interface CallMarks {
  entry?: Entry;
  exit?: Exit;
  omitted?: Omitted;
  /** Some of the call's children are not in the graph as calls. */
  partial?: true;
  /** The line stands for several calls, and has their total time. */
  isFolded?: true;
}

/** The comments that say which end of a call the trace lacks. */
export const ENTRY_COMMENTS = {
  lost: "entry lost",
  inferred: "seen only as a caller",
  untraced: "its earlier calls are above",
} as const;

export const EXIT_COMMENTS = {
  open: "never returned",
  lost: "return lost",
  elsewhere: "changed CPU?",
  exited: "task exited",
} as const;

/** What the comments on a call's time begin with. A reader must not take these words for the name of a function. */
export const TIME_COMMENTS = {
  breakdown: "running",
  shares: "run",
  sleep: "asleep",
  preemption: "preempted",
  waits: "longest of",
} as const;
