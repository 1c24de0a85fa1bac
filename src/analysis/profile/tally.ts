import { Distribution } from "../../base/distribution.ts";
import { EMPTY_SUM, PartialSum } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";
import { OverheadSum } from "../../model/overhead-sum.ts";
import type { Recording } from "../../model/recording.ts";

export const PARTS = ["runningNs", "offCpuNs", "irqNs"] as const;

/*
 * The calls of subtrees are first added up in one table, dozens at a time, as going to a function's tally for each
 * would miss the processor's cache. These are the fields of a function there. The first two count its open calls: those
 * that are objects, in all tasks, and those in the subtree.
 */
export const OPEN = 0;
export const OPEN_ROWS = 1;
export const CALLS = 2;
export const SELF_NS = 3;
export const CHILDREN = 4;
/** The calls that are in no other call of the function, and three sums of those. */
export const OUTERMOST = 5;
export const TOTAL_NS = 6;
export const IRQ_NS = 7;
export const DESCENDANTS = 8;
export const DURATIONS = 9;
export const FIELDS = 96;

/** The figures that a call inside another call of the same row must not add again. */
export class Totals {
  totalNs = EMPTY_SUM;
  readonly runningNs = new PartialSum();
  readonly offCpuNs = new PartialSum();
  readonly irqNs = new PartialSum();
  readonly overhead = new OverheadSum();

  addCall(call: Call): void {
    this.totalNs += call.durationNs ?? 0;
    this.runningNs.add(call.runningNs);
    this.offCpuNs.add(call.offCpuNs);
    this.irqNs.add(call.irqNs);
    this.overhead.addCall(call);
  }

  /** For calls that neither slept nor were interrupted. */
  addRuns(recording: Recording, ns: number, inIrqNs: number, calls: number, descendants: number): void {
    this.totalNs += ns;
    this.runningNs.add(ns - inIrqNs);
    this.offCpuNs.add(0);
    this.irqNs.add(inIrqNs);
    this.overhead.add(recording, calls + descendants, descendants);
  }

  add(other: Totals): void {
    this.totalNs += other.totalNs;
    this.overhead.merge(other.overhead);
    for (const part of PARTS) this[part].merge(other[part]);
  }
}

/** What one row of the report adds up. */
export class Tally {
  readonly durations = new Distribution();
  readonly totals = new Totals();
  readonly selfNs = new PartialSum();
  readonly selfOnCpuNs = new PartialSum();
  readonly selfOverhead = new OverheadSum();
  unsureSelfNs = 0;
  unmeasured = 0;
  /** Its open calls in all tasks. While there is only one, none can be recursive. */
  open = 0;

  constructor(readonly first: Pick<Call, "fn" | "task" | "cpu">) {}

  /** Takes over, and clears, what the table has from `at` on. */
  addRows(recording: Recording, sums: Int32Array, at: number): void {
    const calls = sums[at + CALLS] as number;
    this.durations.addAll(sums, at + DURATIONS, at + DURATIONS + calls);
    this.selfNs.add(sums[at + SELF_NS] as number);
    this.selfOnCpuNs.add(sums[at + SELF_NS] as number);
    this.selfOverhead.add(recording, calls, sums[at + CHILDREN] as number);
    if (sums[at + OUTERMOST] !== 0)
      this.totals.addRuns(
        recording,
        sums[at + TOTAL_NS] as number,
        sums[at + IRQ_NS] as number,
        sums[at + OUTERMOST] as number,
        sums[at + DESCENDANTS] as number,
      );
    for (let field = CALLS; field < DURATIONS; field++) sums[at + field] = 0;
  }
}
