import { Distribution } from "../../base/distribution.ts";
import { EMPTY_SUM, PartialSum } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";

export const PARTS = ["runningNs", "offCpuNs", "irqNs"] as const;

/** The figures that a call inside another call of the same row must not add again. */
export class Totals {
  totalNs = EMPTY_SUM;
  readonly runningNs = new PartialSum();
  readonly offCpuNs = new PartialSum();
  readonly irqNs = new PartialSum();
  readonly netNs = new PartialSum();

  addCall(call: Call): void {
    this.totalNs += call.durationNs ?? 0;
    this.runningNs.add(call.runningNs);
    this.offCpuNs.add(call.offCpuNs);
    this.irqNs.add(call.irqNs);
    this.netNs.add(call.netNs);
  }

  /** Adds calls that neither slept nor were interrupted. */
  addRunningCalls(ns: number, inIrqNs: number, netNs: number | null): void {
    this.totalNs += ns;
    this.runningNs.add(ns - inIrqNs);
    this.offCpuNs.add(0);
    this.irqNs.add(inIrqNs);
    this.netNs.add(netNs);
  }

  add(other: Totals): void {
    this.totalNs += other.totalNs;
    this.netNs.merge(other.netNs);
    for (const part of PARTS) this[part].merge(other[part]);
  }
}

/** What one row of the report adds up. */
export class Tally {
  readonly durations = new Distribution();
  readonly totals = new Totals();
  readonly selfNs = new PartialSum();
  readonly selfOnCpuNs = new PartialSum();
  readonly netSelfNs = new PartialSum();
  unsureSelfNs = 0;
  unmeasured = 0;
  /** How many calls of the row are open, in all tasks. While there is only one, none can be recursive. */
  open = 0;

  constructor(readonly first: Pick<Call, "fn" | "task" | "cpu">) {}
}
