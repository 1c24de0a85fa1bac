import { Brief } from "../analysis/brief.ts";
import { Excerpt } from "../analysis/excerpt.ts";
import type { Filters } from "../analysis/filters.ts";
import { Fold } from "../analysis/fold.ts";
import { groupOf, WithArgument } from "../analysis/with-argument.ts";
import type { CallSink } from "../model/call.ts";
import type { Unit } from "../model/duration.ts";
import { UsageError } from "../model/limits.ts";
import type { Trace } from "../model/trace.ts";
import { BlockStyle } from "./block-style.ts";
import type { ByteBuffer } from "./byte-buffer.ts";
import { GraphWriter } from "./graph-writer.ts";
import { KernelStyle } from "./kernel-style.ts";
import { type Pages, pagePerHeading, pagePerTask, singlePage } from "./pages.ts";
import type { Column, Palette, StyleOptions } from "./style.ts";
import { TimeOrder } from "./time-order.ts";

/** How a graph is drawn. docs/graph.md describes each. */
export interface GraphOptions {
  readonly style?: "angles" | "braces" | "kernel" | undefined;
  readonly unit?: Unit | undefined;
  readonly columns?: readonly Column[] | undefined;
  readonly order?: "runs" | "time" | "task" | undefined;
  readonly groupBy?: string | undefined;
  readonly breakdown?: boolean | undefined;
  readonly fold?: boolean | undefined;
  readonly brief?: boolean | undefined;
  readonly width?: number | undefined;
  readonly maxLines?: number | undefined;
  readonly palette?: Palette | undefined;
}

const BREAKDOWN_NS = 100_000;

export interface Graph {
  readonly sink: CallSink;
  readonly pages: Pages;
}

/** Makes the sink that draws calls into `out`. Once it has finished, `pages.rest()` has what comes after that. */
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
    groupBy === undefined ? null : pagePerHeading((subject) => groupOf(subject, groupBy) ?? "between the calls");
  const pages = byObject ?? (order === "task" ? pagePerTask() : singlePage(out));

  // An excerpt counts its lines, and a task's whole flow is to be one piece, so neither has room for CPU changes.
  const followsCpu = maxLines === undefined && (order !== "task" || options.style === "kernel");
  let sink: CallSink = new GraphWriter(style, pages, { holdsRuns: order !== "time", followsCpu });
  if (order === "time") sink = new TimeOrder(sink);
  if (maxLines !== undefined) {
    sink = new Excerpt({ maxLines: maxLines - style.headerLines, separatorLines: style.separatorLines, unit }, sink);
  }
  if (options.fold || options.brief) sink = new Fold(options.fold === true && groupBy === undefined, unit, sink);
  if (options.brief) sink = new Brief(!options.function?.length, unit, sink);
  if (groupBy !== undefined) sink = new WithArgument(trace, groupBy, sink);
  return { sink, pages };
}
