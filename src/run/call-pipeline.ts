import { applyFilters, filterStages, filtersGoBy, filtersRead } from "../analysis/filter/apply-filters.ts";
import type { Filters } from "../analysis/filter/filters.ts";
import { SyscallResults } from "../analysis/filter/syscall-results.ts";
import { StackCalls } from "../analysis/tree/stack-calls.ts";
import { Pager } from "../base/pager.ts";
import type { CallSink } from "../model/call-sink.ts";
import { NoteTap } from "../model/call-sink.ts";
import type { Trace } from "../model/trace.ts";
import { type NestingOptions, nestRecords, type TaskOrder } from "../stack/nesting.ts";
import type { Pipeline } from "./read-inputs.ts";

export type CallOptions = NestingOptions &
  Filters & {
    /** System calls' exit events are to give results, although no filter asks for them. */
    readonly needsResults?: boolean | undefined;
    readonly breakdown?: boolean | undefined;
    /** In place of one with the usual room in memory. */
    readonly pager?: Pager | undefined;
  };

interface Wiring {
  readonly order?: TaskOrder;
  /** The sink looks at no argument and no return value. */
  readonly isOnlyTimed?: boolean;
  /** The sink reads net times, for which the start of each recording is read ahead. */
  readonly needsCost?: boolean | undefined;
  /** A stage that sees all calls, before the filters. */
  readonly tap?: ((next: CallSink) => CallSink) | undefined;
}

export const needsResults = (options: CallOptions): boolean =>
  options.needsResults || filtersRead(options).includes("results");

/** The stages that every command on calls shares: records are nested, and the calls filtered. */
export function callPipeline(
  trace: Trace,
  options: CallOptions,
  sink: CallSink,
  { order = "any", tap, isOnlyTimed, needsCost = false }: Wiring = {},
): Pipeline {
  const { maxHeld = Number.POSITIVE_INFINITY, pager = new Pager() } = options;
  const enough = new AbortController();
  let filtered = applyFilters(options, { trace, maxHeld, pager, enough }, sink);
  if (needsResults(options)) filtered = new SyscallResults(filtered);
  if (sink instanceof StackCalls) {
    const ofStacks = filterStages(options, { trace, maxHeld, pager, enough: new AbortController() }, sink.frames);
    filtered = new NoteTap((note) => sink.send(note, ofStacks), filtered);
  }
  const goBy = filtersGoBy(options);
  const isOnlyDrawn = order !== "any" && goBy === "none" && !needsCost;
  const nesting = { ...options, isOnlyDrawn, needsCost: needsCost || options.breakdown === true, pager };
  return {
    records: nestRecords(trace, nesting, order, tap?.(filtered) ?? filtered),
    isOnlyTimed: isOnlyTimed && !options.needsResults && filtersRead(options).length === 0,
    awaitedNames: goBy === "tasks" ? maxHeld : undefined,
    enough: enough.signal,
    pager,
  };
}
