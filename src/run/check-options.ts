import type { Filters } from "../analysis/filter/filter-options.ts";
import { UNITS } from "../base/duration.ts";
import { UsageError } from "../base/errors.ts";
import { ARCHITECTURES } from "../kernel/syscalls.ts";
import { FORMATS } from "../model/formats.ts";
import type { NestingOptions } from "../stack/nesting.ts";
import type { GraphOptions } from "./graph-pipeline.ts";
import type { InputOptions } from "./read-inputs.ts";

type Rule = readonly [expected: string, holds: (value: unknown) => boolean];

const wholeNumber = (least: number): Rule => [
  `a whole number of at least ${least}`,
  (value) => Number.isInteger(value) && (value as number) >= least,
];
const limit = (least: number): Rule => [
  wholeNumber(least)[0],
  (value) => value === Number.POSITIVE_INFINITY || wholeNumber(least)[1](value),
];
const oneOf = (choices: readonly string[]): Rule => [
  `one of ${choices.join(", ")}`,
  (value) => choices.includes(value as string),
];
const arrayOf = ([expected, holds]: Rule): Rule => [
  `an array, each item ${expected}`,
  (value) => Array.isArray(value) && value.every(holds),
];

const TEXT: Rule = ["a string", (value) => typeof value === "string"];
const FLAG: Rule = ["true or false", (value) => typeof value === "boolean"];
const TIME: Rule = ["a number of nanoseconds", (value) => typeof value === "number" && value >= 0];

function isInstant(value: unknown): boolean {
  const { timestamp, elapsedNs } = Object(value);
  return (
    value === undefined || (typeof timestamp === "string" && /^\d+(?:\.\d*)?$/.test(timestamp)) || TIME[1](elapsedNs)
  );
}

const RULES = {
  function: arrayOf(TEXT),
  notrace: arrayOf(TEXT),
  hide: arrayOf(TEXT),
  caller: arrayOf(TEXT),
  depth: limit(1),
  minTimeNs: TIME,
  range: [
    '{ from, to }, each { timestamp: "812.5" } or { elapsedNs: 1000 }',
    (value) =>
      typeof value === "object" && !Array.isArray(value) && [Object(value).from, Object(value).to].every(isInstant),
  ],
  pid: arrayOf(wholeNumber(0)),
  comm: arrayOf(TEXT),
  cpu: arrayOf(wholeNumber(0)),
  noIrqs: FLAG,
  errors: arrayOf(TEXT),
  slowest: limit(1),
  when: TEXT,
  count: limit(1),
  typical: FLAG,
  wakers: FLAG,
  nest: arrayOf(["two names of events", (value) => arrayOf(TEXT)[1](value) && (value as string[]).length === 2]),
  maxHeld: limit(1),
  inputFormat: oneOf(["auto", ...Object.keys(FORMATS)]),
  arch: oneOf(ARCHITECTURES),
  signal: ["an AbortSignal", (value) => value instanceof AbortSignal],
  style: oneOf(["angles", "braces", "kernel"]),
  unit: oneOf(UNITS),
  columns: arrayOf(oneOf(["cpu", "task", "time"])),
  order: oneOf(["runs", "time", "task"]),
  groupBy: TEXT,
  breakdown: FLAG,
  fold: FLAG,
  brief: FLAG,
  mail: FLAG,
  vmlinux: TEXT,
  modules: TEXT,
  source: ["true, false or a folder", (value) => FLAG[1](value) || TEXT[1](value)],
  width: limit(1),
  maxLines: limit(1),
  palette: ["an object of functions", (value) => typeof value === "object"],
  onAccount: ["a function", (value) => typeof value === "function"],
} satisfies Record<keyof (NestingOptions & Filters & InputOptions & GraphOptions) | "onAccount", Rule>;

/** The library's callers may have no type checker, and a wrong option would quietly give a wrong result. */
export function checkOptions(options: object): void {
  for (const [name, [expected, holds]] of Object.entries<Rule>(RULES)) {
    const value = Object(options)[name];
    if (value !== undefined && value !== null && !holds(value))
      throw new UsageError(`the option ${name} must be ${expected}`);
  }
}
