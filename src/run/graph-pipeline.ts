import type { Filters } from "../analysis/filter/filter-options.ts";
import { groupOf, WithArgument } from "../analysis/filter/with-argument.ts";
import { Schedule } from "../analysis/schedule/schedule.ts";
import { Wakers } from "../analysis/schedule/wakers.ts";
import { Brief } from "../analysis/shorten/brief.ts";
import { Excerpt } from "../analysis/shorten/excerpt.ts";
import { Fold } from "../analysis/shorten/fold.ts";
import type { Unit } from "../base/duration.ts";
import { UsageError } from "../base/errors.ts";
import { type CallSink, NoteTap } from "../model/call-sink.ts";
import { DEFAULT_MAX_HELD } from "../model/limits.ts";
import type { RecordSink } from "../model/record-batch.ts";
import type { Trace } from "../model/trace.ts";
import type { ByteBuffer } from "../output/byte-buffer.ts";
import { BlockStyle } from "../output/graph/block-style.ts";
import { GraphWriter } from "../output/graph/graph-writer.ts";
import { KernelStyle } from "../output/graph/kernel-style.ts";
import { type Sections, sectionPerHeading, sectionPerTask, singleSection } from "../output/graph/sections.ts";
import type { Column, Palette, StyleOptions } from "../output/graph/style.ts";
import { TimeOrder } from "../output/graph/time-order.ts";
import { type CallOptions, callPipeline } from "./call-pipeline.ts";

/** How a graph is drawn. docs/graph.md describes each. */
export interface GraphOptions {
  readonly style?: "angles" | "braces" | "kernel" | undefined;
  readonly unit?: Unit | undefined;
  readonly columns?: readonly Column[] | undefined;
  readonly order?: "runs" | "time" | "task" | undefined;
  readonly groupBy?: string | undefined;
  readonly breakdown?: boolean | undefined;
  readonly wakers?: boolean | undefined;
  readonly fold?: boolean | undefined;
  readonly brief?: boolean | undefined;
  readonly width?: number | undefined;
  readonly maxLines?: number | undefined;
  readonly palette?: Palette | undefined;
}

const BREAKDOWN_NS = 100_000;

export interface Graph {
  readonly sink: CallSink;
  readonly sections: Sections;
}

/** Makes the sink that draws calls into `out`. Once it has finished, `sections.rest()` has what comes after that. */
export function createGraph(trace: Trace, options: GraphOptions & Filters, out: ByteBuffer): Graph {
  const { order = "runs", unit = "us", groupBy, maxLines } = options;
  if (groupBy !== undefined && maxLines !== undefined) throw new UsageError("--group-by does not go with --max-lines");
  const styleOptions: StyleOptions = {
    unit,
    columns: options.columns ?? [],
    palette: options.palette ?? null,
    breakdownNs: options.breakdown ? Math.min(BREAKDOWN_NS, options.minTimeNs ?? BREAKDOWN_NS) : null,
    width: options.width ?? null,
  };
  const style =
    options.style === "kernel"
      ? new KernelStyle(trace, styleOptions)
      : new BlockStyle(trace, styleOptions, options.style === "braces");
  const byObject =
    groupBy === undefined ? null : sectionPerHeading((subject) => groupOf(subject, groupBy) ?? "between the calls");
  const sections = byObject ?? (order === "task" ? sectionPerTask() : singleSection(out));

  // An excerpt counts its lines, and a task's whole flow is to be one piece, so neither has room for CPU changes.
  const followsCpu = maxLines === undefined && (order !== "task" || options.style === "kernel");
  let sink: CallSink = new GraphWriter(style, sections, { holdsRuns: order !== "time", followsCpu });
  if (order === "time") sink = new TimeOrder(sink);
  if (maxLines !== undefined) {
    sink = new Excerpt({ maxLines: maxLines - style.headerLines, separatorLines: style.separatorLines }, sink);
  }
  if (options.fold || options.brief) sink = new Fold(options.fold === true && groupBy === undefined, sink);
  if (options.brief) sink = new Brief(!options.function?.length, sink);
  if (groupBy !== undefined) sink = new WithArgument(trace, groupBy, sink);
  return { sink, sections };
}

/** All the stages from records to the graph. */
export function graphPipeline(
  trace: Trace,
  options: GraphOptions & CallOptions,
  out: ByteBuffer,
): { records: RecordSink; sections: Sections } {
  const { sink, sections } = createGraph(trace, options, out);
  if (!options.wakers)
    return {
      records: callPipeline(trace, options, sink, { order: options.order === "time" ? "input" : "runs" }),
      sections,
    };
  const schedule = new Schedule(trace, 2 * (options.maxHeld ?? DEFAULT_MAX_HELD));
  const tap = (next: CallSink): CallSink => new NoteTap((note) => schedule.add(note), next);
  // A wakeup must have come through by the time its sleeper returns.
  return {
    records: callPipeline(trace, options, new Wakers(schedule, trace.diagnostics, sink), { order: "input", tap }),
    sections,
  };
}
