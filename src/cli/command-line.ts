import { existsSync } from "node:fs";
import { join } from "node:path";
import yargsParser from "yargs-parser";
import manifest from "../../package.json" with { type: "json" };
import { UsageError } from "../base/errors.ts";
import { type Flag, flagsOf, type OptionTable, option, type Values, withoutConflicts } from "../base/option.ts";
import { FLAG } from "../base/option-kinds.ts";
import type { Command } from "./command.ts";
import { COMMANDS } from "./commands.ts";
import { checkIsNoCommand, isCalled, unknownOption } from "./usage-errors.ts";

interface CommandLine {
  readonly command: Command;
  readonly options: Values<OptionTable>;
  readonly operands: string[];
  /** The last of the operands, which stood after `--`. */
  readonly afterDashes: readonly string[];
  /** The flags that were typed, as against defaults from the environment. */
  readonly typedFlags: readonly Flag[];
}

const GENERAL = flagsOf({ help: option("-h --help", FLAG, ""), version: option("--version", FLAG, "") });

const ALL_FLAGS = Object.values(COMMANDS).flatMap(({ options }) => flagsOf(options));

/** "--color never", "--errors EEXIST" and "--source ~/linux" cannot be meant as files. */
const isValueOf = (flag: string, word = ""): boolean =>
  flag === "--source"
    ? existsSync(join(word, "./")) && word !== ""
    : /^(?:auto|always|never|E[A-Z\d_]+(?:,E[A-Z\d_]+)*|same(?:cpu|task|key)\b.*)$/.test(word);

function parse(words: readonly string[], ownFlags: readonly Flag[]) {
  const flags = [...ownFlags, ...GENERAL];
  const explicit = words.map((word, index) => {
    const bare = flags.find(({ name }) => word === `--${name}`)?.kind.bare;
    return bare && !words.slice(0, index).includes("--") && !isValueOf(word, words[index + 1])
      ? `${word}=${bare}`
      : word;
  });
  const {
    _: operands,
    "--": rest = [],
    ...given
  } = yargsParser(explicit, {
    boolean: flags.flatMap(({ name, kind }) => (kind.placeholder === null ? name : [])),
    string: flags.flatMap(({ name, kind }) => (kind.placeholder === null ? [] : name)),
    alias: Object.fromEntries(flags.map(({ name, letters }) => [name, [...letters]])),
    configuration: {
      "boolean-negation": false,
      "camel-case-expansion": false,
      "dot-notation": false,
      "parse-positional-numbers": false,
      "populate--": true,
    },
  });
  const unknown = Object.keys(given).find((word) => !flags.some((flag) => isCalled(flag, word)));
  return { operands: operands.map(String), rest: rest.map(String), given, unknown };
}

function attempt({ kind }: Flag, words: readonly string[]): unknown {
  try {
    return kind.parse(words);
  } catch (error) {
    if (error instanceof UsageError) return error;
    throw error;
  }
}

/** Every flag has a default from the environment: FGRAPH_MIN_TIME for --min-time. */
function valuesOf(table: OptionTable, given: Record<string, unknown>): Values<OptionTable> {
  const entries = flagsOf(table).flatMap((flag) => {
    const { key, name } = flag;
    const variable = `FGRAPH_${name.toUpperCase().replaceAll("-", "_")}`;
    const isDefault = given[name] === undefined;
    const words = [given[name] ?? (process.env[variable] || [])].flat().map(String);
    if (words.length === 0) return [];
    const value = attempt(flag, words);
    if (!(value instanceof UsageError)) return [[key, value] as const];
    // FGRAPH_SORT=total is for report, and must not stop tree.
    if (isDefault && ALL_FLAGS.some((other) => other.name === name && !(attempt(other, words) instanceof UsageError)))
      return [];
    throw new UsageError(`${isDefault ? variable : `--${name}`}: ${value.message}`);
  });
  const isDefault = (key: string): boolean => given[table[key]?.name ?? ""] === undefined;
  const values = withoutConflicts(table, Object.fromEntries(entries), isDefault);
  const isCut = (key: string): boolean => table[key]?.shortens === true && isDefault(key);
  return values.json || values.csv ? Object.fromEntries(Object.entries(values).filter(([key]) => !isCut(key))) : values;
}

/** Reads a command line. Null where it has been dealt with: help, the version, or shell completion. */
export async function parseCommandLine(words: readonly string[]): Promise<CommandLine | null> {
  if (words[0] === "completion" || words[0] === "--get-yargs-completions") {
    await (await import("./completion.ts")).complete(words);
    return null;
  }
  // Flags may stand before the command, so it takes those of all commands to find it.
  const [first = "", second = ""] = parse(words, ALL_FLAGS).operands;
  const asksHelp = first === "help" && !existsSync(first);
  const name = [asksHelp ? second : first].find((word) => Object.hasOwn(COMMANDS, word));
  const command = COMMANDS[name ?? "show"] as Command;
  const flags = flagsOf(command.options);
  const { operands, rest, given, unknown } = parse(words, flags);
  if (asksHelp || given.help || given.version) {
    const { helpText } = await import("./help.ts");
    const isVersion = !asksHelp && !given.help;
    process.stdout.write(isVersion ? `${manifest.version}\n` : helpText(name, process.stdout.columns || 100));
    return null;
  }
  if (name === undefined) checkIsNoCommand(first);
  if (unknown !== undefined) throw unknownOption(unknown, name ?? "show");
  return {
    command,
    options: valuesOf(command.options, given),
    typedFlags: flags.filter((flag) => given[flag.name] !== undefined),
    operands: [...operands.slice(name === undefined ? 0 : 1), ...rest],
    afterDashes: rest,
  };
}
