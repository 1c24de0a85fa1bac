import { Distribution } from "../../base/distribution.ts";
import { EMPTY_SUM, PartialSum } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";
import { OverheadSum } from "../../model/overhead-sum.ts";
import type { Recording } from "../../model/task.ts";

export const PARTS = ["runningNs", "offCpuNs", "irqNs"] as const;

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

  /** Adds calls that neither slept nor were interrupted. */
  addRunningCalls(recording: Recording, ns: number, inIrqNs: number, calls: number, descendants: number): void {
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
  /** How many calls of the row are open, in all tasks. While there is only one, none can be recursive. */
  open = 0;

  constructor(readonly first: Pick<Call, "fn" | "task" | "cpu">) {}
}
