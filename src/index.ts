/// <reference types="node" preserve="true" />

import type { Filters } from "./analysis/filter/filters.ts";
import { TraceError } from "./base/errors.ts";
import { checkOptions } from "./base/option.ts";
import { PagedList, Pager } from "./base/pager.ts";
import type { Input } from "./input/byte-source.ts";
import type { Call } from "./model/call.ts";
import type { QuietInput } from "./model/record-sink.ts";
import { Trace } from "./model/trace.ts";
import { CALL_INFOS, type CallInfo, NumberedCalls, numberedInfo } from "./output/export/call-info.ts";
import { type Account, accountOf } from "./output/input-account.ts";
import { PendingOutput } from "./output/pending-output.ts";
import type { Table } from "./output/table/table.ts";
import { callPipeline } from "./run/call-pipeline.ts";
import { graphPipeline, liveFiltersOf } from "./run/graph-pipeline.ts";
import { type GraphOptions, READ_OPTIONS, type ReadOptions, SHOW_OPTIONS } from "./run/options.ts";
import type { Pipeline } from "./run/read-inputs.ts";
import { readInputs } from "./run/read-inputs.ts";
import { holdSources, type Source, type Sources } from "./run/sources.ts";

export { LimitError, TraceError, UsageError } from "./base/errors.ts";
export * from "./run/queries/all.ts";
export type { Account, CallInfo, Filters, GraphOptions, ReadOptions, Source, Table };

async function* read(
  inputs: readonly Input[],
  trace: Trace,
  pipeline: Pipeline,
  options: ReadOptions,
  liveFilters?: QuietInput["filters"],
): AsyncGenerator<unknown, void> {
  try {
    yield* readInputs(inputs, trace, pipeline, { ...options, liveFilters });
  } finally {
    options.onAccount?.(accountOf(trace.diagnostics));
  }
}

/** Reads a trace in any format, and yields each call when it ends: children before their parents. */
export function readCalls(sources: Sources, given: ReadOptions = {}): AsyncGenerator<CallInfo, void> {
  const inputs = holdSources(sources);
  return (async function* () {
    const options = checkOptions(READ_OPTIONS, given);
    const trace = new Trace();
    // One late return can end millions of calls at once.
    const pager = new Pager();
    const ended = new PagedList(pager, CALL_INFOS);
    const sink = new (class extends NumberedCalls {
      protected take(call: Call, id: number, parentId: number | null): void {
        ended.push(numberedInfo(call, trace, id, parentId));
      }
    })();
    try {
      const pipeline = { ...callPipeline(trace, options, sink), needsShortReads: true };
      for await (const _ of read(inputs(), trace, pipeline, options)) {
        for (let index = 0; index < ended.length; index++) yield ended.get(index);
        ended.truncate(0);
      }
    } finally {
      pager.close();
    }
  })();
}

/** Reads a trace in any format, and yields its graph in pieces of whole lines. */
export function renderGraph(sources: Sources, given: ReadOptions & GraphOptions = {}): AsyncGenerator<string, void> {
  const inputs = holdSources(sources);
  return (async function* () {
    const options = checkOptions(SHOW_OPTIONS, given);
    const trace = new Trace();
    const out = new PendingOutput();
    const pipeline = graphPipeline(trace, options, out);
    const { sections } = pipeline;
    function* rest(): Generator<string> {
      for (const bytes of sections.rest()) yield Buffer.from(bytes).toString();
    }
    try {
      for await (const _ of read(inputs(), trace, pipeline, options, liveFiltersOf(options))) {
        for (const piece of out.take()) yield piece.toString();
      }
      yield* rest();
    } catch (error) {
      if (error instanceof TraceError) yield* rest();
      throw error;
    } finally {
      sections.close();
      out.close();
    }
  })();
}
