import { PerFunction } from "./per-function.ts";
import type { Fn } from "./symbols.ts";

/** So many calls of each function are enough for a median. */
const SAMPLES = 127;
/** With fewer, the cheapest functions of a trace may do real work. */
const LEAST_FUNCTIONS = 10;
/** The two costs are those of like work. Where one is far greater, it is the time of calls that were not traced. */
const MAX_RATIO = 8;

/** What function_graph adds for each call. */
interface CallCost {
  /** To the call's own duration. */
  readonly insideNs: number;
  /** To its caller's self time. */
  readonly outsideNs: number;
}

const rankIn = (values: readonly number[], share: number): number =>
  Float64Array.from(values).sort()[Math.ceil(share * values.length) - 1] ?? 0;

/** The cheapest functions do next to nothing, so what they seem to take is the tracer's. */
const cheapestOf = (byFunction: readonly (readonly number[])[]): number =>
  rankIn(
    byFunction.map((values) => rankIn(values, 0.5)),
    0.1,
  );

/** Estimates what a traced call costs from the trace itself. docs/profiles.md gives the method and its limits. */
export class TracerCost {
  private readonly leaves: number[][] = [];
  private readonly callers: [selfNs: number, children: number][][] = [];
  private readonly leavesOf = new PerFunction(() => this.leaves[this.leaves.push([]) - 1] as number[]);
  private readonly callsOf = new PerFunction(() => this.callers[this.callers.push([]) - 1] ?? []);
  private samples = 0;
  private known = { samples: 0, cost: null as CallCost | null };

  add(fn: Fn, selfNs: number, children: number): void {
    if (children === 0) {
      const durations = this.leavesOf.get(fn);
      if (durations.length < SAMPLES && durations.push(selfNs)) this.samples++;
    } else {
      const calls = this.callsOf.get(fn);
      if (calls.length < SAMPLES && calls.push([selfNs, children])) this.samples++;
    }
  }

  /** Null where the trace cannot tell. */
  get(): CallCost | null {
    if (this.known.samples < this.samples) this.known = { samples: this.samples, cost: this.estimate() };
    return this.known.cost;
  }

  /** For a stream, which cannot wait for the end or work it out for each call. */
  soFar(): CallCost | null {
    return this.samples > 1.25 * this.known.samples ? this.get() : this.known.cost;
  }

  private estimate(): CallCost | null {
    if (Math.min(this.leaves.length, this.callers.length) < LEAST_FUNCTIONS) return null;
    const insideNs = cheapestOf(this.leaves);
    const outsideNs = cheapestOf(
      this.callers.map((calls) => calls.map(([ns, children]) => (ns - insideNs) / children)),
    );
    const isSound =
      insideNs > 0 && outsideNs > 0 && outsideNs < MAX_RATIO * insideNs && insideNs < MAX_RATIO * outsideNs;
    return isSound ? { insideNs, outsideNs } : null;
  }
}

/** Of a call with so many calls at any depth beneath it. */
export const overheadOf = ({ insideNs, outsideNs }: CallCost, descendants: number): number =>
  insideNs + descendants * (insideNs + outsideNs);
