import { Distribution } from "../../base/distribution.ts";
import { LimitError } from "../../base/errors.ts";
import { PartialSum } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { MAX_CALLER_PATHS } from "../../model/limits.ts";
import { OverheadSum } from "../../model/overhead-sum.ts";
import { ENTRY, EXIT } from "../../model/record-batch.ts";
import { fnOfRow, type Subtree } from "../../model/subtree.ts";
import type { Fn } from "../../model/symbols.ts";
import { PerTask, type Task } from "../../model/task.ts";
import { TracerShare } from "../profile/tracer-share.ts";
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
  private offCpuNs = 0;
  private readonly overhead = new OverheadSum();

  /** Null where the trace cannot tell. */
  get overheadNs(): number | null {
    return this.overhead.within(this.weightNs - this.offCpuNs);
  }

  /** As far as is known. */
  get netNs(): number {
    return this.weightNs - (this.overheadNs ?? 0);
  }

  /** The heaviest first, without the tracer's cost. */
  byNet(): PathTotals[] {
    return this.children().sort((a, b) => b.netNs - a.netNs);
  }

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
    this.overhead.addCall(call);
    this.offCpuNs += call.offCpuNs ?? 0;
    if (call.durationNs === null) {
      this.weightNs += call.childNs;
      if (call.entry !== "inferred") this.unmeasured++;
      return;
    }
    this.sleptNs += call.sleptNs ?? 0;
    this.addMeasured(call.durationNs, call.selfNs, keepsDurations);
  }

  /** For a call of a subtree, which begins at `entry`. */
  addRow({ task, batch }: Subtree, entry: number, keepsDurations: boolean): void {
    const { mate, childNs, descendants } = batch;
    const ns = (batch.durationNs[mate[entry] as number] as number) | 0;
    this.overhead.add(task.recording, 1 + (descendants[entry] as number), descendants[entry] as number);
    this.addMeasured(ns, ns - (childNs[entry] as number), keepsDurations);
  }

  /** For a call whose time is in that of another on this path. */
  takeBackTime({ task, descendants, leastNs, offCpuNs }: Call): void {
    this.weightNs -= leastNs;
    this.offCpuNs -= offCpuNs ?? 0;
    this.overhead.add(task.recording, -1 - descendants, -descendants);
  }

  private addMeasured(ns: number, selfNs: number | null, keepsDurations: boolean): void {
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
  readonly share = new TracerShare();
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
    const stack = this.stacks.get(call.task);
    stack.pop()?.add(call, this.keepsDurations);
    if (stack.length === 0) this.share.add(call);
    this.hasDurations ||= call.durationNs !== null;
  }

  override subtree(tree: Subtree, level: number): boolean {
    const { batch, first, last } = tree;
    const { next } = batch;
    const stack = this.stacks.get(tree.task);
    for (let row = first; row <= last; row = next[row] as number) {
      if (batch.kind[row] === EXIT) {
        stack.pop();
        continue;
      }
      const node = (stack.length === 0 ? this.root : (stack[stack.length - 1] as PathTotals)).child(fnOfRow(tree, row));
      this.addRow(node, tree, row);
      if (batch.kind[row] === ENTRY) stack.push(node);
    }
    if (level === 0) this.share.addSubtree(tree);
    this.hasDurations = true;
    return true;
  }

  protected addRow(node: PathTotals, tree: Subtree, entry: number): void {
    node.addRow(tree, entry, this.keepsDurations);
  }

  override leftCpu(task: Task): void {
    if (this.stacks.peek(task)?.length === 0) this.stacks.delete(task);
  }
}

/** The tree upside down: each node is a caller of the one above it, and its figures are those of the calls at the top. */
export class CallerTree extends CallConsumer {
  readonly root = new PathTotals(null);
  readonly share = new TracerShare();
  private paths = 0;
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
    if (stack.some(({ fn }) => fn === call.fn)) top.takeBackTime(call);
    else this.share.add(call);
    stack.reduceRight((callee, { fn }) => {
      if (callee.find(fn) === undefined && ++this.paths > MAX_CALLER_PATHS)
        throw new LimitError(
          `the callers have more than ${MAX_CALLER_PATHS.toLocaleString("en")} paths, which is the limit; name fewer functions, or use -F or -D`,
        );
      const caller = callee.child(fn);
      caller.add(call, true);
      return caller;
    }, top);
  }
}
