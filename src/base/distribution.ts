import { EMPTY_SUM } from "./partial-sum.ts";

/** Most rows have few values, and for those a plain list is both exact and smaller than buckets. */
const MAX_EXACT = 128;
const SCRATCH = new Float64Array(MAX_EXACT);
/** Each power of two is cut into 64 buckets, so the middle of one is within 0.8% of its values. */
const BUCKET_BITS = 6;
const BUCKETS = 1 << BUCKET_BITS;

/** In rising order, and valid until the next are sorted. Sorting a few takes less time than finding them new memory. */
function sorted(values: ArrayLike<number>): Float64Array {
  const copy = values.length <= MAX_EXACT ? SCRATCH.subarray(0, values.length) : new Float64Array(values.length);
  copy.set(values);
  return copy.sort();
}

/** By nearest rank: the least value that this percentage of the values does not exceed. Null where there are none. */
export function percentileOf(values: ArrayLike<number>, percent: number): number | null {
  if (values.length <= 1) return values.length === 0 ? null : (values[0] as number);
  return sorted(values)[rankOf(percent, values.length) - 1] ?? null;
}

export const medianOf = (values: ArrayLike<number>): number | null => percentileOf(values, 50);

const rankOf = (percent: number, count: number): number => Math.ceil((percent * count) / 100);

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
  /** Both are 0 while there is no value. V8 would keep each infinity in a box of its own. */
  private minNs = 0;
  private maxNs = 0;
  private readonly exact: number[] = [];
  /** The count of each bucket, from `firstBucket` on. Null while the values are few enough for `exact`. */
  private counts: Uint32Array | null = null;
  private firstBucket = 0;

  add(ns: number): void {
    if (this.count++ === 0 || ns < this.minNs) this.minNs = ns;
    this.totalNs += ns;
    if (ns > this.maxNs) this.maxNs = ns;
    if (this.count <= MAX_EXACT) {
      this.exact.push(ns);
      return;
    }
    const bucket = bucketOf(ns);
    (this.covering(bucket, bucket)[bucket - this.firstBucket] as number)++;
  }

  /** Adds the values from the index `from` up to `to`, and gives their sum. */
  addAll(values: Int32Array, from: number, to: number): number {
    let [sum, least, most] = [0, 0x7fffffff, 0];
    for (let at = from; at < to; at++) {
      const ns = values[at] as number;
      sum += ns;
      if (ns < least) least = ns;
      if (ns > most) most = ns;
    }
    if (from === to) return sum;
    if (this.count === 0 || least < this.minNs) this.minNs = least;
    this.count += to - from;
    this.totalNs += sum;
    this.maxNs = Math.max(this.maxNs, most);
    if (this.count <= MAX_EXACT) for (let at = from; at < to; at++) this.exact.push(values[at] as number);
    else countAll(this.covering(smallBucketOf(least), smallBucketOf(most)), this.firstBucket, values, from, to);
    return sum;
  }

  /** By nearest rank: for each, the least value that this percentage of the values does not exceed. It must not be empty. */
  percentiles<Percents extends number[]>(...percents: Percents): { [Index in keyof Percents]: number } {
    const exact = this.counts === null ? sorted(this.exact) : null;
    const ranks = percents.map((percent) => rankOf(percent, this.count));
    return ranks.map((rank) => exact?.[rank - 1] ?? this.valueOfRank(rank)) as {
      [Index in keyof Percents]: number;
    };
  }

  /** The value that stands at `rank` in rising order, where the least has rank 1. */
  valueOfRank(rank: number): number {
    if (this.counts === null) return sorted(this.exact)[rank - 1] ?? this.maxNs;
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

  private covering(first: number, last: number): Uint32Array {
    const { counts, firstBucket } = this;
    return counts !== null && first >= firstBucket && last < firstBucket + counts.length ? counts : this.cover();
  }

  /** Makes buckets from the least value to the greatest and a little beyond, and moves all values into them. */
  private cover(): Uint32Array {
    const firstBucket = Math.max(0, bucketOf(this.minNs) - BUCKETS / 4);
    const counts = new Uint32Array(bucketOf(this.maxNs) + BUCKETS - firstBucket);
    if (this.counts !== null) counts.set(this.counts, this.firstBucket - firstBucket);
    for (const ns of this.exact.splice(0)) (counts[bucketOf(ns) - firstBucket] as number)++;
    this.firstBucket = firstBucket;
    this.counts = counts;
    return counts;
  }
}

function countAll(counts: Uint32Array, firstBucket: number, values: Int32Array, from: number, to: number): void {
  for (let at = from; at < to; at++) (counts[smallBucketOf(values[at] as number) - firstBucket] as number)++;
}

/** Values of up to seven bits have a bucket each. Greater ones lose their low bits. */
function smallBucketOf(ns: number): number {
  const shift = 31 - BUCKET_BITS - Math.clz32(ns | BUCKETS);
  return (shift << BUCKET_BITS) + (ns >> shift);
}

function bucketOf(ns: number): number {
  if (ns < 2 ** 31) return smallBucketOf(ns);
  const shift = 62 - BUCKET_BITS - Math.clz32(ns / 2 ** 31);
  return shift * BUCKETS + Math.floor(ns / 2 ** shift);
}

function valueAt(counts: ArrayLike<number>, firstBucket: number, rank: number): number {
  let index = 0;
  for (let below = counts[0] ?? rank; below < rank; below += counts[++index] ?? rank);
  const bucket = firstBucket + index;
  const shift = (bucket >> BUCKET_BITS) - 1;
  return shift <= 0 ? bucket : (bucket - shift * BUCKETS + 0.5) * 2 ** shift;
}
