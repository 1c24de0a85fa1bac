import { Distribution, type Statistics } from "../../base/distribution.ts";
import { PartialSum } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { RecordBatch } from "../../model/record-batch.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import { fullTaskLabel, PerTask, type Task } from "../../model/task.ts";

type Grouping = "function" | "task" | "cpu" | "module";

const PARTS = ["runningNs", "offCpuNs", "irqNs"] as const;

export type PartialFigure = (typeof PARTS)[number] | "selfNs" | "selfOnCpuNs";

export interface ReportRow extends Statistics {
  name: string;
  module: string | null;
  selfNs: number | null;
  /** Self time without the time off the CPU. */
  selfOnCpuNs: number | null;
  runningNs: number | null;
  offCpuNs: number | null;
  irqNs: number | null;
  /** Calls without a duration. They are in no other figure. */
  unmeasured: number;
  /** The figures that some of its measured calls lack, and that are therefore sums of the others only. */
  partial: PartialFigure[];
}

/** The figures that a call inside another call of the same row must not add again. */
class Totals {
  totalNs = 0;
  readonly runningNs = new PartialSum();
  readonly offCpuNs = new PartialSum();
  readonly irqNs = new PartialSum();

  addCall(call: Call): void {
    this.totalNs += call.durationNs ?? 0;
    this.runningNs.add(call.runningNs);
    this.offCpuNs.add(call.offCpuNs);
    this.irqNs.add(call.irqNs);
  }

  add(other: Totals): void {
    this.totalNs += other.totalNs;
    for (const part of PARTS) this[part].merge(other[part]);
  }
}

class Tally {
  readonly durations = new Distribution();
  readonly totals = new Totals();
  readonly selfNs = new PartialSum();
  readonly selfOnCpuNs = new PartialSum();
  unmeasured = 0;
  /** Its open calls in all tasks. While there is only one, none can be recursive. */
  open = 0;

  /** The leaves that came as rows, whose time is all their own. */
  hasLeaves = false;
  leavesNs = 0;
  leavesInIrqNs = 0;

  constructor(readonly first: Call) {}

  addLeaves(): void {
    const { totals, leavesNs, leavesInIrqNs } = this;
    if (!this.hasLeaves) return;
    totals.totalNs += leavesNs + leavesInIrqNs;
    for (const sum of [this.selfNs, this.selfOnCpuNs]) sum.add(leavesNs + leavesInIrqNs);
    totals.runningNs.add(leavesNs);
    totals.offCpuNs.add(0);
    totals.irqNs.add(leavesInIrqNs);
    this.leavesNs = this.leavesInIrqNs = 0;
  }
}

interface Stack {
  readonly tallies: Tally[];
  /** By level, the totals of the same row's calls inside that call. They count only if it gets no time of its own. */
  readonly inner: Map<number, Totals>;
}

/** Sums up calls by function, or by task, CPU or module. */
export class Report extends CallConsumer {
  private readonly byFunction: (Tally | undefined)[] = [];
  private readonly tallies = new Map<unknown, Tally>();
  private readonly stacks = new PerTask<Stack>(() => ({ tallies: [], inner: new Map() }));

  constructor(private readonly by: Grouping = "function") {
    super();
  }

  override enter(call: Call): void {
    const tally = (this.by === "function" && call.fn !== null && this.byFunction[call.fn.id]) || this.find(call);
    tally.open++;
    this.stacks.get(call.task).tallies.push(tally);
  }

  override leave(call: Call): void {
    const { tallies, inner } = this.stacks.get(call.task);
    const tally = tallies.pop() as Tally;
    const outerLevel = --tally.open > 0 ? tallies.lastIndexOf(tally) : -1;
    let totals = tally.totals;
    if (outerLevel >= 0) {
      totals = inner.get(outerLevel) ?? new Totals();
      inner.set(outerLevel, totals);
    }
    const nested = inner.size > 0 ? inner.get(tallies.length) : undefined;
    if (nested !== undefined) inner.delete(tallies.length);

    if (call.durationNs === null) {
      if (call.entry !== "inferred") tally.unmeasured++;
      if (nested !== undefined) totals.add(nested);
      return;
    }
    tally.durations.add(call.durationNs);
    totals.addCall(call);
    tally.selfNs.add(call.selfNs);
    tally.selfOnCpuNs.add(call.selfOnCpuNs);
  }

  override leafRow(batch: RecordBatch, row: number, fn: Fn, outer: Call): boolean {
    const tally = fn.id < this.byFunction.length ? this.byFunction[fn.id] : undefined;
    if (tally === undefined || tally.open > 0) return false;
    const ns = (batch.durationNs[row] as number) | 0;
    tally.durations.add(ns);
    if (outer.inIrq) tally.leavesInIrqNs += ns;
    else tally.leavesNs += ns;
    tally.hasLeaves = true;
    return true;
  }

  override leftCpu(task: Task): void {
    if (this.stacks.peek(task)?.tallies.length === 0) this.stacks.delete(task);
  }

  rows(): ReportRow[] {
    for (const tally of this.tallies.values()) tally.addLeaves();
    const counted = [...this.tallies.values()].filter(({ durations, unmeasured }) => durations.count + unmeasured > 0);
    return counted.map(({ first, durations, totals, selfNs, selfOnCpuNs, unmeasured }) => {
      const { runningNs, offCpuNs, irqNs } = totals;
      const sums = { selfNs, selfOnCpuNs, runningNs, offCpuNs, irqNs };
      return {
        name: this.nameOf(first),
        module: this.by === "function" ? (first.fn?.module ?? null) : null,
        ...durations.summary(),
        totalNs: durations.count > 0 ? totals.totalNs : null,
        selfNs: selfNs.value,
        selfOnCpuNs: selfOnCpuNs.value,
        runningNs: runningNs.value,
        offCpuNs: offCpuNs.value,
        irqNs: irqNs.value,
        unmeasured,
        partial: (Object.keys(sums) as PartialFigure[]).filter((figure) => sums[figure].isPartial),
      };
    });
  }

  private find(call: Call): Tally {
    const { by } = this;
    const key = by === "function" ? call.fn : by === "task" ? call.task : by === "cpu" ? call.cpu : this.nameOf(call);
    const tally = this.tallies.get(key) ?? new Tally(call);
    this.tallies.set(key, tally);
    if (by === "function" && call.fn !== null) {
      while (this.byFunction.length < call.fn.id) this.byFunction.push(undefined);
      this.byFunction[call.fn.id] = tally;
    }
    return tally;
  }

  private nameOf({ fn, task, cpu }: Call): string {
    if (this.by === "function") return fnName(fn);
    if (this.by === "cpu") return String(cpu ?? "?");
    if (this.by === "module") return fn === null ? "?" : (fn.module ?? "kernel");
    return fullTaskLabel(task);
  }
}
