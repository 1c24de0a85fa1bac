import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { option, section, type Values } from "../../base/option.ts";
import { choice } from "../../base/option-kinds.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { type CallSink, NoteTap } from "../../model/call-sink.ts";
import { Trace } from "../../model/trace.ts";
import type { CreateExporter } from "../../output/export/exporter.ts";
import { withStackFallback } from "../../output/export/exporter.ts";
import { EXPORTERS } from "../../output/export/exporters.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import { CALL_OPTIONS, READ_OPTIONS } from "../../run/options.ts";
import type { Command } from "../command.ts";
import type { Invocation } from "../invocation.ts";

/** The command line to show on a page: with the environment's defaults, and without the user's folders. */
function commandLine({ files }: Invocation): string {
  const isPath = (word: string): boolean =>
    /^[~.]*\//.test(word) || files.flat().includes(word) || existsSync(dirname(word));
  const withoutFolders = (word: string): string =>
    shellQuote(
      word.replace(/(?<=^(?:--[\w-]+=|-\w|(?!-))).+/, (value) =>
        value.includes("/") && isPath(value) ? basename(value) : value,
      ),
    );
  const defaults = Object.entries(process.env).flatMap(([name, value]) =>
    name.startsWith("FGRAPH_") && value ? `${name}=${withoutFolders(value)}` : [],
  );
  return [...defaults, "fgraph", ...process.argv.slice(2).map(withoutFolders)].join(" ");
}

async function runExporter(
  invocation: Invocation,
  options: Values<typeof CALL_OPTIONS>,
  create: CreateExporter,
): Promise<void> {
  const trace = new Trace();
  const {
    sink,
    seeNote,
    needsCost = false,
    rest,
  } = create(trace, invocation.out, {
    title: invocation.title,
    commandLine: commandLine(invocation),
  });
  const tap = seeNote && ((next: CallSink) => new NoteTap(seeNote, next));
  await invocation.read(trace, callPipeline(trace, options, sink, { tap, needsCost }));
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

export const HTML: Command<typeof CALL_OPTIONS> = {
  operands: "[FILE...]",
  summary: "One offline page with a flame graph, the report and single calls",
  options: CALL_OPTIONS,
  examples: [["fgraph html trace.dat -o trace.html", "Write the page"]],
  isUnpaged: true,
  show: async (invocation, options) =>
    runExporter(invocation, options, withStackFallback((await import("../../output/page/html.ts")).html)),
};
