import type { Filters } from "../analysis/filter/filter-options.ts";
import { applyFilters } from "../analysis/filter/filters.ts";
import { asksForResult } from "../analysis/filter/matching-calls.ts";
import { SyscallResults } from "../analysis/filter/syscall-results.ts";
import type { CallSink } from "../model/call-sink.ts";
import { DEFAULT_MAX_HELD } from "../model/limits.ts";
import type { QuietInput } from "../model/quiet-input.ts";
import type { RecordSink } from "../model/record-batch.ts";
import type { Trace } from "../model/trace.ts";
import { type NestingOptions, nestRecords, type TaskOrder } from "../stack/nesting.ts";

export type CallOptions = NestingOptions &
  Filters & {
    /** System calls' exit events are to give results, although no filter asks for them. */
    readonly needsResults?: boolean | undefined;
    readonly breakdown?: boolean | undefined;
  };

interface Wiring {
  readonly order?: TaskOrder;
  /** The sink looks at no argument and no return value. */
  readonly isOnlyTimed?: boolean;
  /** A stage that sees all calls, before the filters. */
  readonly tap?: ((next: CallSink) => CallSink) | undefined;
}

export const needsResults = (options: CallOptions): boolean =>
  options.needsResults || options.errors !== undefined || asksForResult(options.when);

/** What these filters go by, which decides how long a quiet pipe is waited for. */
export function filtersOf(filters: Filters): QuietInput["filters"] {
  const { pid, comm, notrace, hide, caller, cpu, depth, minTimeNs, range, errors, slowest, noIrqs } = filters;
  if (pid?.length || comm?.length) return "tasks";
  const hasList = [filters.function, notrace, hide, caller, cpu].some((list) => list?.length);
  return hasList ||
    noIrqs ||
    filters.typical ||
    (depth ?? minTimeNs ?? range ?? errors ?? slowest ?? filters.when ?? filters.count) !== undefined
    ? "calls"
    : "none";
}

/** The stages that every command on calls shares: records are nested, and the calls filtered. */
export function callPipeline(
  trace: Trace,
  options: CallOptions,
  sink: CallSink,
  { order = "any", tap, isOnlyTimed }: Wiring = {},
): RecordSink {
  let filtered = applyFilters(trace, options, sink);
  if (needsResults(options)) filtered = new SyscallResults(filtered);
  if (isOnlyTimed && !needsResults(options) && options.when === undefined) trace.needsValues = false;
  const filters = filtersOf(options);
  if (filters === "tasks") trace.awaitedNames = options.maxHeld ?? DEFAULT_MAX_HELD;
  const isOnlyDrawn = order !== "any" && filters === "none";
  const costUse = options.breakdown ? "with each call" : order === "any" ? "at the end" : "never";
  return nestRecords(trace, { ...options, isOnlyDrawn, costUse }, order, tap?.(filtered) ?? filtered);
}
