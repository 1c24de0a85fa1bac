/** Most rows have few values, and for those a plain list is both exact and smaller than buckets. */
const MAX_EXACT = 128;
/** Each power of two is cut into 64 buckets, so the middle of one is within 0.8% of its values. */
const BUCKET_BITS = 6;
const BUCKETS = 1 << BUCKET_BITS;

export interface Statistics {
  count: number;
  totalNs: number | null;
  minNs: number | null;
  meanNs: number | null;
  p50Ns: number | null;
  p95Ns: number | null;
  p99Ns: number | null;
  maxNs: number | null;
}

/**
 * Durations in bounded memory. Count, total, least and greatest are exact, and percentiles are within 1%.
 * It runs once for every call, and a library sketch's logarithm was near the top of the report's profile.
 */
export class Distribution {
  count = 0;
  totalNs = 0;
  private minNs = Number.POSITIVE_INFINITY;
  private maxNs = 0;
  private exact: number[] = [];
  /** By how many low bits their values lose. */
  private octaves: (number[] | undefined)[] | null = null;

  add(ns: number): void {
    this.count++;
    this.totalNs += ns;
    if (ns < this.minNs) this.minNs = ns;
    if (ns > this.maxNs) this.maxNs = ns;
    if (this.octaves !== null) {
      countIn(this.octaves, ns);
    } else if (this.exact.push(ns) > MAX_EXACT) {
      this.octaves = new Array(53).fill(undefined);
      for (const value of this.exact) countIn(this.octaves, value);
      this.exact = [];
    }
  }

  /** By nearest rank: for each, the least value that this percentage of the values does not exceed. It must not be empty. */
  percentiles<Percents extends number[]>(...percents: Percents): { [Index in keyof Percents]: number } {
    const sorted = Float64Array.from(this.exact).sort();
    const values = percents.map((percent) => {
      const rank = Math.ceil((percent * this.count) / 100);
      return sorted[rank - 1] ?? Math.min(this.maxNs, Math.max(this.minNs, valueAt(this.octaves ?? [], rank)));
    });
    return values as { [Index in keyof Percents]: number };
  }

  get median(): number {
    return this.percentiles(50)[0];
  }

  summary(): Statistics {
    const { count, totalNs, minNs, maxNs } = this;
    if (count === 0) {
      return { count, totalNs: null, minNs: null, meanNs: null, p50Ns: null, p95Ns: null, p99Ns: null, maxNs: null };
    }
    const [p50Ns, p95Ns, p99Ns] = this.percentiles(50, 95, 99);
    return { count, totalNs, minNs, meanNs: Math.round(totalNs / count), p50Ns, p95Ns, p99Ns, maxNs };
  }
}

function countIn(octaves: (number[] | undefined)[], ns: number): void {
  const isSmall = ns < 2 ** 31;
  const bits = isSmall ? 32 - Math.clz32(ns) : 63 - Math.clz32(ns / 2 ** 31);
  const shift = Math.max(0, bits - BUCKET_BITS - 1);
  // Values of up to seven bits lose none, so the first octave has twice the buckets.
  const bucket = (isSmall ? ns >> shift : Math.floor(ns / 2 ** shift)) - (shift === 0 ? 0 : BUCKETS);
  const counts = octaves[shift] ?? new Array<number>(shift === 0 ? 2 * BUCKETS : BUCKETS).fill(0);
  octaves[shift] = counts;
  counts[bucket] = (counts[bucket] as number) + 1;
}

function valueAt(octaves: readonly (number[] | undefined)[], rank: number): number {
  let below = 0;
  for (const [shift, counts] of octaves.entries()) {
    for (let bucket = 0; counts !== undefined && bucket < counts.length; bucket++) {
      below += counts[bucket] as number;
      if (below >= rank) return shift === 0 ? bucket : (BUCKETS + bucket + 0.5) * 2 ** shift;
    }
  }
  return Number.POSITIVE_INFINITY;
}
