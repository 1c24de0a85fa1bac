import type { Pause } from "../../model/pause.ts";

/** A timestamp as the trace prints it, in seconds, or nanoseconds since the trace's first. */
export type Instant = { readonly timestamp: string } | { readonly elapsedNs: number };

/** The filters of every command that works on calls. docs/filters.md describes them. */
export interface Filters {
  readonly function?: readonly string[] | undefined;
  readonly notrace?: readonly string[] | undefined;
  readonly hide?: readonly string[] | undefined;
  readonly caller?: readonly string[] | undefined;
  readonly depth?: number | undefined;
  readonly minTimeNs?: number | undefined;
  readonly range?: { readonly from?: Instant | undefined; readonly to?: Instant | undefined } | undefined;
  readonly pid?: readonly number[] | undefined;
  readonly comm?: readonly string[] | undefined;
  readonly cpu?: readonly number[] | undefined;
  readonly noIrqs?: boolean | undefined;
  /** Names such as `EEXIST`, or none for any error. */
  readonly errors?: readonly string[] | undefined;
  readonly slowest?: number | undefined;
}

/** What these filters go by, which decides how long a quiet pipe is waited for. */
export function filtersOf(filters: Filters): Pause["filters"] {
  const { pid, comm, notrace, hide, caller, cpu, depth, minTimeNs, range, errors, slowest, noIrqs } = filters;
  if (pid?.length || comm?.length) return "tasks";
  const hasList = [filters.function, notrace, hide, caller, cpu].some((list) => list?.length);
  return hasList || noIrqs || (depth ?? minTimeNs ?? range ?? errors ?? slowest) !== undefined ? "calls" : "none";
}
