import { medianOf, percentileOf } from "../base/distribution.ts";
import { grown } from "../base/grown.ts";

/** So many calls of each function are enough for a median. */
export const SAMPLES = 127;
/** The least number of functions for an estimate. With fewer, even the cheapest may do real work. */
const LEAST_FUNCTIONS = 10;
/**
 * The costs inside and outside a call are of like work. Where one is this many times the other, it is the time of calls
 * that were not traced.
 */
const MAX_RATIO = 8;

/** What function_graph adds for each call. */
interface CallCost {
  /** What it adds to the call's own duration. */
  readonly insideNs: number;
  /** What it adds to the self time of the call's caller. */
  readonly outsideNs: number;
}

/** The cheapest functions do next to nothing, so what they seem to take is the tracer's. */
const cheapestOf = (byFunction: readonly Float64Array[]): number =>
  percentileOf(
    byFunction.map((values) => medianOf(values) ?? 0),
    10,
  ) ?? 0;

/** A function has two groups of samples: its leaves, and its calls with children. */
export const groupOf = (fnId: number, children: number): number => 2 * fnId + Number(children > 0);

/** Estimates what a traced call costs from the trace itself. docs/profiles.md gives the method and its limits. */
export class TracerCost {
  /** How many samples each group has. */
  private counts = new Uint8Array(0);
  /** The group, the self time and the number of children of each sample. */
  private log = new Float64Array(0);
  private samples = 0;
  /** The recording has ended, so no sample is taken any more. */
  isFinal = false;
  private known = { samples: 0, cost: null as CallCost | null };

  add(fnId: number, selfNs: number, children: number): void {
    const group = groupOf(fnId, children);
    if (group >= this.counts.length || (this.counts[group] as number) < SAMPLES) this.keep(group, selfNs, children);
  }

  /** How many samples each group has, in an array that is long enough for this many functions. */
  sampleCounts(functions: number): Uint8Array {
    this.counts = grown(this.counts, groupOf(functions, 0));
    return this.counts;
  }

  /** Works the cost out for good, and lets the samples go. */
  close(): void {
    this.get();
    this.isFinal = true;
    this.counts = new Uint8Array(0);
    this.log = new Float64Array(0);
  }

  /** The cost of one call by the samples so far, or null where they cannot tell. */
  get(): CallCost | null {
    if (this.known.samples < this.samples) this.known = { samples: this.samples, cost: this.estimate() };
    return this.known.cost;
  }

  /** A recent estimate, for output that cannot wait for the end and cannot afford a new one for each call. */
  soFar(): CallCost | null {
    return this.samples > 1.25 * this.known.samples ? this.get() : this.known.cost;
  }

  private keep(group: number, selfNs: number, children: number): void {
    if (this.isFinal) return;
    const at = 3 * this.samples++;
    if (group >= this.counts.length) this.counts = grown(this.counts, group + 1);
    if (at + 3 > this.log.length) this.log = grown(this.log, at + 3);
    this.counts[group] = (this.counts[group] as number) + 1;
    this.log[at] = group;
    this.log[at + 1] = selfNs;
    this.log[at + 2] = children;
  }

  /** For each function, the self times of its leaves, or of its other calls less `lessNs` and per child. */
  private timesOf(hasChildren: boolean, lessNs: number): Float64Array[] {
    const { counts, log } = this;
    const [all, ends] = [new Float64Array(this.samples), new Int32Array(counts.length)];
    const times: Float64Array[] = [];
    for (let group = Number(hasChildren), at = 0; group < counts.length; group += 2) {
      ends[group] = at;
      at += counts[group] as number;
      if (counts[group] !== 0) times.push(all.subarray(ends[group], at));
    }
    for (let at = 0; at < 3 * this.samples; at += 3) {
      const group = (log[at] as number) | 0;
      if ((group & 1) !== Number(hasChildren)) continue;
      all[(ends[group] as number)++] = ((log[at + 1] as number) - lessNs) / ((log[at + 2] as number) || 1);
    }
    return times;
  }

  private estimate(): CallCost | null {
    const leaves = this.timesOf(false, 0);
    const insideNs = cheapestOf(leaves);
    const callers = this.timesOf(true, insideNs);
    if (Math.min(leaves.length, callers.length) < LEAST_FUNCTIONS) return null;
    const outsideNs = cheapestOf(callers);
    const isSound =
      insideNs > 0 && outsideNs > 0 && outsideNs < MAX_RATIO * insideNs && insideNs < MAX_RATIO * outsideNs;
    return isSound ? { insideNs, outsideNs } : null;
  }
}

/** The tracer's part of the duration of a call that has this many calls at any depth beneath it. */
export const overheadOf = ({ insideNs, outsideNs }: CallCost, descendants: number): number =>
  insideNs + descendants * (insideNs + outsideNs);
