/// <reference types="node" preserve="true" />
import type { Filters } from "./analysis/filter/filter-options.ts";
import { CallConsumer } from "./model/call-sink.ts";
import { type Account, accountOf } from "./model/diagnostics.ts";
import type { RecordSink } from "./model/record.ts";
import { Trace } from "./model/trace.ts";
import { ByteBuffer } from "./output/byte-buffer.ts";
import { type CallInfo, callInfo } from "./output/export/call-info.ts";
import { callPipeline } from "./run/call-pipeline.ts";
import { createGraph, type GraphOptions } from "./run/graph-pipeline.ts";
import { type InputOptions, readInputs } from "./run/read-inputs.ts";
import type { NestingOptions } from "./stack/nesting.ts";

export { TraceError, UsageError } from "./base/errors.ts";
export type { Account, CallInfo, Filters, GraphOptions };

/** A path, or a stream of bytes or text such as `process.stdin`. */
export type Source = string | AsyncIterable<Uint8Array | string>;

export interface ReadOptions extends InputOptions, Omit<NestingOptions, "keepOrder">, Filters {
  /** Called once at the end, with what became of the input's lines and what was unclean. */
  readonly onAccount?: ((account: Account) => void) | undefined;
}

async function* read(
  sources: Source | readonly Source[],
  trace: Trace,
  sink: RecordSink,
  options: ReadOptions,
  flushWhenQuiet: boolean,
): AsyncGenerator<unknown, void> {
  yield* readInputs([sources].flat(), trace, sink, { ...options, flushWhenQuiet });
  options.onAccount?.(accountOf(trace.diagnostics));
}

/** Reads a trace in any format, and yields each call when it ends: children before their parents. */
export async function* readCalls(
  sources: Source | readonly Source[],
  options: ReadOptions = {},
): AsyncGenerator<CallInfo, void> {
  const trace = new Trace();
  const ended: CallInfo[] = [];
  const sink = new CallConsumer();
  sink.leave = (call) => void ended.push(callInfo(call, trace.clock));
  for await (const _ of read(sources, trace, callPipeline(trace, options, sink), options, false))
    yield* ended.splice(0);
}

/** Reads a trace in any format, and yields its graph in pieces of whole lines. */
export async function* renderGraph(
  sources: Source | readonly Source[],
  options: ReadOptions & GraphOptions = {},
): AsyncGenerator<string, void> {
  const trace = new Trace();
  const out = new ByteBuffer();
  const { sink, sections } = createGraph(trace, options, out);
  const records = callPipeline(trace, { ...options, keepOrder: options.order === "time" }, sink);
  try {
    for await (const _ of read(sources, trace, records, options, true)) {
      if (out.length > 0) yield out.contents().toString();
      out.length = 0;
    }
    for (const bytes of sections.rest()) yield Buffer.from(bytes).toString();
  } finally {
    sections.close();
  }
}
