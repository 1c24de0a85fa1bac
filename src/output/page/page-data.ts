// What `fgraph html` hands to the script in src/page/. Each kind of block stands in script elements of that class.

import type { HeldLock } from "../../analysis/events/open-calls.ts";

export type BlockKind = "head" | "profile" | "sources" | "calls" | "events";

/**
 * What a line of the graph is. A run begins with a separator. An entry says only that a call begins, and can turn out to
 * have no children. All else stands in the call's last line.
 */
export const LEAF_LINE = 0;
export const ENTRY_LINE = 1;
export const CLOSE_LINE = 2;
export const NOTE_LINE = 3;
export const SEPARATOR_LINE = 4;

/**
 * The columns of a block of calls, which has the lines of the graph in their order. Most hold the difference from what
 * the rows before lead one to expect. pack-calls.ts writes them, and page/unpack-calls.ts reads them.
 */
export const CALL_COLUMNS = [
  // For each line, and for each separator
  "line",
  "task",
  // For each note, and for each call as it ends
  "flags",
  "parts",
  "place",
  "start",
  "name",
  "text",
  // For each note
  "kind",
  // For each call
  "retval",
  "errno",
  "callers",
  "site",
  "split",
  "self",
  "late",
  "childNs",
  "children",
  "netSelf",
  "net",
] as const;

/** The bits of the column `parts`, which say what a line has. */
export const HAS_DURATION = 1;
export const HAS_END = 2;
export const HAS_NET = 4;
export const HAS_NET_SELF = 8;
/** Its start is no whole number of ticks. */
export const IS_EXACT = 16;
/** Its comm, CPU, level or depth is not what the task's last line leads one to expect. */
export const HAS_NEW_PLACE = 32;
export const HAS_CALLERS = 64;
export const ENDS_LATE = 128;

/** The columns of a block of the events that explain waits. */
export const EVENT_COLUMNS = [
  "kind",
  "name",
  "text",
  "recording",
  "pid",
  "comm",
  "cpu",
  "time",
  "inIrq",
  "path",
] as const;

export const NOTE_KINDS = ["event", "stack", "function", "loss", "calledFrom"] as const;

/** Timestamps in text are whole microseconds. Counted in those, they take ten bits less. */
export const TICK_NS = 1000;

interface PageTask {
  readonly pid: number | null;
  readonly comm: string | null;
  readonly cpu: number | null;
  readonly recording: number;
  readonly rows: number;
}

interface PageRecording {
  readonly hasOnlyReturns: boolean;
  readonly firstPid: number | null;
  readonly heldLocks: readonly (Omit<HeldLock, "address"> & { readonly address: string | null })[];
}

export interface PageHead {
  readonly title: string;
  readonly commandLine: string;
  /** What was unclean in the trace, and what the page leaves out. */
  readonly notices: readonly string[];
  /** The first timestamp, as seconds and nanoseconds. */
  readonly origin: readonly [number, number] | null;
  readonly machine: string | null;
  readonly isDat: boolean;
  /** It is a recording of `fgraph record --no-calls`. */
  readonly isOfEvents: boolean;
  readonly cpuCount: number;
  /** The names of the locks in its events, by their addresses in decimal. */
  readonly lockNames: Readonly<Record<string, string>>;
  readonly recordings: readonly PageRecording[];
  /** In the order of their first separators. */
  readonly tasks: readonly PageTask[];
  readonly lines: number;
  /** Some calls of the trace that pass the filters are not in the page. */
  readonly lacksCalls: boolean;
}

/** A call path of the flame graph. They are listed parents first. */
export type PagePath = readonly [
  depth: number,
  /** An index into `names`. */
  name: number,
  /** Nanoseconds, or calls where the trace has no durations. */
  value: number,
  /** 0 for a function that the trace names only as a caller. */
  calls: number,
  /** The tracer's part of `value`, as an estimate. */
  overheadNs: number | null,
  rare?: RarePathFacts,
];

export interface RarePathFacts {
  /** The part of its self time that is known to have been spent off the CPU, with that of the paths that are left out. */
  sleptNs?: number;
  /** Some paths beneath it are not in the page. */
  hasMore?: 1;
  /** Some of its calls have no duration, so `value` is the least that they can have taken. */
  isLeast?: 1;
  errors?: string[];
}

export interface FunctionRow {
  readonly name: string;
  readonly values: readonly (number | null)[];
  /** For each value, what stands before it where it is not exact. */
  readonly marks: readonly string[];
  readonly errors: readonly string[];
}

/** The flame graph and the report. They count all calls, also those that the page has no room for. */
export interface PageProfile {
  readonly flameUnit: "ns" | "calls";
  readonly names: readonly string[];
  readonly paths: readonly PagePath[];
  /** The outermost paths that are left out, together. */
  readonly restValue: number;
  readonly columns: readonly { readonly header: string; readonly meaning: string; readonly isTime: boolean }[];
  /** In the order of `fgraph report`, which is by the column `sortedBy`. */
  readonly rows: readonly FunctionRow[];
  readonly sortedBy: string;
}

/** How many lines of the source are shown before and after a place. */
export const LINES_AROUND = 4;

export interface PagePlace {
  /** The function that the line is in. */
  readonly name: string;
  readonly file: string;
  readonly line: number;
}

export interface PageSite {
  /** From the caller, through the functions that were inlined there, to the call. Empty without a return address. */
  readonly leading: readonly PagePlace[];
  readonly definition: PagePlace | null;
}

export interface PageSources {
  readonly sites: readonly PageSite[];
  /** The text of the lines around those places, by file and by line. */
  readonly files: Readonly<Record<string, Readonly<Record<number, string>>>>;
  /** A link, with `{file}` and `{line}` in it. */
  readonly url: string | null;
}
