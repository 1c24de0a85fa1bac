import { medianOf, percentileOf } from "../base/distribution.ts";
import { EMPTY_SUM } from "../base/partial-sum.ts";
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

/** An open call, with the sums of its children so far. */
interface Sample {
  readonly fnId: number;
  childNs: number;
  children: number;
}

/** The self times of one function's calls. */
class Samples {
  readonly leafNs: number[] = [];
  /** Those of the calls with children, and how many each had. */
  readonly callerNs: number[] = [];
  readonly children: number[] = [];
}

/** Estimates what a traced call costs from the trace itself. docs/profiles.md gives the method and its limits. */
export class CostSamples {
  /** The open calls of each task, by depth. A hole or a switch spoils a few samples, which medians do not mind. */
  private readonly stacks = new Map<number, (Sample | undefined)[]>();
  private owner = Number.NaN;
  private stack: (Sample | undefined)[] = [];
  /** By the function's id plus 1, as a call may have no name. */
  private readonly byFunction: (Samples | undefined)[] = [];

  /** Takes a record of function_graph. `kind` is that of a row, and `owner` any number that stands for its task. */
  add(kind: number, owner: number, depth: number, fnId: number, durationNs: number): void {
    if (owner !== this.owner) this.turnTo(owner);
    const { stack } = this;
    const entered = kind === EXIT && depth < stack.length ? stack[depth] : undefined;
    while (stack.length > depth) stack.pop();
    while (stack.length < depth) stack.push(undefined);
    if (kind === ENTRY) {
      stack.push({ fnId, childNs: EMPTY_SUM, children: 0 });
      return;
    }
    const outer = depth > 0 ? stack[depth - 1] : undefined;
    if (outer !== undefined) {
      outer.childNs += durationNs;
      outer.children++;
    }
    if (kind !== EXIT) this.addCall(fnId, durationNs, 0);
    else if (entered !== undefined) this.addCall(entered.fnId, durationNs - entered.childNs, entered.children);
  }

  /** The cheapest functions do next to nothing, so what they seem to take is the tracer's. Null where they cannot tell. */
  estimate(): CallCost | null {
    const all = this.byFunction.filter((samples) => samples !== undefined);
    const leaves: number[] = [];
    let leastSureNs = Number.POSITIVE_INFINITY;
    for (const { leafNs } of all) {
      const ns = medianOf(leafNs);
      if (ns === null) continue;
      leaves.push(ns);
      if (leafNs.length >= SURE_CALLS) leastSureNs = Math.min(leastSureNs, ns);
    }
    // One quick call of one function may be a glitch of the clock.
    const secondLeast = leaves.sort((a, b) => a - b)[1] ?? 0;
    const insideNs = Math.round(Math.min(leastSureNs, secondLeast));
    const callers = all.flatMap(
      ({ callerNs, children }) =>
        medianOf(callerNs.map((ns, index) => (ns - insideNs) / (children[index] as number))) ?? [],
    );
    if (Math.min(leaves.length, callers.length) < LEAST_FUNCTIONS) return null;
    const outsideNs = Math.round(percentileOf(callers, 5) ?? 0);
    const isSound = outsideNs < MAX_RATIO * insideNs && insideNs < MAX_RATIO * outsideNs;
    return isSound ? { insideNs, outsideNs } : null;
  }

  private turnTo(owner: number): void {
    this.owner = owner;
    this.stack = this.stacks.get(owner) ?? [];
    this.stacks.set(owner, this.stack);
  }

  private addCall(fnId: number, selfNs: number, children: number): void {
    if (!(selfNs >= 0)) return;
    const { byFunction } = this;
    while (byFunction.length <= fnId + 1) byFunction.push(undefined);
    const samples = byFunction[fnId + 1] ?? new Samples();
    byFunction[fnId + 1] = samples;
    if (children === 0) {
      samples.leafNs.push(selfNs);
    } else {
      samples.callerNs.push(selfNs);
      samples.children.push(children);
    }
  }
}
