import type { Side } from "./side.ts";

/** How the duration of one outermost function has changed. */
export interface Verdict {
  name: string;
  /** The median of the medians of each side's traces. */
  p50ANs: number;
  p50BNs: number;
  /** How far the medians of one side's traces are apart, on the side where that is more. */
  noiseNs: number;
  regressed: boolean;
}

function middleOf(sorted: readonly number[]): number {
  const half = (sorted.length - 1) / 2;
  return Math.round(((sorted[Math.floor(half)] ?? 0) + (sorted[Math.ceil(half)] ?? 0)) / 2);
}

/** Judges each outermost function. `limit` is the rise that is allowed, such as 0.2. */
export function verdictsOn(a: Side, b: Side, limit: number): Verdict[] {
  return [...b.usages.values()].flatMap(({ key, shownName, outermostTimes }) => {
    const sides = [a.usages.get(key)?.outermostTimes.traceMedians() ?? [], outermostTimes.traceMedians()];
    if (sides.some(({ length }) => length === 0)) return [];
    const [p50ANs = 0, p50BNs = 0] = sides.map(middleOf);
    const noiseNs = Math.max(...sides.map((medians) => Math.max(...medians) - Math.min(...medians)));
    return { name: shownName, p50ANs, p50BNs, noiseNs, regressed: p50BNs - p50ANs > Math.max(limit * p50ANs, noiseNs) };
  });
}
