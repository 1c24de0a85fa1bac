import { UsageError } from "./errors.ts";

export const UNITS = ["ns", "us", "ms", "auto"] as const;
export type Unit = (typeof UNITS)[number];

const NS_PER = { ns: 1, us: 1e3, ms: 1e6, s: 1e9 } as const;

/** Below a second, three digits give only 6,400 texts, and a table can have far more cells. */
const ROUNDED_TEXTS = new Map<number, string>();

/** A time in the given unit, exact and without trailing zeros: `1.25us`. */
function inUnit(ns: number, unit: keyof typeof NS_PER): string {
  const perUnit = NS_PER[unit];
  const whole = Math.floor(ns / perUnit);
  // The leading 1 keeps the fraction's zeros in place.
  let fraction = perUnit + (ns - whole * perUnit);
  while (fraction % 10 === 0 && fraction > 0) fraction /= 10;
  return fraction === 1 ? `${whole}${unit}` : `${whole}.${String(fraction).slice(1)}${unit}`;
}

/** A time as text. The unit `auto` rounds to three digits, any other is exact, and unknown is `?`. */
export function formatDuration(ns: number | null, unit: Unit = "auto"): string {
  if (ns === null) return "?";
  if (ns < 0) return `-${formatDuration(-ns, unit)}`;
  if (unit !== "auto") return inUnit(Math.round(ns), unit);
  const rounded = toThreeDigits(ns);
  let text = ROUNDED_TEXTS.get(rounded);
  if (text === undefined) {
    text = inUnit(rounded, unitFor(rounded));
    if (rounded < NS_PER.s) ROUNDED_TEXTS.set(rounded, text);
  }
  return text;
}

export function toThreeDigits(ns: number): number {
  let step = 1;
  while (ns >= 1000 * step && step < NS_PER.s) step *= 10;
  return Math.round(ns / step) * step;
}

export const unitFor = (ns: number): keyof typeof NS_PER => (ns < 1e3 ? "ns" : ns < 1e6 ? "us" : ns < 1e9 ? "ms" : "s");

export function parseDuration(text: string): number {
  const [, amount, unit] =
    /^(\d+\.?\d*|\.\d+) ?(ns|us|\u00b5s|ms|s)$/.exec(text) ?? (text === "0" ? ["", "0", "ns"] : []);
  if (unit === undefined)
    throw new UsageError(`"${text}" is not a time; give a number and a unit, such as 100us or 1.5ms`);
  return Math.round(Number(amount) * NS_PER[unit.replace("µ", "u") as keyof typeof NS_PER]);
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
