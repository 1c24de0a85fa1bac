import { WaitEvidenceByRecording } from "../analysis/events/wait-evidence.ts";
import { Wakers } from "../analysis/events/wakers.ts";
import { filtersGoBy } from "../analysis/filter/apply-filters.ts";
import { OutlineTree } from "../analysis/outline/outline-tree.ts";
import { stepsOf } from "../analysis/outline/steps.ts";
import { UsageError } from "../base/errors.ts";
import { type CallSink, NoteTap } from "../model/call-sink.ts";
import { DEFAULT_MAX_HELD } from "../model/limits.ts";
import type { QuietInput } from "../model/record-sink.ts";
import type { Trace } from "../model/trace.ts";
import type { ByteBuffer } from "../output/byte-buffer.ts";
import { outlineText } from "../output/graph/outline-text.ts";
import { singleSection } from "../output/graph/sections.ts";
import { type CallOptions, callPipeline } from "./call-pipeline.ts";
import type { DrawOptions, Graph } from "./create-graph.ts";
import { createGraph, MAIL_WIDTH } from "./create-graph.ts";
import type { Pipeline } from "./read-inputs.ts";

/** What a live graph's filters go by. Undefined for one that is printed only at the end, and ignores pauses. */
export function liveFiltersOf(options: DrawOptions): QuietInput["filters"] | undefined {
  const { order, groupBy, mail, maxLines } = options;
  return order === "task" || mail || options.outline || (groupBy ?? maxLines) !== undefined
    ? undefined
    : filtersGoBy(options);
}

/** Merges all calls into one tree, and writes its outline at the end. */
class OutlineWriter extends OutlineTree {
  constructor(
    private readonly trace: Trace,
    private readonly options: DrawOptions,
    private readonly out: ByteBuffer,
  ) {
    super();
  }

  override finish(): void {
    const { maxLines, mail, palette = null, width = mail ? MAIL_WIDTH : undefined } = this.options;
    const text = outlineText(
      stepsOf(this, this.options.function !== undefined),
      this.trace.sources,
      mail ? null : palette,
      maxLines,
      width,
    );
    if (text === "") this.trace.diagnostics.notice("noOutline");
    this.out.text(text);
  }
}

type GraphPipeline = Pipeline & Pick<Graph, "sections">;

/** All the stages from records to the graph. */
export function graphPipeline(trace: Trace, options: DrawOptions & CallOptions, out: ByteBuffer): GraphPipeline {
  if (options.outline) {
    const pipeline = callPipeline(trace, options, new OutlineWriter(trace, options, out));
    return { ...pipeline, sections: singleSection(out) };
  }
  const needsFlags = options.columns?.includes("flags");
  if (needsFlags && options.style === "kernel") throw new UsageError("--columns flags does not go with --style kernel");
  const { sink, sections } = createGraph(trace, options, out);
  if (!options.wakers) {
    const order = options.order === "time" ? "input" : "runs";
    return { ...callPipeline(trace, options, sink, { order }), needsFlags, sections };
  }
  const waitEvidence = new WaitEvidenceByRecording(trace, options.maxHeld ?? DEFAULT_MAX_HELD);
  const tap = (next: CallSink): CallSink => new NoteTap((note) => waitEvidence.add(note), next);
  const wakers = new Wakers(waitEvidence, trace.diagnostics, sink);
  // A wakeup must have come through by the time its sleeper returns.
  return { ...callPipeline(trace, options, wakers, { order: "input", tap }), needsFlags, sections };
}
