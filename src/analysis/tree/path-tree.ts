import { Distribution } from "../../base/distribution.ts";
import { PartialSum } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { RecordBatch } from "../../model/record-batch.ts";
import type { Fn } from "../../model/symbols.ts";
import { PerTask, type Task } from "../../model/task.ts";
import { PathNode } from "./path-node.ts";

/** All calls that share one call path. */
export class PathTotals extends PathNode<PathTotals> {
  /** Measured calls, and those without a duration. */
  count = 0;
  unmeasured = 0;
  /** Includes the measured time beneath unmeasured calls. */
  weightNs = 0;
  readonly selfNs = new PartialSum();
  /** The part of its self time that is known to have been spent off the CPU. */
  sleptNs = 0;
  durations: Distribution | null = null;

  get calls(): number {
    return this.count + this.unmeasured;
  }

  protected create(fn: Fn | null): PathTotals {
    return new PathTotals(fn);
  }

  /** The heaviest first. */
  override children(): PathTotals[] {
    return super
      .children()
      .sort((a, b) => b.weightNs - a.weightNs || b.calls - a.calls || (a.fn?.id ?? -1) - (b.fn?.id ?? -1));
  }

  add(call: Call, keepsDurations: boolean): void {
    if (call.durationNs === null) {
      this.weightNs += call.childNs;
      if (call.entry !== "inferred") this.unmeasured++;
      return;
    }
    this.sleptNs += call.sleptNs ?? 0;
    this.addMeasured(call.durationNs, call.selfNs, keepsDurations);
  }

  addMeasured(ns: number, selfNs: number | null, keepsDurations: boolean): void {
    this.weightNs += ns;
    this.count++;
    this.selfNs.add(selfNs);
    if (!keepsDurations) return;
    this.durations ??= new Distribution();
    this.durations.add(ns);
  }
}

/** Merges calls by their path from the outermost one. */
export class PathTree extends CallConsumer {
  readonly root = new PathTotals(null);
  hasDurations = false;
  protected readonly stacks = new PerTask<PathTotals[]>(() => []);

  /** Percentiles take most of a path's memory, and pictures do without them. */
  constructor(private readonly keepsDurations: boolean) {
    super();
  }

  override enter(call: Call): void {
    const stack = this.stacks.get(call.task);
    stack.push((stack.at(-1) ?? this.root).child(call.fn));
  }

  override leave(call: Call): void {
    this.stacks.get(call.task).pop()?.add(call, this.keepsDurations);
    this.hasDurations ||= call.durationNs !== null;
  }

  override leafRow(batch: RecordBatch, row: number, fn: Fn, outer: Call): boolean {
    const stack = this.stacks.get(outer.task);
    const ns = (batch.durationNs[row] as number) | 0;
    (stack[stack.length - 1] as PathTotals).child(fn).addMeasured(ns, ns, this.keepsDurations);
    this.hasDurations = true;
    return true;
  }

  override leftCpu(task: Task): void {
    if (this.stacks.peek(task)?.length === 0) this.stacks.delete(task);
  }
}

/** The tree upside down: each node is a caller of the one above it, and its figures are those of the calls at the top. */
export class CallerTree extends CallConsumer {
  readonly root = new PathTotals(null);
  private readonly stacks = new PerTask<Call[]>(() => []);

  constructor(private readonly isTarget: (fn: Fn | null) => boolean) {
    super();
  }

  override enter(call: Call): void {
    this.stacks.get(call.task).push(call);
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    stack.pop();
    if (stack.length === 0) this.stacks.delete(call.task);
    if (!this.isTarget(call.fn)) return;
    const top = this.root.child(call.fn);
    top.add(call, true);
    // Its time is in that of the outer call of the same function.
    if (stack.some(({ fn }) => fn === call.fn)) top.weightNs -= call.leastNs;
    stack.reduceRight((callee, { fn }) => {
      const caller = callee.child(fn);
      caller.add(call, true);
      return caller;
    }, top);
  }
}
