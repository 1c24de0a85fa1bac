import type { HANDOFFS } from "../../kernel/handoffs.ts";

export interface TaskTime {
  readonly pid: number | null;
  readonly comm: string | null;
  ns: number;
}

/** One step from a wait towards its root cause. docs/why.md describes the fields. */
export interface Link {
  readonly kind: keyof typeof HANDOFFS | "quota" | "task" | "cpu" | "running" | "unknown";
  readonly ns: number | null;
  readonly pid: number | null;
  readonly comm: string | null;
  readonly path: readonly string[];
  readonly what: string | null;
  readonly behind: readonly TaskTime[];
  /** The part of `ns` that a work item or a disk request waited before it began. */
  readonly queuedNs: number | null;
  readonly inferred: boolean;
}

export const link = (kind: Link["kind"], ns: number | null, facts: Partial<Link> = {}): Link => ({
  kind,
  ns,
  pid: null,
  comm: null,
  path: [],
  what: null,
  behind: [],
  queuedNs: null,
  inferred: false,
  ...facts,
});

/** A link, and the stretch of another task's time that explains it further. */
export interface Handoff {
  readonly link: Link;
  readonly next?: { readonly pid: number; readonly fromNs: number; readonly toNs: number };
}

/** Adds up the times of each task, the longest first. */
export function byTask(times: readonly TaskTime[]): TaskTime[] {
  const sums = new Map<number | null, TaskTime>();
  for (const { pid, comm, ns } of times) sums.set(pid, { pid, comm, ns: ns + (sums.get(pid)?.ns ?? 0) });
  return [...sums.values()].sort((a, b) => b.ns - a.ns);
}
