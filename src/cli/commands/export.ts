import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { UsageError } from "../../base/errors.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { type CallSink, NoteTap } from "../../model/call-sink.ts";
import { Trace } from "../../model/trace.ts";
import type { CreateExporter } from "../../output/export/exporter.ts";
import { EXPORTERS } from "../../output/export/exporters.ts";
import { orStacks } from "../../output/export/or-stacks.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import { choice } from "../../run/options/kinds.ts";
import { option, section, type Values } from "../../run/options/option.ts";
import { CALL_OPTIONS, READ_OPTIONS } from "../../run/options/table.ts";
import type { Command } from "../command.ts";
import type { Run } from "../run.ts";

/** With the defaults from the environment, and without the folders of the user's machine. */
function commandLine({ files }: Run): string {
  const isPath = (word: string): boolean =>
    /^[~.]*\//.test(word) || files.flat().includes(word) || existsSync(dirname(word));
  const spell = (word: string): string =>
    shellQuote(
      word.replace(/(?<=^(?:--[\w-]+=|-\w|(?!-))).+/, (value) =>
        value.includes("/") && isPath(value) ? basename(value) : value,
      ),
    );
  const defaults = Object.entries(process.env).flatMap(([name, value]) =>
    name.startsWith("FGRAPH_") && value ? `${name}=${spell(value)}` : [],
  );
  return [...defaults, "fgraph", ...process.argv.slice(2).map(spell)].join(" ");
}

async function runExporter(run: Run, options: Values<typeof CALL_OPTIONS>, create: CreateExporter): Promise<void> {
  const trace = new Trace();
  const { sink, seeNote, rest } = create(trace, run.out, { title: run.title, commandLine: commandLine(run) });
  const tap = seeNote && ((next: CallSink) => new NoteTap(seeNote, next));
  await run.read(trace, callPipeline(trace, options, sink, { tap }), { acceptsPart: true });
  await run.write(rest());
}

const FORMAT_NAMES = Object.keys(EXPORTERS) as (keyof typeof EXPORTERS)[];

const OPTIONS = {
  ...section("Export", { format: option("--format", choice(FORMAT_NAMES), "What to write") }),
  ...READ_OPTIONS,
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
  async show(run, options) {
    const { format, source } = options;
    if (format === undefined) throw new UsageError(`export needs --format, one of ${FORMAT_NAMES.join(", ")}`);
    if (format === "pprof" && run.destination.kind === "terminal")
      throw new UsageError("a pprof file is binary; name one with -o");
    await runExporter(run, options, await EXPORTERS[format]());
    if (source && format !== "jsonl") run.notice("sourcesOnlyInJsonl");
  },
};

export const HTML: Command<typeof CALL_OPTIONS> = {
  operands: "[FILE...]",
  summary: "One offline page with a flame graph, the report and single calls",
  options: CALL_OPTIONS,
  examples: [["fgraph html trace.dat -o trace.html", "Write the page"]],
  isUnpaged: true,
  show: async (run, options) => runExporter(run, options, orStacks((await import("../../output/page/html.ts")).html)),
};
