import type { Filters } from "../analysis/filter/filter-options.ts";
import { applyFilters } from "../analysis/filter/filters.ts";
import { asksForResult } from "../analysis/filter/matching-calls.ts";
import { SyscallResults } from "../analysis/filter/syscall-results.ts";
import type { CallSink } from "../model/call-sink.ts";
import type { RecordSink } from "../model/record-batch.ts";
import type { Trace } from "../model/trace.ts";
import { type NestingOptions, nestRecords, type TaskOrder } from "../stack/nesting.ts";

export type CallOptions = NestingOptions &
  Filters & {
    /** System calls' exit events are to give results, although no filter asks for them. */
    readonly needsResults?: boolean | undefined;
  };

export interface Wiring {
  readonly order?: TaskOrder;
  /** A stage that sees all calls, before the filters. */
  readonly tap?: ((next: CallSink) => CallSink) | undefined;
}

/** The stages that every command on calls shares: records are nested, and the calls filtered. */
export function callPipeline(
  trace: Trace,
  options: CallOptions,
  sink: CallSink,
  { order = "any", tap }: Wiring = {},
): RecordSink {
  let filtered = applyFilters(trace, options, sink);
  if (options.needsResults || options.errors !== undefined || asksForResult(options.when))
    filtered = new SyscallResults(filtered);
  return nestRecords(trace, options, order, tap?.(filtered) ?? filtered);
}
