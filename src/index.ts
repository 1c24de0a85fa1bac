/// <reference types="node" preserve="true" />
import { type Filters, filtersOf } from "./analysis/filter/filter-options.ts";
import { TraceError } from "./base/errors.ts";
import type { Input } from "./input/byte-source.ts";
import { CallConsumer } from "./model/call-sink.ts";
import { type Account, accountOf } from "./model/diagnostics.ts";
import type { QuietInput } from "./model/quiet-input.ts";
import type { RecordSink } from "./model/record-batch.ts";
import { Trace } from "./model/trace.ts";
import { ByteBuffer } from "./output/byte-buffer.ts";
import { type CallInfo, callInfo } from "./output/export/call-info.ts";
import { callPipeline } from "./run/call-pipeline.ts";
import { checkOptions } from "./run/check-options.ts";
import { type GraphOptions, graphPipeline } from "./run/graph-pipeline.ts";
import { type InputOptions, readInputs } from "./run/read-inputs.ts";
import { holdSources, type Source } from "./run/sources.ts";
import type { NestingOptions } from "./stack/nesting.ts";

export { TraceError, UsageError } from "./base/errors.ts";
export type { Account, CallInfo, Filters, GraphOptions, Source };

export interface ReadOptions extends InputOptions, NestingOptions, Filters {
  /** Called once at the end, also before an error, with what became of the input's lines and what was unclean. */
  readonly onAccount?: ((account: Account) => void) | undefined;
}

async function* read(
  inputs: readonly Input[],
  trace: Trace,
  sink: RecordSink,
  options: ReadOptions,
  liveFilters?: QuietInput["filters"],
): AsyncGenerator<unknown, void> {
  try {
    yield* readInputs(inputs, trace, sink, { ...options, liveFilters });
  } finally {
    options.onAccount?.(accountOf(trace.diagnostics));
  }
}

/** Reads a trace in any format, and yields each call when it ends: children before their parents. */
export function readCalls(
  sources: Source | readonly Source[],
  options: ReadOptions = {},
): AsyncGenerator<CallInfo, void> {
  const inputs = holdSources(sources);
  return (async function* () {
    checkOptions(options);
    const trace = new Trace();
    const ended: CallInfo[] = [];
    const sink = new CallConsumer();
    sink.leave = (call) => void ended.push(callInfo(call, trace));
    for await (const _ of read(inputs(), trace, callPipeline(trace, options, sink), options)) yield* ended.splice(0);
  })();
}

/** Reads a trace in any format, and yields its graph in pieces of whole lines. */
export function renderGraph(
  sources: Source | readonly Source[],
  options: ReadOptions & GraphOptions = {},
): AsyncGenerator<string, void> {
  const inputs = holdSources(sources);
  return (async function* () {
    checkOptions(options);
    const trace = new Trace();
    const out = new ByteBuffer();
    const { records, sections } = graphPipeline(trace, options, out);
    function* rest(): Generator<string> {
      for (const bytes of sections.rest()) yield Buffer.from(bytes).toString();
    }
    try {
      for await (const _ of read(inputs(), trace, records, options, filtersOf(options))) {
        if (out.length > 0) yield out.contents().toString();
        out.length = 0;
      }
      yield* rest();
    } catch (error) {
      if (error instanceof TraceError) yield* rest();
      throw error;
    } finally {
      sections.close();
    }
  })();
}
