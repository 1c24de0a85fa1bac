import { existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { option, section } from "../../base/option.ts";
import { refuse, single, text } from "../../base/option-kinds.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import { Trace } from "../../model/trace.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import { READ_OPTIONS, SOURCE_SECTION } from "../../run/options.ts";
import { evidenceTap } from "../../run/stored-trace.ts";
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

/** A link in the page must not be able to run anything. */
const URL_TEMPLATE = single(
  "TEMPLATE",
  (word) =>
    /^[a-z][\w+.-]*:\/\/.*\{file\}/i.test(word) && !/^(?:javascript|data|vbscript):/i.test(word)
      ? word
      : refuse(word, "a link with {file} in it, such as https://example.org/linux/{file}#L{line}"),
  text("TEMPLATE"),
);

const OPTIONS = {
  ...READ_OPTIONS,
  source: {
    ...READ_OPTIONS.source,
    help: "Put the lines around each call into the page. FOLDER is the source tree on this machine",
  },
  ...section(SOURCE_SECTION, {
    sourceUrl: {
      ...option("--source-url", URL_TEMPLATE, "Make each file:line a link. {file} and {line} stand for those"),
      needs: "source",
    },
  }),
};

export const HTML: Command<typeof OPTIONS> = {
  operands: "[FILE...]",
  summary: "One offline page: graph, timeline, flame graph and report",
  options: OPTIONS,
  examples: [["fgraph html trace.dat -o trace.html", "Write the page"]],
  isUnpaged: true,
  async show(invocation, options) {
    const [{ Page }, trace] = [await import("../../output/page/html.ts"), new Trace()];
    const page = new Page(trace, {
      title: invocation.title,
      commandLine: commandLine(invocation),
      sourceUrl: options.sourceUrl ?? null,
    });
    const tap = evidenceTap(
      trace,
      options,
      (note) => page.seeNote(note),
      (call) => page.seeCall(call),
    );
    await invocation.read(trace, callPipeline(trace, options, page.sink, { order: "runs", tap, needsCost: true }));
    await invocation.write(await page.pieces());
  },
};
