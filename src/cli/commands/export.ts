import { UsageError } from "../../base/errors.ts";
import { option, section, type Values } from "../../base/option.ts";
import { choice } from "../../base/option-kinds.ts";
import { type CallSink, NoteTap } from "../../model/call-sink.ts";
import { Trace } from "../../model/trace.ts";
import type { CreateExporter } from "../../output/export/exporter.ts";
import { EXPORTERS } from "../../output/export/exporters.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import { type CALL_OPTIONS, READ_OPTIONS } from "../../run/options.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";

async function runExporter(
  invocation: Invocation,
  options: Values<typeof CALL_OPTIONS>,
  create: CreateExporter,
): Promise<void> {
  const trace = new Trace();
  const { sink, seeNote, rest } = create(trace, invocation.out, { title: invocation.title });
  const tap = seeNote && ((next: CallSink) => new NoteTap(seeNote, next));
  await invocation.read(trace, callPipeline(trace, options, sink, { tap }));
  await invocation.write(rest());
}

const FORMAT_NAMES = Object.keys(EXPORTERS) as (keyof typeof EXPORTERS)[];

const OPTIONS = {
  ...section("Export", { format: option("--format", choice(FORMAT_NAMES), "What to write") }),
  ...READ_OPTIONS,
  source: {
    ...READ_OPTIONS.source,
    excludes: FORMAT_NAMES.flatMap((name) => (name === "jsonl" ? [] : `format=${name}`)),
  },
};

export const EXPORT: Command<typeof OPTIONS> = {
  operands: "--format FORMAT [FILE...]",
  summary: "Calls for other tools",
  options: OPTIONS,
  examples: [
    ["fgraph export --format jsonl trace.txt", "One JSON object for each call"],
    ["fgraph export --format chrome -o trace.json trace.dat", "For Perfetto"],
  ],
  isUnpaged: true,
  async show(invocation, options) {
    const { format } = options;
    if (format === undefined) throw new UsageError(`export needs --format, one of ${FORMAT_NAMES.join(", ")}`);
    if (format === "pprof" && invocation.destination.kind === "terminal")
      throw new UsageError("a pprof file is binary; name one with -o");
    await runExporter(invocation, options, await EXPORTERS[format]());
  },
};
