import { Distribution, type Statistics } from "../../base/distribution.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { fullTaskLabel, PerTask, type Task } from "../../model/task.ts";

type Grouping = "function" | "task" | "cpu" | "module";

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
}

/** The figures that a call inside another call of the same row must not add again. */
class Totals {
  totalNs = 0;
  hasSplit = false;
  runningNs = 0;
  offCpuNs = 0;
  irqNs = 0;

  addCall({ durationNs, runningNs, offCpuNs, irqNs }: Call): void {
    this.totalNs += durationNs ?? 0;
    if (runningNs === null) return;
    this.hasSplit = true;
    this.runningNs += runningNs;
    this.offCpuNs += offCpuNs ?? 0;
    this.irqNs += irqNs ?? 0;
  }

  add(other: Totals): void {
    this.hasSplit ||= other.hasSplit;
    for (const time of ["totalNs", "runningNs", "offCpuNs", "irqNs"] as const) this[time] += other[time];
  }
}

class Tally {
  readonly first: Call;
  readonly durations = new Distribution();
  readonly totals = new Totals();
  hasSelf = false;
  selfNs = 0;
  sleptNs = 0;
  unmeasured = 0;
  /** Its open calls in all tasks. While there is only one, none can be recursive. */
  open = 0;

  constructor(first: Call) {
    this.first = first;
  }
}

interface Stack {
  readonly tallies: Tally[];
  /** By level, the totals of the same row's calls inside that call. They count only if it gets no time of its own. */
  readonly inner: Map<number, Totals>;
}

/** Sums up calls by function, or by task, CPU or module. */
export class Report extends CallConsumer {
  private readonly by: Grouping;
  private readonly byFunction: (Tally | undefined)[] = [];
  private readonly tallies = new Map<unknown, Tally>();
  private readonly stacks = new PerTask<Stack>(() => ({ tallies: [], inner: new Map() }));

  constructor(by: Grouping = "function") {
    super();
    this.by = by;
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
    if (call.selfNs === null) return;
    tally.hasSelf = true;
    tally.selfNs += call.selfNs;
    if (call.sleeps) tally.sleptNs += call.selfNs;
  }

  override pause(task: Task): void {
    if (this.stacks.peek(task)?.tallies.length === 0) this.stacks.delete(task);
  }

  rows(): ReportRow[] {
    const counted = [...this.tallies.values()].filter(({ durations, unmeasured }) => durations.count + unmeasured > 0);
    return counted.map(({ first, durations, totals, hasSelf, selfNs, sleptNs, unmeasured }) => ({
      name: this.nameOf(first),
      module: this.by === "function" ? (first.fn?.module ?? null) : null,
      ...durations.summary(),
      totalNs: durations.count > 0 ? totals.totalNs : null,
      selfNs: hasSelf ? selfNs : null,
      selfOnCpuNs: hasSelf ? selfNs - sleptNs : null,
      runningNs: totals.hasSplit ? totals.runningNs : null,
      offCpuNs: totals.hasSplit ? totals.offCpuNs : null,
      irqNs: totals.hasSplit ? totals.irqNs : null,
      unmeasured,
    }));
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
    if (this.by === "function") return fn?.name ?? "?";
    if (this.by === "cpu") return String(cpu ?? "?");
    if (this.by === "module") return fn === null ? "?" : (fn.module ?? "kernel");
    return fullTaskLabel(task);
  }
}
