import { UsageError } from "./limits.ts";

export const UNITS = ["ns", "us", "ms", "auto"] as const;
export type Unit = (typeof UNITS)[number];

const DECIMALS = { ns: 0, us: 3, ms: 6, s: 9 } as const;

/** Exact, without trailing zeros. */
function inUnit(ns: number, unit: keyof typeof DECIMALS): string {
  const scale = 10 ** DECIMALS[unit];
  const fraction = String(ns % scale)
    .padStart(DECIMALS[unit], "0")
    .replace(/0+$/, "");
  return `${Math.floor(ns / scale)}${fraction === "" ? "" : "."}${fraction}${unit}`;
}

/** `auto` rounds to three digits in the unit that suits them. The others are exact. Unknown is `?`. */
export function formatDuration(ns: number | null, unit: Unit = "auto"): string {
  if (ns === null) return "?";
  if (ns < 0) return `-${formatDuration(-ns, unit)}`;
  if (unit !== "auto") return inUnit(Math.round(ns), unit);
  const rounded = Math.round(ns >= 1e12 ? Math.round(ns / 1e9) * 1e9 : Number(ns.toPrecision(3)));
  return inUnit(rounded, rounded < 1e3 ? "ns" : rounded < 1e6 ? "us" : rounded < 1e9 ? "ms" : "s");
}

export function parseDuration(text: string): number {
  const [, amount, unit] = /^(\d+\.?\d*|\.\d+) ?(ns|us|µs|ms|s)$/.exec(text) ?? (text === "0" ? ["", "0", "ns"] : []);
  if (unit === undefined)
    throw new UsageError(`"${text}" is not a time; give a number and a unit, such as 100us or 1.5ms`);
  return Math.round(Number(amount) * 10 ** DECIMALS[unit.replace("µ", "u") as keyof typeof DECIMALS]);
}

export const plural = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
