import { EMPTY_SUM } from "./partial-sum.ts";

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
  totalNs = EMPTY_SUM;
  private minNs = Number.POSITIVE_INFINITY;
  private maxNs = Number.NEGATIVE_INFINITY;
  private exact: number[] = [];
  /** By bucket, from `firstBucket` on. It grows to cover those that are in use. */
  private counts: Uint32Array | null = null;
  private firstBucket = 0;

  add(ns: number): void {
    this.count++;
    this.totalNs += ns;
    if (ns < this.minNs) this.minNs = ns;
    if (ns > this.maxNs) this.maxNs = ns;
    if (this.counts !== null) {
      this.countIn(this.counts, bucketOf(ns) - this.firstBucket);
    } else if (this.exact.push(ns) > MAX_EXACT) {
      const counts = this.cover();
      for (const value of this.exact) this.countIn(counts, bucketOf(value) - this.firstBucket);
      this.exact = [];
    }
  }

  /** The same as `add` for each. */
  addAll(values: Int32Array, from: number, to: number): void {
    const { counts, firstBucket } = this;
    let at = from;
    if (counts !== null) {
      let { totalNs, minNs, maxNs } = this;
      for (; at < to; at++) {
        const ns = values[at] as number;
        const index = bucketOf(ns) - firstBucket;
        if (index < 0 || index >= counts.length) break;
        (counts[index] as number)++;
        totalNs += ns;
        if (ns < minNs) minNs = ns;
        if (ns > maxNs) maxNs = ns;
      }
      this.count += at - from;
      this.totalNs = totalNs;
      this.minNs = minNs;
      this.maxNs = maxNs;
    }
    for (; at < to; at++) this.add(values[at] as number);
  }

  /** By nearest rank: for each, the least value that this percentage of the values does not exceed. It must not be empty. */
  percentiles<Percents extends number[]>(...percents: Percents): { [Index in keyof Percents]: number } {
    const sorted = this.counts === null ? this.sorted() : null;
    const ranks = percents.map((percent) => Math.ceil((percent * this.count) / 100));
    return ranks.map((rank) => sorted?.[rank - 1] ?? this.valueOfRank(rank)) as {
      [Index in keyof Percents]: number;
    };
  }

  /** The least has rank 1. */
  valueOfRank(rank: number): number {
    if (this.counts === null) return this.sorted()[rank - 1] ?? Math.max(0, this.maxNs);
    return Math.min(this.maxNs, Math.max(this.minNs, valueAt(this.counts, this.firstBucket, rank)));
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

  private sorted(): Float64Array {
    return new Float64Array(this.exact).sort();
  }

  private countIn(counts: Uint32Array, index: number): void {
    const { firstBucket } = this;
    if (index >= 0 && index < counts.length) (counts[index] as number)++;
    else this.cover()[index + firstBucket - this.firstBucket] = 1;
  }

  /** Makes room from the least value to the greatest, and a little beyond. */
  private cover(): Uint32Array {
    const { counts, firstBucket } = this;
    this.firstBucket = Math.max(0, bucketOf(this.minNs) - BUCKETS / 4);
    this.counts = new Uint32Array(bucketOf(this.maxNs) + BUCKETS - this.firstBucket);
    if (counts !== null) this.counts.set(counts, firstBucket - this.firstBucket);
    return this.counts;
  }
}

/** Values of up to seven bits have a bucket each. Greater ones lose their low bits. */
function bucketOf(ns: number): number {
  const isSmall = ns < 2 ** 31;
  const bits = isSmall ? 32 - Math.clz32(ns) : 63 - Math.clz32(ns / 2 ** 31);
  const shift = Math.max(0, bits - BUCKET_BITS - 1);
  return shift * BUCKETS + (isSmall ? ns >> shift : Math.floor(ns / 2 ** shift));
}

function valueAt(counts: ArrayLike<number>, firstBucket: number, rank: number): number {
  let index = 0;
  for (let below = counts[0] ?? rank; below < rank; below += counts[++index] ?? rank);
  const bucket = firstBucket + index;
  const shift = (bucket >> BUCKET_BITS) - 1;
  return shift <= 0 ? bucket : (bucket - shift * BUCKETS + 0.5) * 2 ** shift;
}
