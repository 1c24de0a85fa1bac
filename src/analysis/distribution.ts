import { DDSketch } from "@datadog/sketches-js";

/** Most rows have few values, and for those a plain list is both exact and smaller than a sketch. */
const MAX_EXACT = 128;
const SKETCH_ACCURACY = 0.008;

export interface Summary {
  count: number;
  totalNs: number | null;
  minNs: number | null;
  meanNs: number | null;
  p50Ns: number | null;
  p95Ns: number | null;
  p99Ns: number | null;
  maxNs: number | null;
}

/** Durations in bounded memory. Count, total, least and greatest are exact, and percentiles are within 1%. */
export class Distribution {
  count = 0;
  totalNs = 0;
  private minNs = Number.POSITIVE_INFINITY;
  private maxNs = 0;
  private exact: number[] = [];
  private sketch: DDSketch | null = null;

  add(ns: number): void {
    this.count++;
    this.totalNs += ns;
    if (ns < this.minNs) this.minNs = ns;
    if (ns > this.maxNs) this.maxNs = ns;
    if (this.sketch !== null) {
      this.sketch.accept(ns);
    } else if (this.exact.push(ns) > MAX_EXACT) {
      this.sketch = new DDSketch({ relativeAccuracy: SKETCH_ACCURACY });
      for (const value of this.exact) this.sketch.accept(value);
      this.exact = [];
    }
  }

  summary(): Summary {
    const { count, totalNs, minNs, maxNs } = this;
    if (count === 0)
      return { count, totalNs: null, minNs: null, meanNs: null, p50Ns: null, p95Ns: null, p99Ns: null, maxNs: null };
    this.exact.sort((a, b) => a - b);
    const [p50Ns, p95Ns, p99Ns] = [this.percentile(50), this.percentile(95), this.percentile(99)];
    return { count, totalNs, minNs, meanNs: Math.round(totalNs / count), p50Ns, p95Ns, p99Ns, maxNs };
  }

  /** By nearest rank: the least value that this percentage of the values does not exceed. */
  private percentile(percent: number): number {
    const rank = Math.ceil((percent * this.count) / 100) - 1;
    if (this.sketch === null) return this.exact[rank] as number;
    const estimate = Math.round(this.sketch.getValueAtQuantile(Math.min(1, (rank + 0.5) / (this.count - 1))));
    // A sketch can answer beyond the values that it was given.
    return Math.min(this.maxNs, Math.max(this.minNs, estimate));
  }
}
