import type { Filters } from "../analysis/filter/filter-options.ts";
import { applyFilters } from "../analysis/filter/filters.ts";
import type { CallSink } from "../model/call-sink.ts";
import type { RecordSink } from "../model/record-batch.ts";
import type { Trace } from "../model/trace.ts";
import { type NestingOptions, nestRecords, type TaskOrder } from "../stack/nesting.ts";

export type CallOptions = NestingOptions & Filters;

/** The stages that every command on calls shares: records are nested, and the calls filtered. */
export function callPipeline(trace: Trace, options: CallOptions, sink: CallSink, order: TaskOrder = "any"): RecordSink {
  return nestRecords(trace, options, order, applyFilters(trace, options, sink));
}
