import type { TaskState } from "../events/stretches.ts";

type PartKind =
  | "task"
  | "work"
  | "disk"
  | "lock"
  | "rcu"
  | "timeout"
  | "quota"
  | "network"
  | "signal"
  | "cpu"
  | "running"
  | "interrupts"
  | "unknown"
  | "other";

/** What stretches of time must have in common to be summed as one part. */
export interface Facts {
  readonly kind: PartKind;
  /** The state of the task whose time it is. Null for the whole span, and for a sum of several states. */
  readonly state: TaskState | null;
  /** The task that was waited for, that had the CPU, or that ran. */
  readonly pid: number | null;
  readonly comm: string | null;
  readonly path: readonly string[];
  readonly what: string | null;
  /** What the stretch ended with, where that is all that is known of it. */
  readonly until: string | null;
  readonly inferred: boolean;
}

/** A share of an account. docs/why.md describes the fields. */
export interface Part extends Facts {
  readonly ns: number;
  readonly count: number;
  /** For calls in the graph: how many a typical call makes there. */
  readonly typicalCount: number | null;
  /** The time that a work item or a disk request waited before it began. */
  readonly queuedNs: number | null;
  /** Its time is the share of this many ticks, and so an estimate. */
  readonly samples: number | null;
  /** The longest first. They add up to `ns`, or there are none. */
  readonly parts: readonly Part[];
}

export type SomeFacts = Pick<Facts, "kind"> & Partial<Facts>;

/** Values of `until`, and of `what`, that the words of an answer turn on. */
export const FORK = "it was forked";
export const START_OF_TRACE = "the start of the trace";
export const END_OF_TRACE = "the end of the trace";
export const LOST_EVENTS = "lost events";
export const USER_MODE = "user mode";
export const INTERRUPTS_OFF = "interrupts off";
export const MANY_CALLS = "many calls";
export const WAKING_STACK = "a stack at sched_waking";
export const TIMESTAMPS = "funcgraph-abstime";

export const NO_PATH: readonly string[] = [];

/** A part has at most this many parts of its own. The shortest are summed as `other`. */
const MAX_PARTS = 12;

export const part = (ns: number, given: SomeFacts & Partial<Part>): Part => ({
  count: 1,
  state: null,
  pid: null,
  comm: null,
  path: NO_PATH,
  what: null,
  until: null,
  inferred: false,
  typicalCount: null,
  queuedNs: null,
  samples: null,
  ...given,
  ns,
  parts: addingUpTo(ns, given.parts ?? []),
});

export const sumOf = (parts: readonly { readonly ns: number }[]): number => parts.reduce((sum, { ns }) => sum + ns, 0);

/** Sorts the parts, and sums as `other` the shortest ones and whatever time they leave. */
function addingUpTo(ns: number, parts: readonly Part[]): Part[] {
  const named = parts.filter((one) => one.ns > 0 && one.kind !== "other").sort((a, b) => b.ns - a.ns);
  const kept = named.slice(0, MAX_PARTS);
  const restNs = ns - sumOf(kept);
  if (kept.length === 0 || restNs <= 0) return kept;
  const count = named.slice(MAX_PARTS).reduce((sum, one) => sum + one.count, 0) || 1;
  return [...kept, part(restNs, { kind: "other", count })].sort((a, b) => b.ns - a.ns);
}

/** The longest of its parts that says something. */
export const heaviestIn = ({ parts }: Part): Part | undefined => parts.find(({ kind }) => kind !== "other");

export function* allParts(whole: Part): Generator<Part> {
  yield whole;
  for (const inner of whole.parts) yield* allParts(inner);
}
