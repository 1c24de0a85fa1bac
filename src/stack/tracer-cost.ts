import { medianOf, percentileOf } from "../base/distribution.ts";
import { ENTRY, EXIT } from "../model/record-batch.ts";

/** The least number of functions for an estimate. With fewer, even the cheapest may do real work. */
const LEAST_FUNCTIONS = 10;
const SURE_CALLS = 3;
/**
 * The costs inside and outside a call are of like work. Where one is this many times the other, it is the time of calls
 * that were not traced.
 */
const MAX_RATIO = 8;

/** What function_graph adds for each call, in whole nanoseconds. */
export interface CallCost {
  /** What it adds to the call's own duration. */
  readonly insideNs: number;
  /** What it adds to the self time of the call's caller. */
  readonly outsideNs: number;
}

interface Sample {
  readonly fnId: number;
  selfNs: number;
  children: number;
}

/** The samples of one function. */
interface Samples {
  readonly leafNs: number[];
  readonly callers: Sample[];
}

const mediansOf = (lists: readonly number[][]): number[] =>
  lists.filter(({ length }) => length > 0).map((values) => medianOf(values) ?? 0);

/** Estimates what a traced call costs from the trace itself. docs/profiles.md gives the method and its limits. */
export class CostSamples {
  /** The open calls of each task, by depth. A hole or a switch spoils a few samples, which medians do not mind. */
  private readonly stacks = new Map<number, (Sample | undefined)[]>();
  private readonly byFunction = new Map<number, Samples>();

  /** Takes a record of function_graph. `kind` is that of a row, and `owner` any number that stands for its task. */
  add(kind: number, owner: number, depth: number, fnId: number, durationNs: number): void {
    let stack = this.stacks.get(owner);
    if (stack === undefined) {
      stack = [];
      this.stacks.set(owner, stack);
    }
    const sample = kind === EXIT ? stack[depth] : { fnId, selfNs: 0, children: 0 };
    while (stack.length > depth) stack.pop();
    while (stack.length < depth) stack.push(undefined);
    if (kind === ENTRY) {
      stack.push(sample);
      return;
    }
    const outer = stack.at(-1);
    if (outer !== undefined) {
      outer.selfNs -= durationNs;
      outer.children++;
    }
    if (sample === undefined) return;
    sample.selfNs += durationNs;
    if (!(sample.selfNs >= 0)) return;
    let samples = this.byFunction.get(sample.fnId);
    if (samples === undefined) {
      samples = { leafNs: [], callers: [] };
      this.byFunction.set(sample.fnId, samples);
    }
    if (sample.children === 0) samples.leafNs.push(sample.selfNs);
    else samples.callers.push(sample);
  }

  /** The cheapest functions do next to nothing, so what they seem to take is the tracer's. Null where they cannot tell. */
  estimate(): CallCost | null {
    const all = [...this.byFunction.values()];
    const leafTimes = all.map(({ leafNs }) => leafNs);
    const leaves = mediansOf(leafTimes);
    // One quick call of one function may be a glitch of the clock.
    const secondLeast = leaves.toSorted((a, b) => a - b)[1] ?? 0;
    const sure = mediansOf(leafTimes.filter(({ length }) => length >= SURE_CALLS));
    const insideNs = Math.round(sure.reduce((a, b) => Math.min(a, b), secondLeast));
    const perChild = ({ selfNs, children }: Sample): number => (selfNs - insideNs) / children;
    const callers = mediansOf(all.map((samples) => samples.callers.map(perChild)));
    if (Math.min(leaves.length, callers.length) < LEAST_FUNCTIONS) return null;
    const outsideNs = Math.round(percentileOf(callers, 5) ?? 0);
    const isSound = outsideNs < MAX_RATIO * insideNs && insideNs < MAX_RATIO * outsideNs;
    return isSound ? { insideNs, outsideNs } : null;
  }
}
