import type { Filters, Instant } from "../../analysis/filter/filter-options.ts";
import { formatDuration, parseDuration } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { MAX_CPUS } from "../../model/limits.ts";
import type { EventPair } from "../../stack/event-pairs.ts";

/** A kind of value: how it is read from a command line, checked in the library, and written back as a flag. */
export interface Kind<Value> {
  /** Stands for the value in the help: `GLOB`, `TIME`, or the choices. Null for a flag without a value. */
  readonly placeholder: string | null;
  /** What the flag means without `=VALUE`, for a flag that must not take the next word, which may be a file. */
  readonly bare?: string;
  /** `words` has one entry for each time that the flag was given. */
  parse(words: readonly string[]): Value;
  /** Follows "the option must be". */
  readonly expects: string;
  holds(value: unknown): boolean;
  /** The inverse of `parse`. */
  spell(value: Value): string[];
}

type Check = Pick<Kind<unknown>, "expects" | "holds">;

/** Of several flags, the last counts. */
const single = <Value>(
  placeholder: string | null,
  parse: (word: string) => Value,
  check: Check,
  spell: (value: Value) => string = String,
): Kind<Value> => ({
  ...check,
  placeholder,
  parse: (words) => parse(words.at(-1) ?? ""),
  spell: (value) => [spell(value)],
});

function refuse(word: string, wanted: string): never {
  throw new UsageError(`"${word}" is not ${wanted}`);
}

/** For what only a program can give. */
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

/** Each flag adds one item, or with `split` several. */
export const repeated = <Item>(item: Kind<Item>, split = (word: string) => [word]): Kind<readonly Item[]> => ({
  placeholder: item.placeholder,
  parse: (words) => words.flatMap(split).map((word) => item.parse([word])),
  expects: `an array, each item ${item.expects}`,
  holds: (value) => Array.isArray(value) && value.every(item.holds),
  spell: (items) => items.flatMap(item.spell),
});

export const commaList = <Item>(item: Kind<Item>): Kind<readonly Item[]> =>
  repeated(item, (word) => word.split(",").map((part) => part.trim()));

/** The flag alone gives the empty list. */
export function optionalList(placeholder: string, bare: string): Kind<readonly string[]> {
  const list = commaList(text(placeholder));
  return { ...list, bare, parse: (words) => list.parse(words.filter((word) => word !== bare && word !== "true")) };
}

export const GLOBS: Kind<readonly string[]> = {
  ...commaList(text("GLOB")),
  // A comma would end the name.
  spell: (globs) => globs.map((glob) => glob.replace(/,|^-/g, "?")),
};

export const TIME = single(
  "TIME",
  parseDuration,
  { expects: "a number of nanoseconds", holds: (value) => typeof value === "number" && value >= 0 },
  (ns) => (parseDuration(formatDuration(ns)) === ns ? formatDuration(ns) : `${ns}ns`),
);

const TIMESTAMP = /^\d+(?:\.\d*)?$/;

/** Seconds as the trace prints them, or a time with its unit from the start of the trace. */
export const INSTANT = single<Instant>(
  "TIME",
  (word) => (TIMESTAMP.test(word) ? { timestamp: word } : { elapsedNs: parseDuration(word) }),
  {
    expects: '{ timestamp: "812.5" } or { elapsedNs: 1000 }',
    holds(value) {
      const { timestamp, elapsedNs } = Object(value);
      return (typeof timestamp === "string" && TIMESTAMP.test(timestamp)) || TIME.holds(elapsedNs);
    },
  },
  (instant) => ("timestamp" in instant ? instant.timestamp : `${instant.elapsedNs}ns`),
);

type Range = NonNullable<Filters["range"]>;

function isBackward({ from, to }: Range): boolean {
  if (from === undefined || to === undefined) return false;
  if ("timestamp" in from) return "timestamp" in to && Number(from.timestamp) > Number(to.timestamp);
  return "elapsedNs" in to && from.elapsedNs > to.elapsedNs;
}

export const RANGE = single<Range>(
  "FROM~TO",
  (word) => {
    const ends = word.split("~").map((end) => (end === "" ? undefined : INSTANT.parse([end])));
    const [from, to] = ends;
    if (ends.length !== 2 || (from ?? to) === undefined) refuse(word, "a span such as 812.5~813 or 10ms~");
    if (isBackward({ from, to })) throw new UsageError(`"${word}" ends before it begins`);
    return { from, to };
  },
  {
    expects: `{ from, to }, each ${INSTANT.expects}, with from not after to`,
    holds: (value) =>
      typeof value === "object" &&
      Object.entries(Object(value)).every(
        ([end, instant]) => (end === "from" || end === "to") && (instant === undefined || INSTANT.holds(instant)),
      ) &&
      !isBackward(Object(value)),
  },
  ({ from, to }) => [from, to].map((end) => end && INSTANT.spell(end)).join("~"),
);

function cpuRange(word: string): string[] {
  const [first = 0, last = first, ...rest] = word.split("-").map((end) => wholeNumber(0).parse([end.trim()]));
  if (rest.length > 0 || last < first || last >= MAX_CPUS) refuse(word, "a CPU or a range such as 0-3");
  return Array.from({ length: last - first + 1 }, (_, offset) => String(first + offset));
}

export const CPUS = repeated(wholeNumber(0, "CPUS"), (word) => word.split(",").flatMap(cpuRange));

export const EVENT_PAIR = single<EventPair>(
  "ENTRY,EXIT",
  (word) => {
    const [entry, exit, ...rest] = word.split(",");
    const isPair = entry && exit && rest.length === 0 && entry !== exit;
    return isPair ? [entry, exit] : refuse(word, "two events, as in softirq_entry,softirq_exit");
  },
  { expects: "two names of events", holds: (value) => GLOBS.holds(value) && Object(value).length === 2 },
);

/** As a fraction. */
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

/** The flag alone gives true. */
export const textOrTrue = (placeholder: string): Kind<string | boolean> => ({
  ...single<string | boolean>(placeholder, (word) => /^(?:true|1)$/.test(word) || nonEmpty(word), {
    expects: `true, false or a ${placeholder.toLowerCase()}`,
    holds: (value) => typeof value === "boolean" || typeof value === "string",
  }),
  bare: "true",
});
