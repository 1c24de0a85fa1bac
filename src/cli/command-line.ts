import { existsSync } from "node:fs";
import { join } from "node:path";
import manifest from "../../package.json" with { type: "json" };
import { UsageError } from "../base/errors.ts";
import { COMMANDS, type Command } from "./commands.ts";
import { checkIsNoCommand, unknownOption } from "./mistakes.ts";

export interface CommandLine {
  readonly command: Command;
  readonly flags: Record<string, unknown>;
  readonly operands: string[];
}

type CommandName = keyof typeof COMMANDS;

const isCommand = (word = ""): word is CommandName => Object.hasOwn(COMMANDS, word);

/** "--color never", "--errors EEXIST" and "--source ~/linux" cannot be meant as files. */
const isValueOf = (flag: string, word = ""): boolean =>
  flag === "--source"
    ? existsSync(join(word, "./")) && word !== ""
    : /^(?:auto|always|never|E[A-Z\d_]+(?:,E[A-Z\d_]+)*|same(?:cpu|task|key)\b.*)$/.test(word);

/** Null where it has been dealt with: help, the version, or shell completion. */
export async function parseCommandLine(words: readonly string[]): Promise<CommandLine | null> {
  const own = words.includes("--") ? words.slice(0, words.indexOf("--")) : words;
  const isHelp = own.includes("--help") || own.includes("-h") || (own[0] === "help" && !existsSync("help"));
  if (isHelp && own[0] !== "--get-yargs-completions") {
    const { helpText } = await import("./help.ts");
    process.stdout.write(helpText(own.find(isCommand) ?? null, process.stdout.columns || 100));
    return null;
  }
  if (words[0] !== undefined && words[0] !== "completion" && !isCommand(words[0])) checkIsNoCommand(words[0]);
  // Loading yargs takes longer than drawing a small trace, and without a flag it has nothing to do.
  if (words[0] !== "completion" && !words.some((word) => word.startsWith("-"))) {
    const name = words.slice(0, 1).find(isCommand);
    return { command: COMMANDS[name ?? "show"], flags: {}, operands: words.slice(name === undefined ? 0 : 1) };
  }
  // This entry is one file, which loads faster than the ES modules do.
  const { default: yargs } = await import("yargs/yargs");
  const bare = new Map<string, string>(
    Object.values(COMMANDS).flatMap(({ options }) =>
      Object.entries(options).flatMap(([name, option]) => (option.bare ? [[`--${name}`, option.bare] as const] : [])),
    ),
  );
  const spelled = words.map((word, index) =>
    bare.has(word) && !words.slice(0, index).includes("--") && !isValueOf(word, words[index + 1])
      ? `${word}=${bare.get(word)}`
      : word,
  );

  let result: CommandLine | null = null;
  let chosen: CommandName = "show";
  const parser = yargs(spelled)
    .scriptName("fgraph")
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
    .help(false)
    .option("help", { type: "boolean", alias: "h", describe: "Show help" })
    .completion("completion", "Print a completion script for bash or zsh")
    .fail((message, error) => {
      const unknown = /^Unknown arguments?: ([^,]+)/.exec(message ?? "")?.[1];
      if (unknown !== undefined) throw unknownOption(unknown, chosen);
      throw error ?? new UsageError(`${message}; see fgraph --help`);
    });
  for (const [name, command] of Object.entries(COMMANDS)) {
    parser.command(
      name === "show" ? [name, "$0"] : name,
      command.summary,
      (builder) => {
        chosen = name as CommandName;
        for (const [option, { declaration }] of Object.entries(command.options)) builder.option(option, declaration);
      },
      (flags) => {
        result = { command, flags, operands: flags._.map(String).slice(flags._[0] === name ? 1 : 0) };
      },
    );
  }
  await parser.parseAsync();
  // yargs prints the script, and then runs the default command as well.
  return words[0] === "completion" ? null : result;
}
