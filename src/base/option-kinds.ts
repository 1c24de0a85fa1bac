import { formatDuration, parseDuration } from "./duration.ts";
import { UsageError } from "./errors.ts";

/** A kind of value: how it is read from a command line, checked in the library, and written back as a flag. */
export interface Kind<Value> {
  /** Stands for the value in the help: `GLOB`, `TIME`, or the choices. Null for a flag without a value. */
  readonly placeholder: string | null;
  /** What the flag means without `=VALUE`, for a flag that must not take the next word, which may be a file. */
  readonly bare?: string;
  /** Reads the value from a command line. `words` has one entry for each time that the flag was given. */
  parse(words: readonly string[]): Value;
  /** What a value is, in words that follow "the option must be". */
  readonly expects: string;
  holds(value: unknown): boolean;
  /** The words that `parse` would read as this value. */
  toWords(value: Value): string[];
}

type Check = Pick<Kind<unknown>, "expects" | "holds">;

/** A kind that has one value. Where its flag is given several times, the last counts. */
export const single = <Value>(
  placeholder: string | null,
  parse: (word: string) => Value,
  check: Check,
  toWords: (value: Value) => string = String,
): Kind<Value> => ({
  ...check,
  placeholder,
  parse: (words) => parse(words.at(-1) ?? ""),
  toWords: (value) => [toWords(value)],
});

export function refuse(word: string, wanted: string): never {
  throw new UsageError(`"${word}" is not ${wanted}`);
}

/** A kind that no command line can give, such as a callback. */
export const checked = <Value>(expects: string, holds: (value: unknown) => boolean): Kind<Value> =>
  single<Value>(null, (word) => refuse(word, expects), { expects, holds });

export const FLAG = single(null, (word) => !/^(?:false|0|no|off)$/i.test(word), {
  expects: "true or false",
  holds: (value) => typeof value === "boolean",
});

function nonEmpty(word: string): string {
  if (word === "") throw new UsageError("a value is missing");
  return word;
}

export const text = (placeholder: string): Kind<string> =>
  single(placeholder, nonEmpty, { expects: "a string", holds: (value) => typeof value === "string" });

export function choice<const Choice extends string>(choices: readonly Choice[], placeholder?: string): Kind<Choice> {
  const expects = `one of ${choices.join(", ")}`;
  const find = (value: unknown): Choice | undefined => choices.find((candidate) => candidate === value);
  return single(placeholder ?? choices.join("|"), (word) => find(word) ?? refuse(word, expects), {
    expects,
    holds: (value) => find(value) !== undefined,
  });
}

export function wholeNumber(least: number, placeholder = "N"): Kind<number> {
  const expects = `a whole number of at least ${least}`;
  const holds = (value: unknown): boolean => Number.isInteger(value) && Number(value) >= least;
  const parse = (word: string): number =>
    /^\d{1,15}$/.test(word) && holds(Number(word)) ? Number(word) : refuse(word, expects);
  return single(placeholder, parse, { expects, holds });
}

export function limit(least: number): Kind<number> {
  const kind = wholeNumber(least);
  return { ...kind, holds: (value) => value === Number.POSITIVE_INFINITY || kind.holds(value) };
}

/** A list of `item`s. Each flag adds one, or with `split` several. */
export const repeated = <Item>(item: Kind<Item>, split = (word: string) => [word]): Kind<readonly Item[]> => ({
  placeholder: item.placeholder,
  parse: (words) => words.flatMap(split).map((word) => item.parse([word])),
  expects: `an array, each item ${item.expects}`,
  holds: (value) => Array.isArray(value) && value.every(item.holds),
  toWords: (items) => items.flatMap(item.toWords),
});

export const commaList = <Item>(item: Kind<Item>): Kind<readonly Item[]> =>
  repeated(item, (word) => word.split(",").map((part) => part.trim()));

/** A list whose flag may also stand alone, which gives the empty list. */
export function optionalList(placeholder: string, bare: string): Kind<readonly string[]> {
  const list = commaList(text(placeholder));
  return { ...list, bare, parse: (words) => list.parse(words.filter((word) => word !== bare && word !== "true")) };
}

export const GLOBS: Kind<readonly string[]> = {
  ...commaList(text("GLOB")),
  // A comma would end the name.
  toWords: (globs) => globs.map((glob) => glob.replace(/,|^-/g, "?")),
};

export const TIME = single(
  "TIME",
  parseDuration,
  { expects: "a number of nanoseconds", holds: (value) => typeof value === "number" && value >= 0 },
  (ns) => (parseDuration(formatDuration(ns)) === ns ? formatDuration(ns) : `${ns}ns`),
);

/** A percentage on the command line, and a fraction in the library. */
export const PERCENT = single(
  "PERCENT",
  (word) => (/^\d+(?:\.\d+)?%$/.test(word) ? Number.parseFloat(word) / 100 : refuse(word, "a percentage, such as 20%")),
  { expects: "a fraction, such as 0.2", holds: TIME.holds },
  (fraction) => `${100 * fraction}%`,
);

export const KILOBYTES = single(
  "SIZE",
  (word) => {
    const [, amount, unit = refuse(word, "a size, such as 64M")] = /^([1-9]\d{0,6})([KMG])$/i.exec(word) ?? [];
    return Number(amount) * 1024 ** "KMG".indexOf(unit.toUpperCase());
  },
  wholeNumber(1),
  (size) => `${size}K`,
);

/** A text whose flag may also stand alone, which gives true. */
export const textOrTrue = (placeholder: string): Kind<string | boolean> => ({
  ...single<string | boolean>(placeholder, (word) => /^(?:true|1)$/.test(word) || nonEmpty(word), {
    expects: `true, false or a ${placeholder.toLowerCase()}`,
    holds: (value) => typeof value === "boolean" || typeof value === "string",
  }),
  bare: "true",
});
