import { UsageError } from "./errors.ts";
import type { Kind } from "./option-kinds.ts";
import { didYouMean, nearNames } from "./suggest.ts";

/** A row of an option table. Its key in the table is its name in the library. */
export interface Option<Value = unknown> {
  /** The flag without its dashes. Null for an option that only the library has. */
  readonly name: string | null;
  readonly letters: readonly string[];
  readonly kind: Kind<Value>;
  readonly help: string;
  readonly section: string;
  /** The option is about the terminal, files or the exit status, so the library lacks it. */
  readonly isForCommand?: true;
  /** The option leaves rows out for a reader, so a default from the environment does not reach JSON or CSV. */
  readonly shortens?: true;
  /** The keys of the options that it would ignore, or contradict. `sort=flow` stands for one value only. */
  readonly excludes?: readonly string[];
  /** The key of the option that it does nothing without. */
  readonly needs?: string;
}

export type OptionTable = Readonly<Record<string, Option>>;

export type Values<Table extends OptionTable> = {
  readonly [Key in keyof Table]?: (Table[Key] extends Option<infer Value> ? Value : never) | undefined;
};

export type LibraryOptions<Table extends OptionTable> = {
  readonly [Key in keyof Table as Table[Key] extends { isForCommand: true } ? never : Key]?: Values<Table>[Key];
};

/** Makes a row of an option table. `flags` is written as in the help: "-t --min-time". */
export function option<Value>(flags: string, kind: Kind<Value>, help: string): Option<Value> {
  const letters = flags.split(" ").map((flag) => flag.replace(/^--?/, ""));
  return { name: letters.pop() ?? null, letters, kind, help, section: "Options" };
}

export const commandOption = <Value>(...row: Parameters<typeof option<Value>>) =>
  ({ ...option(...row), isForCommand: true }) as const;

export const shortening = <Value>(...row: Parameters<typeof option<Value>>): Option<Value> => ({
  ...option(...row),
  shortens: true,
});

export const libraryOption = <Value>(kind: Kind<Value>): Option<Value> => ({ ...option("", kind, ""), name: null });

export const section = <Table extends OptionTable>(heading: string, table: Table): Table =>
  Object.fromEntries(Object.entries(table).map(([key, row]) => [key, { ...row, section: heading }])) as Table;

export type Flag = Option & { readonly key: string; readonly name: string };

export const flagsOf = (table: OptionTable): Flag[] =>
  Object.entries(table).flatMap(([key, { name, ...row }]) => (name === null ? [] : { ...row, key, name }));

/** The library's callers may have no type checker, and a wrong option would quietly give a wrong result. */
export function checkOptions<Table extends OptionTable>(table: Table, options: object): Values<Table> {
  const known = Object.keys(table).filter((key) => !table[key]?.isForCommand);
  const given = Object.entries(Object(options)).filter(([key, value]) => {
    if (value === undefined || value === null) return false;
    const kind = known.includes(key) ? table[key]?.kind : undefined;
    if (kind === undefined) {
      const near = didYouMean(nearNames(key.replaceAll("-", ""), known));
      throw new UsageError(`there is no option ${key} here${near || `; there are ${known.join(", ")}`}`);
    }
    if (!kind.holds(value)) throw new UsageError(`the option ${key} must be ${kind.expects}`);
    return !(Array.isArray(value) && value.length === 0 && kind.bare === undefined);
  });
  return withoutConflicts(table, Object.fromEntries(given)) as Values<Table>;
}

/** Refuses options that do not go together. One that `isDefault` gives way instead, as nobody has asked for it here. */
export function withoutConflicts(
  table: OptionTable,
  values: Values<OptionTable>,
  isDefault = (_key: string): boolean => false,
): Values<OptionTable> {
  const kept = { ...values };
  const isSet = (key: string, word?: string): boolean =>
    word === undefined ? kept[key] !== undefined && kept[key] !== false : kept[key] === word;
  const flagOf = (key: string): string => `--${table[key]?.name}`;
  for (const [key, { excludes = [], needs }] of Object.entries(table)) {
    for (const [other = "", word] of excludes.map((rule) => rule.split("="))) {
      if (!isSet(key) || !isSet(other, word)) continue;
      const weaker = [other, key].find(isDefault);
      if (weaker === undefined)
        throw new UsageError(`${flagOf(key)} does not go with ${flagOf(other)}${word ? ` ${word}` : ""}`);
      delete kept[weaker];
    }
    if (needs !== undefined && isSet(key) && !isSet(needs) && !isDefault(key))
      throw new UsageError(`${flagOf(key)} does nothing without ${flagOf(needs)}`);
  }
  return kept;
}

/** The words of a command line that give these values, in their order. */
export function optionsToWords<Table extends OptionTable>(table: Table, values: Values<Table>): string[] {
  return Object.entries(values).flatMap(([key, value]) => {
    const row = table[key];
    if (row?.name == null || value === undefined || value === false) return [];
    const { name, letters, kind } = row;
    const flag = letters[0] === undefined ? `--${name}` : `-${letters[0]}`;
    if (value === true || kind.toWords(value).length === 0) return [flag];
    return kind
      .toWords(value)
      .flatMap((word) => (kind.bare || word.startsWith("-") ? `--${name}=${word}` : [flag, word]));
  });
}
