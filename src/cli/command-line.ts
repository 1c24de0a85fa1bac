import type { Argv } from "yargs";
import manifest from "../../package.json" with { type: "json" };
import { UsageError } from "../base/errors.ts";
import { COMMANDS, type Command } from "./commands.ts";

export interface CommandLine {
  readonly command: Command;
  readonly flags: Record<string, unknown>;
  readonly operands: string[];
}

function declare(parser: Argv, name: string, { operands, summary, options, examples }: Command): Argv {
  parser.usage(
    name === "show" ? `fgraph [COMMAND] [options] ${operands}` : `fgraph ${name} [options] ${operands}\n\n${summary}.`,
  );
  for (const [option, { declaration }] of Object.entries(options)) parser.option(option, declaration);
  for (const [example, meaning] of examples) parser.example(`${example}\n  ${meaning}`, "");
  return parser.epilogue(
    "Without a file, standard input is read. Each flag has a default from the environment: FGRAPH_MIN_TIME for --min-time.",
  );
}

/** Null where yargs has dealt with it all: help, the version, or shell completion. */
export async function parseCommandLine(words: readonly string[]): Promise<CommandLine | null> {
  // Loading yargs takes longer than drawing a small trace, and without a flag it has nothing to do.
  if (words[0] !== "completion" && !words.some((word) => word.startsWith("-") || word === "help")) {
    const named = Object.entries(COMMANDS).find(([name]) => name === words[0])?.[1];
    return { command: named ?? COMMANDS.show, flags: {}, operands: words.slice(named ? 1 : 0) };
  }
  // This entry is one file, which loads faster than the ES modules do, and wraps its help at words.
  const { default: yargs } = await import("yargs/yargs");
  const bare = new Map<string, string>(
    Object.values(COMMANDS).flatMap(({ options }) =>
      Object.entries(options).flatMap(([name, option]) => (option.bare ? [[`--${name}`, option.bare] as const] : [])),
    ),
  );
  // "--color never" and "--errors EEXIST" cannot be meant as files.
  const isValue = (word = ""): boolean =>
    /^(?:auto|always|never|E[A-Z\d_]+(?:,E[A-Z\d_]+)*|same(?:cpu|task|key)\b.*)$/.test(word);
  const spelled = words.map((word, index) =>
    bare.has(word) && !words.slice(0, index).includes("--") && !isValue(words[index + 1])
      ? `${word}=${bare.get(word)}`
      : word,
  );

  let result: CommandLine | null = null;
  const parser = yargs(spelled)
    .scriptName("fgraph")
    .usage("Call graphs from Linux ftrace output.\n")
    .locale("en")
    .parserConfiguration({
      "boolean-negation": false,
      "camel-case-expansion": false,
      "dot-notation": false,
      "parse-positional-numbers": false,
    })
    .strictOptions()
    .exitProcess(false)
    .version(manifest.version)
    .alias("help", "h")
    .completion("completion", "Print a completion script for bash or zsh")
    .fail((message, error) => {
      throw error ?? new UsageError(`${message.replace("Unknown argument", "unknown option")}; see fgraph --help`);
    });
  parser.wrap(Math.min(100, process.stdout.columns || 100));
  for (const [name, command] of Object.entries(COMMANDS)) {
    parser.command(
      name === "show" ? [name, "$0"] : name,
      command.summary,
      (builder) => declare(builder, name, command),
      (flags) => {
        result = { command, flags, operands: flags._.map(String).slice(flags._[0] === name ? 1 : 0) };
      },
    );
  }
  await parser.parseAsync();
  return result;
}
