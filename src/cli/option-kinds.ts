import type { Options } from "yargs";
import { UsageError } from "../base/errors.ts";

/** A flag, and how its words become a value. yargs only splits the command line, and completes it in a shell. */
export interface Option<Value> {
  readonly declaration: Options;
  /** Stands for the value in the help: `GLOB`, `TIME`, or the choices. */
  readonly placeholder?: string;
  /** `words` has one entry for each time that the flag was given. */
  readonly parse: (words: readonly string[]) => Value;
  /** What the flag means without `=VALUE`, for a flag that must not take the next word, which may be a file. */
  readonly bare?: string;
}

export type OptionTable = Record<string, Option<unknown>>;
export type Values<Table extends OptionTable> = { readonly [Name in keyof Table]: ReturnType<Table[Name]["parse"]> };

export const flag = (describe: string): Option<boolean> => ({
  declaration: { type: "boolean", describe },
  parse: (words) => words.length > 0 && !/^(?:false|0|no|off)$/i.test(words.at(-1) ?? ""),
});

export const value = <Value>(
  placeholder: string,
  describe: string,
  parse: (word: string) => Value,
  alias?: string,
): Option<Value | undefined> => ({
  declaration: { type: "string", describe, ...(alias && { alias }) },
  placeholder,
  parse: (words) => (words.length === 0 ? undefined : parse(words.at(-1) ?? "")),
});

export const repeated = <Item>(
  placeholder: string,
  describe: string,
  parse: (word: string) => Item[],
  alias?: string,
): Option<Item[] | undefined> => ({
  declaration: { type: "string", describe, ...(alias && { alias }) },
  placeholder,
  parse: (words) => (words.length === 0 ? undefined : words.flatMap(parse)),
});

export const oneOf =
  <const Choice extends string>(choices: readonly Choice[]) =>
  (word: string): Choice => {
    const choice = choices.find((candidate) => candidate === word);
    if (choice === undefined) throw new UsageError(`"${word}" is not one of ${choices.join(", ")}`);
    return choice;
  };

export const choice = <const Choice extends string>(
  describe: string,
  choices: readonly Choice[],
): Option<Choice | undefined> => value(choices.join("|"), describe, oneOf(choices));

export function text(word: string): string {
  if (word === "") throw new UsageError("a value is missing");
  return word;
}

export const commaList =
  <Item>(parse: (word: string) => Item) =>
  (word: string): Item[] =>
    word.split(",").map((part) => parse(part.trim()));

export const integer =
  (least: number) =>
  (word: string): number => {
    if (!/^\d{1,15}$/.test(word) || Number(word) < least)
      throw new UsageError(`"${word}" is not a whole number of at least ${least}`);
    return Number(word);
  };

/** Every flag has a default from the environment: FGRAPH_MIN_TIME for --min-time. */
export function readOptions<Table extends OptionTable>(
  table: Table,
  given: Record<string, unknown>,
  env: NodeJS.ProcessEnv,
): Values<Table> {
  const entries = Object.entries(table).map(([name, { parse }]) => {
    const variable = `FGRAPH_${name.toUpperCase().replaceAll("-", "_")}`;
    const words = [given[name] ?? (env[variable] || [])].flat().map(String);
    try {
      return [name, parse(words)];
    } catch (error) {
      if (!(error instanceof UsageError)) throw error;
      throw new UsageError(`${given[name] === undefined ? variable : `--${name}`}: ${error.message}`);
    }
  });
  return Object.fromEntries(entries);
}

export function inGroup<Table extends OptionTable>(group: string, table: Table): Table {
  for (const option of Object.values(table)) option.declaration.group = group;
  return table;
}

/** The same option, declared a little differently for one command. */
export const redescribed = <Value>(option: Option<Value>, changes: Options): Option<Value> => ({
  ...option,
  declaration: { ...option.declaration, ...changes },
});
