import type { Filters } from "../analysis/filter/filters.ts";
import { SystemEventFilter } from "../analysis/filter/system-event-filter.ts";
import { groupOf, WithArgument } from "../analysis/filter/with-argument.ts";
import { Brief } from "../analysis/shorten/brief.ts";
import { type DrawTrees, Excerpt } from "../analysis/shorten/excerpt.ts";
import { Fold } from "../analysis/shorten/fold.ts";
import { withHiddenInterrupts, withoutArguments, withoutPointers } from "../analysis/shorten/shown-calls.ts";
import { replay, subjectOf } from "../analysis/tree/call-node.ts";
import type { Call } from "../model/call.ts";
import { CallMapper, type CallSink } from "../model/call-sink.ts";
import type { Trace } from "../model/trace.ts";
import { ByteBuffer } from "../output/byte-buffer.ts";
import { BlockStyle } from "../output/graph/block-style.ts";
import { GraphWriter } from "../output/graph/graph-writer.ts";
import { KernelStyle } from "../output/graph/kernel-style.ts";
import { type Sections, sectionPerHeading, sectionPerTask, singleSection } from "../output/graph/sections.ts";
import type { Style, StyleOptions } from "../output/graph/style.ts";
import { TimeOrder } from "../output/graph/time-order.ts";
import { WrapperChains } from "../output/graph/wrapper-chains.ts";
import type { GraphOptions } from "./options.ts";
import type { InputOptions } from "./read-inputs.ts";

const BREAKDOWN_NS = 100_000;
export const MAIL_WIDTH = 72;
/** A mail's trees are held whole, so they need a limit. No list takes a mail that is longer. */
const MAIL_LINES = 10_000;

export interface Graph {
  readonly sink: CallSink;
  readonly sections: Sections;
}

export type DrawOptions = GraphOptions & Filters & Pick<InputOptions, "source">;

function styleOptionsOf(options: DrawOptions): StyleOptions {
  const { mail } = options;
  return {
    unit: options.unit ?? "us",
    columns: options.columns ?? [],
    palette: mail ? null : (options.palette ?? null),
    breakdownNs: options.breakdown ? Math.min(BREAKDOWN_NS, options.minTimeNs ?? BREAKDOWN_NS) : null,
    width: options.width ?? (mail ? MAIL_WIDTH : null),
    use: mail ? "mail" : options.maxLines === undefined ? "graph" : "excerpt",
    hasSeparators: true,
    hasSources: Boolean(options.source),
  };
}

const createStyle = (trace: Trace, { style, mail }: GraphOptions, look: StyleOptions): Style =>
  style === "kernel" ? new KernelStyle(trace, look) : new BlockStyle(trace, look, style === "braces" || mail === true);

function streamedGraph(trace: Trace, options: DrawOptions, out: ByteBuffer): Graph {
  const { order = "runs", groupBy } = options;
  const byObject =
    groupBy === undefined ? null : sectionPerHeading((subject) => groupOf(subject, groupBy) ?? "between the calls");
  const sections = byObject ?? (order === "task" ? sectionPerTask() : singleSection(out));
  // A task's whole flow is to be one piece, so it has no room for CPU changes.
  const followsCpu = order !== "task" || options.style === "kernel";
  const style = createStyle(trace, options, styleOptionsOf(options));
  const writer = new GraphWriter(style, sections, { holdsRuns: order !== "time", followsCpu });
  return { sink: order === "time" ? new TimeOrder(writer) : writer, sections };
}

export function excerptGraph(trace: Trace, options: DrawOptions, out: ByteBuffer): Graph {
  const draw: DrawTrees = (trees, hasSeparators) => {
    const roots =
      options.order === "task" ? trees.toSorted((a, b) => subjectOf(a).task.index - subjectOf(b).task.index) : trees;
    const look = { ...styleOptionsOf(options), hasSeparators };
    const [style, text] = [createStyle(trace, options, look), new ByteBuffer()];
    // Columns would be true of only the first call in a chain.
    if (options.mail && style instanceof BlockStyle && look.columns.length === 0) {
      new WrapperChains(style, look.width ?? MAIL_WIDTH, text).drawAll(roots);
    } else {
      const writer = new GraphWriter(style, singleSection(text), { holdsRuns: true, followsCpu: false });
      for (const root of roots) replay(root, writer);
      writer.finish();
    }
    return text.toString();
  };
  const shown = options.mail && !options.args ? withoutPointers : (call: Call): Call => call;
  const sink = new Excerpt(options.maxLines ?? MAIL_LINES, shown, draw, (text) => out.text(text));
  return { sink, sections: singleSection(out) };
}

/** Makes the sink that draws calls into `out`. Once it has finished, `sections.rest()` has what comes after that. */
export function createGraph(trace: Trace, options: DrawOptions, out: ByteBuffer): Graph {
  const { groupBy } = options;
  const graph = (options.mail || options.maxLines !== undefined ? excerptGraph : streamedGraph)(trace, options, out);
  let { sink } = graph;
  if (options.noArgs) sink = new CallMapper(withoutArguments, sink);
  if (options.fold || options.brief) sink = new Fold(options.fold === true && groupBy === undefined, sink);
  if (options.brief) sink = new Brief(!options.function?.length, sink);
  const isShortened = options.brief || options.mail || options.maxLines !== undefined;
  if (options.noIrqs && isShortened) sink = new CallMapper(withHiddenInterrupts, sink);
  if (groupBy !== undefined) sink = new WithArgument(trace, groupBy, sink);
  if (!options.events) sink = new SystemEventFilter(trace, sink);
  return { ...graph, sink };
}
