export interface Bucket {
  readonly fromNs: number;
  /** The first value past the bucket. */
  readonly toNs: number;
  readonly count: number;
}

/** 0, 1, 2, 5, 10, 20, 50 and so on, which read better as times than powers of two do. */
export const bucketStart = (index: number): number =>
  index === 0 ? 0 : ([1, 2, 5][(index - 1) % 3] as number) * 10 ** Math.floor((index - 1) / 3);

export function bucketOf(ns: number): number {
  let index = ns < 10 ? 0 : 3 * Math.floor(Math.log10(ns));
  while (bucketStart(index + 1) <= ns) index++;
  return index;
}

export class Histogram {
  private readonly counts = new Map<number, number>();

  add(ns: number): void {
    const index = bucketOf(ns);
    this.counts.set(index, (this.counts.get(index) ?? 0) + 1);
  }

  /** From the first that has a value to the last. */
  buckets(): Bucket[] {
    if (this.counts.size === 0) return [];
    const first = Math.min(...this.counts.keys());
    return Array.from({ length: Math.max(...this.counts.keys()) - first + 1 }, (_, offset) => ({
      fromNs: bucketStart(first + offset),
      toNs: bucketStart(first + offset + 1),
      count: this.counts.get(first + offset) ?? 0,
    }));
  }
}
