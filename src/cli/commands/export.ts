import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { type CallSink, NoteTap } from "../../model/call-sink.ts";
import { Trace } from "../../model/trace.ts";
import type { CreateExporter } from "../../output/export/exporter.ts";
import { EXPORTERS } from "../../output/export/exporters.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import type { EXPORT_OPTIONS } from "../command-options.ts";
import type { Values } from "../option-kinds.ts";
import { type CALL_OPTIONS, callOptions } from "../options.ts";
import type { Action, Run } from "../run.ts";

/** With the defaults from the environment, and without the folders of the user's machine. */
function commandLine(): string {
  const defaults = Object.entries(process.env).flatMap(([name, value]) =>
    name.startsWith("FGRAPH_") && value ? `${name}=${shellQuote(value)}` : [],
  );
  const words = process.argv
    .slice(2)
    .map((word) => shellQuote(word.includes("/") && existsSync(dirname(word)) ? basename(word) : word));
  return [...defaults, "fgraph", ...words].join(" ");
}

export async function runExporter(
  run: Run,
  values: Values<typeof CALL_OPTIONS>,
  create: CreateExporter,
): Promise<void> {
  const trace = new Trace();
  const { sink, seeNote, rest } = create(trace, run.out, { title: run.title, commandLine: commandLine() });
  const tap = seeNote && ((next: CallSink) => new NoteTap(seeNote, next));
  await run.readThenWrite(trace, callPipeline(trace, callOptions(values), sink, { tap }), rest);
}

export const execute: Action<typeof EXPORT_OPTIONS> = async (run, values) => {
  if (values.format === undefined)
    throw new UsageError(`export needs --format, one of ${Object.keys(EXPORTERS).join(", ")}`);
  if (values.format === "pprof" && run.destination.kind === "terminal")
    throw new UsageError("a pprof file is binary; name one with -o");
  if (values.source && values.format !== "jsonl") run.lastWord = "of the export formats, only jsonl has source lines";
  await runExporter(run, values, await EXPORTERS[values.format]());
};
