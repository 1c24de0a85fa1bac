import yargs from "yargs/yargs";
import { flagsOf } from "../base/option.ts";
import { COMMANDS } from "./commands.ts";

/** Prints the script for a shell, or the words that the script asks for. */
export async function complete(words: readonly string[]): Promise<void> {
  const parser = yargs(words)
    .scriptName("fgraph")
    .locale("en")
    .parserConfiguration({ "boolean-negation": false, "camel-case-expansion": false })
    .exitProcess(false)
    .completion("completion", "Print a completion script for bash or zsh");
  for (const [name, { summary, options }] of Object.entries(COMMANDS)) {
    parser.command(name === "show" ? [name, "$0"] : name, summary, (builder) => {
      for (const { name: flag, letters, kind, help } of flagsOf(options))
        builder.option(flag, {
          type: kind.placeholder === null ? "boolean" : "string",
          alias: letters,
          describe: help,
        });
    });
  }
  await parser.parseAsync();
}
