// The main file of analysis/profile/, which adds calls up: here into the rows of `fgraph report`.

import type { Statistics } from "../../base/distribution.ts";
import type { PartialSum } from "../../base/partial-sum.ts";
import { type Call, lessKnown } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { expand } from "../../model/expand.ts";
import { NONE } from "../../model/record-batch.ts";
import type { Subtree } from "../../model/subtree.ts";
import { fnName } from "../../model/symbols.ts";
import { fullTaskLabel, PerTask, type Task } from "../../model/task.ts";
import { SubtreeSums } from "./subtree-sums.ts";
import { type PARTS, Tally, Totals } from "./tally.ts";
import { TracerShare } from "./tracer-share.ts";

type Grouping = "function" | "task" | "cpu" | "module";

type PartialFigure = (typeof PARTS)[number] | "selfNs" | "selfOnCpuNs" | "netSelfNs" | "count";

export interface ReportRow extends Statistics {
  name: string;
  module: string | null;
  selfNs: number | null;
  /** Self time without the time off the CPU. */
  selfOnCpuNs: number | null;
  runningNs: number | null;
  offCpuNs: number | null;
  irqNs: number | null;
  /** Estimates: the tracer's part of the total, the total without it, and the self time on the CPU without it. */
  overheadNs: number | null;
  netNs: number | null;
  netSelfNs: number | null;
  /** Self time that may or may not have been on the CPU. */
  unsureSelfNs: number;
  /** Calls without a duration. They are in no other figure. */
  unmeasured: number;
  /** The figures that some of its measured calls lack, and that are therefore sums of the others only. `count` says that short calls were never recorded. */
  partial: PartialFigure[];
}

interface Stack {
  readonly tallies: Tally[];
  /** By level, the totals of the same row's calls inside that call. They count only if it gets no time of its own. */
  readonly inner: Map<number, Totals>;
}

/** The totals of the task's innermost open call of the row `tally`, or null where it is in none. */
function innerTotals({ tallies, inner }: Stack, tally: Tally): Totals | null {
  const level = tallies.lastIndexOf(tally);
  if (level < 0) return null;
  const totals = inner.get(level) ?? new Totals();
  inner.set(level, totals);
  return totals;
}

/** Sums up calls by function, or by task, CPU or module. */
export class Report extends CallConsumer {
  readonly share = new TracerShare();
  private readonly byFunction: (Tally | undefined)[] = [];
  private readonly tallies = new Map<unknown, Tally>();
  private readonly stacks = new PerTask<Stack>(() => ({ tallies: [], inner: new Map() }));

  private readonly sums = new SubtreeSums();
  /** Whether the calls in `sums` have net times. */
  private hasNet = false;

  constructor(private readonly by: Grouping = "function") {
    super();
  }

  override enter(call: Call): void {
    const tally = (this.by === "function" && call.fn !== null && this.byFunction[call.fn.id]) || this.find(call);
    this.countOpen(tally, 1);
    this.stacks.get(call.task).tallies.push(tally);
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    const { tallies, inner } = stack;
    const tally = tallies.pop() as Tally;
    const totals = (this.countOpen(tally, -1) > 0 && innerTotals(stack, tally)) || tally.totals;
    if (tallies.length === 0) this.share.add(call);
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
    tally.netSelfNs.add(call.netSelfNs);
    if (call.sleptNs === null) tally.unsureSelfNs += call.selfNs ?? 0;
  }

  override subtree(tree: Subtree, level: number): void {
    if (this.by === "function") this.addRows(tree);
    else expand(tree, level, this);
  }

  override acceptsEarly(): boolean {
    return this.by === "function";
  }

  private addRows(tree: Subtree): void {
    const { batch, first, last, task, symbols } = tree;
    const { sums } = this;
    if (this.hasNet !== (tree.netNs !== null)) {
      this.addAllRows();
      this.hasNet = !this.hasNet;
    }
    if (!this.stacks.peek(task)?.tallies.length) this.share.addSubtree(tree);
    sums.makeRoomFor(symbols.count);
    let [row, known, isInObject] = [first, NONE, false];
    for (;;) {
      row = known = sums.addRows(tree, row, known, isInObject);
      if (row > last) return;
      const id = batch.fn[row] as number;
      if (sums.isFull(id)) sums.moveTo(this.tallyOf(tree, row), id, this.hasNet);
      isInObject = sums.mayBeInObject(id) && this.addInner(tree, row);
    }
  }

  override leftCpu(task: Task): void {
    if (this.stacks.peek(task)?.tallies.length === 0) this.stacks.delete(task);
  }

  rows(): ReportRow[] {
    this.addAllRows();
    const counted = [...this.tallies.values()].filter(({ durations, unmeasured }) => durations.count + unmeasured > 0);
    return counted.map(({ first, durations, totals, selfNs, selfOnCpuNs, netSelfNs, unsureSelfNs, unmeasured }) => {
      // The net time of some calls only would pass for that of all.
      const netNs = totals.netNs.isPartial ? null : totals.netNs.value;
      // Cut digits can make children add up to more than their parents.
      const within = ({ value }: PartialSum): number | null => value && Math.min(value, totals.totalNs);
      const { runningNs, offCpuNs, irqNs } = totals;
      const sums = { selfNs, selfOnCpuNs, netSelfNs, runningNs, offCpuNs, irqNs };
      return {
        name: this.nameOf(first),
        module: this.by === "function" ? (first.fn?.module ?? null) : null,
        ...durations.summary(),
        totalNs: durations.count > 0 ? totals.totalNs : null,
        selfNs: within(selfNs),
        selfOnCpuNs: within(selfOnCpuNs),
        runningNs: runningNs.value,
        offCpuNs: offCpuNs.value,
        irqNs: irqNs.value,
        overheadNs: lessKnown(totals.totalNs, netNs),
        netNs,
        netSelfNs: within(netSelfNs),
        unsureSelfNs,
        unmeasured,
        partial: [
          ...(Object.keys(sums) as (keyof typeof sums)[]).filter((figure) => sums[figure].isPartial),
          ...(first.task.recording.hasOnlyReturns ? (["count"] as const) : []),
        ],
      };
    });
  }

  private countOpen(tally: Tally, change: number): number {
    const { fn } = tally.first;
    tally.open += change;
    if (this.by === "function" && fn !== null) this.sums.setOpenCalls(fn.id, tally.open);
    return tally.open;
  }

  /** Adds a row to the open call of the same function that its task is in. False where it is in none. */
  private addInner(tree: Subtree, row: number): boolean {
    const ns = (tree.batch.durationNs[tree.batch.matchingRow[row] as number] as number) | 0;
    const inner = innerTotals(this.stacks.get(tree.task), this.tallyOf(tree, row));
    inner?.addRunningCalls(ns, tree.inIrq ? ns : 0, this.hasNet ? (tree.batch.netNs[row] as number) : null);
    return inner !== null;
  }

  private addAllRows(): void {
    for (const [id, tally] of this.byFunction.entries())
      if (tally !== undefined) this.sums.moveTo(tally, id, this.hasNet);
  }

  private tallyOf(tree: Subtree, row: number): Tally {
    const id = tree.batch.fn[row] as number;
    return (
      (id < this.byFunction.length && this.byFunction[id]) ||
      this.find({ fn: tree.fnAt(row), task: tree.task, cpu: null })
    );
  }

  private find(call: Tally["first"]): Tally {
    const { by } = this;
    const key =
      by === "function"
        ? call.fn
        : by === "task"
          ? call.task.pid || call.task
          : by === "cpu"
            ? call.cpu
            : this.nameOf(call);
    const tally = this.tallies.get(key) ?? new Tally(call);
    this.tallies.set(key, tally);
    if (by === "function" && call.fn !== null) {
      while (this.byFunction.length < call.fn.id) this.byFunction.push(undefined);
      this.byFunction[call.fn.id] = tally;
      this.sums.begin(call.fn.id);
    }
    return tally;
  }

  private nameOf({ fn, task, cpu }: Tally["first"]): string {
    if (this.by === "function") return fnName(fn);
    if (this.by === "cpu") return String(cpu ?? "?");
    if (this.by === "module") return fn === null ? "?" : (fn.module ?? "kernel");
    return fullTaskLabel(task);
  }
}
