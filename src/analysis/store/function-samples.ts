import { PerFunction } from "../../model/per-function.ts";
import type { Fn } from "../../model/symbols.ts";
import { bestFirst, firstOf } from "../tree/walks.ts";
import type { CallStore } from "./call-store.ts";
import { StoredCall } from "./stored-call.ts";
import type { TaskCalls } from "./task-calls.ts";

const SLOWEST = 3;
/** The plot of a function's calls has this many columns, and keeps the slowest and the quickest call of each. */
const PLOT_COLUMNS = 60;

/** A call in the plot. */
interface Point {
  readonly startNs: number | null;
  readonly ns: number;
}

/** A few of one function's calls, and what they all have in common. */
export class FunctionSample {
  /** The function's slowest calls, the slowest first. */
  readonly slowest: StoredCall[] = [];
  typical: StoredCall | null = null;
  /** One call for each error. */
  readonly failed = new Map<number, StoredCall>();
  /** A call without a duration. */
  untimed: StoredCall | null = null;
  private readonly extremes: (Point | undefined)[] = [];
  private typicalPoint: Point | undefined;
  /** The time that a call must exceed to be among the slowest. */
  private slowNs = -1;

  /** The slowest and the quickest call of each column, and the typical one. */
  get points(): Point[] {
    return [...new Set([...this.extremes, this.typicalPoint])].flatMap((point) => point ?? []);
  }

  add(calls: TaskCalls, row: number, medianNs: number, column: number): void {
    const ns = calls.timeAt("durationNs", row);
    const errno = calls.retvalAt(row)?.errno ?? null;
    const call = new StoredCall(calls, row);
    if (errno !== null && !this.failed.has(errno)) this.failed.set(errno, call);
    if (ns === null && call.size > (this.untimed?.size ?? 0)) this.untimed = call;
    if (ns === null) return;
    const point = { startNs: call.placedStartNs, ns };
    if (this.typicalPoint === undefined || Math.abs(ns - medianNs) < Math.abs(this.typicalPoint.ns - medianNs)) {
      this.typical = call;
      this.typicalPoint = point;
    }
    if (ns > this.slowNs) {
      this.slowest.push(call);
      this.slowest.sort((a, b) => b.weightNs - a.weightNs).splice(SLOWEST);
      this.slowNs = this.slowest[SLOWEST - 1]?.weightNs ?? -1;
    }
    if (Number.isNaN(column)) return;
    if (ns > (this.extremes[2 * column]?.ns ?? -1)) this.extremes[2 * column] = point;
    if (ns <= (this.extremes[2 * column + 1]?.ns ?? ns)) this.extremes[2 * column + 1] = point;
  }
}

/** From the start of the first call to the end of the last. Null without timestamps. */
export function spanOf(store: CallStore): { fromNs: number; toNs: number } | null {
  const timed = store.roots().filter(({ placedStartNs, isNote }) => placedStartNs !== null && !isNote);
  if (timed.length === 0) return null;
  const fromNs = timed.reduce((least, call) => Math.min(least, call.placedStartNs ?? least), Number.POSITIVE_INFINITY);
  return {
    fromNs,
    toNs: timed.reduce((most, call) => Math.max(most, (call.placedStartNs ?? 0) + call.weightNs), fromNs + 1),
  };
}

/** Takes the samples of the functions whose medians it is given, in one pass over the store. */
export function sampleFunctions(store: CallStore, medians: ReadonlyMap<Fn, number>): PerFunction<FunctionSample> {
  const samples = new PerFunction(() => new FunctionSample());
  const { fromNs, toNs } = spanOf(store) ?? { fromNs: Number.NaN, toNs: Number.NaN };
  for (const calls of store.tasks()) {
    for (let row = 0; row < calls.length; row++) {
      const fn = calls.fnAt(row);
      const medianNs = fn === null ? undefined : medians.get(fn);
      if (medianNs === undefined) continue;
      const place = ((calls.timeAt("startNs", row) ?? Number.NaN) - fromNs) / (toNs - fromNs);
      samples.get(fn).add(calls, row, medianNs, Math.floor(PLOT_COLUMNS * Math.min(1, Math.max(0, place))));
    }
  }
  return samples;
}

/** The rows of a call's tree that matter most: those on the path of its error, and then the longest. */
export function heaviestRows(call: StoredCall, count: number): Set<number> {
  const rankOf = ({ errno, weightNs }: StoredCall): number =>
    errno !== null && errno === call.errno ? Number.POSITIVE_INFINITY : weightNs;
  return new Set(
    Array.from(
      firstOf(
        count,
        bestFirst([call], (item) => item.items(), rankOf),
      ),
      ({ row }) => row,
    ),
  );
}
