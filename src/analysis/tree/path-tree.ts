// The main file of analysis/tree/, which has trees of calls: merged by path here, and kept singly in call-node.ts.

import { Distribution } from "../../base/distribution.ts";
import { LimitError } from "../../base/errors.ts";
import { EMPTY_SUM, PartialSum } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { expand, expandOutermost } from "../../model/expand.ts";
import { MAX_CALLER_PATHS } from "../../model/limits.ts";
import { ENTRY, EXIT, NONE } from "../../model/record-batch.ts";
import type { Subtree } from "../../model/subtree.ts";
import type { Fn } from "../../model/symbols.ts";
import { PerTask, type Task } from "../../model/task.ts";
import { TracerShare } from "../profile/tracer-share.ts";
import { PathNode } from "./path-node.ts";

/**
 * How much a tree adds up. Pictures need only `weights`. `sums` adds the self times and the net times of timed calls, and
 * `durations` the percentiles, which take most of a path's memory.
 */
type Detail = "weights" | "sums" | "durations";

/** All calls that share one call path. */
export class PathTotals extends PathNode<PathTotals> {
  /** How many of the calls have a duration. `unmeasured` counts the others. */
  count = 0;
  unmeasured = 0;
  /** The calls' total time, which includes the measured time beneath those without a duration. */
  weightNs = EMPTY_SUM;
  /** This, `durations` and `timedNetNs` are null until a call is added in that detail. */
  selfNs: PartialSum | null = null;
  /** The part of its self time that is known to have been spent off the CPU. */
  sleptNs = EMPTY_SUM;
  durations: Distribution | null = null;
  /** The net time of the calls that have a duration. */
  timedNetNs: PartialSum | null = null;
  /** `weightNs` without the tracer's part, as far as that is known. */
  netNs = EMPTY_SUM;
  /** Whether it is known for any of the calls. */
  hasNet = false;
  /** The path that was entered next after this one, the last time. */
  following: PathTotals | null = null;

  constructor(
    fn: Fn | null,
    readonly parent: PathTotals | null = null,
  ) {
    super(fn);
  }

  /** The children, the one with the most net time first. */
  byNet(): PathTotals[] {
    const ranked = this.children().map((child) => ({ child, ns: child.netNs }));
    return ranked.sort((a, b) => b.ns - a.ns).map(({ child }) => child);
  }

  get calls(): number {
    return this.count + this.unmeasured;
  }

  protected create(fn: Fn | null): PathTotals {
    return new PathTotals(fn, this);
  }

  /** The children, the one with the most measured time first. */
  override children(): PathTotals[] {
    const children = super.children();
    return children.length > 1 ? children.sort(heavierFirst) : children;
  }

  add(call: Call, detail: Detail): void {
    if (call.durationNs === null) {
      this.weightNs += call.childNs;
      this.netNs += call.netNs ?? call.childNs;
      this.hasNet ||= call.netNs !== null;
      if (call.entry !== "inferred") this.unmeasured++;
      return;
    }
    this.sleptNs += call.sleptNs ?? 0;
    this.addMeasured(call.durationNs, call.selfNs, call.netNs, detail);
  }

  /** Adds the call of a subtree that begins at `row`. */
  addRow({ batch }: Subtree, row: number, detail: Detail): void {
    const ns = (batch.durationNs[batch.matchingRow[row] as number] as number) | 0;
    const netNs = batch.netNs[row] as number;
    this.addMeasured(ns, ns - (batch.childNs[row] as number), netNs === NONE ? null : netNs, detail);
  }

  private addMeasured(ns: number, selfNs: number | null, netNs: number | null, detail: Detail): void {
    this.netNs += netNs ?? ns;
    this.hasNet ||= netNs !== null;
    this.weightNs += ns;
    this.count++;
    if (detail === "weights") return;
    this.timedNetNs ??= new PartialSum();
    this.selfNs ??= new PartialSum();
    this.timedNetNs.add(netNs);
    this.selfNs.add(selfNs);
    if (detail === "sums") return;
    this.durations ??= new Distribution();
    this.durations.add(ns);
  }

  /** Takes a call's time out again, as it is part of that of another call on this path. */
  takeBackTime({ leastNs, netNs }: Call): void {
    this.weightNs -= leastNs;
    this.netNs -= netNs ?? leastNs;
  }
}

const heavierFirst = (a: PathTotals, b: PathTotals): number =>
  b.weightNs - a.weightNs || b.calls - a.calls || (a.fn?.id ?? -1) - (b.fn?.id ?? -1);

/** Merges calls by their path from the outermost one. */
export class PathTree extends CallConsumer {
  readonly root = new PathTotals(null);
  readonly share = new TracerShare();
  hasDurations = false;
  /** For a subclass that needs every call in `enter` and `leave`. */
  protected readonly seesEachCall: boolean = false;
  protected readonly stacks = new PerTask<PathTotals[]>(() => []);
  private latest = this.root;

  constructor(private readonly detail: Detail) {
    super();
  }

  override enter(call: Call): void {
    const stack = this.stacks.get(call.task);
    stack.push(this.step(stack.at(-1) ?? this.root, call.fn));
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    stack.pop()?.add(call, this.detail);
    if (stack.length === 0) this.share.add(call);
    this.hasDurations ||= call.durationNs !== null;
  }

  /** With `expand`, `fgraph tree` takes a fifth longer. */
  override subtree(tree: Subtree, level: number): void {
    if (this.seesEachCall) {
      expand(tree, level, this);
      return;
    }
    const { kind, next } = tree.batch;
    const stack = this.stacks.get(tree.task);
    if (stack.length === 0) this.share.addSubtree(tree);
    this.hasDurations = true;
    let outer = stack.at(-1) ?? this.root;
    for (let row = tree.first; row <= tree.last; row = next[row] as number) {
      if (kind[row] === EXIT) {
        outer = outer.parent as PathTotals;
        continue;
      }
      const node = this.step(outer, tree.fnAt(row));
      node.addRow(tree, row, this.detail);
      if (kind[row] === ENTRY) outer = node;
    }
  }

  override acceptsEarly(): boolean {
    return true;
  }

  override leftCpu(task: Task): void {
    if (this.stacks.peek(task)?.length === 0) this.stacks.delete(task);
  }

  /** Finds a child. Code mostly takes the same way as before, and following that spares the search. */
  private step(outer: PathTotals, fn: Fn | null): PathTotals {
    const { latest } = this;
    if (latest.following?.parent !== outer || latest.following.fn !== fn) latest.following = outer.child(fn);
    this.latest = latest.following;
    return this.latest;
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
    top.add(call, "durations");
    // Its time is in that of the outer call of the same function.
    if (stack.some(({ fn }) => fn === call.fn)) top.takeBackTime(call);
    else this.share.add(call);
    stack.reduceRight((callee, { fn }) => {
      if (callee.find(fn) === undefined && ++this.paths > MAX_CALLER_PATHS)
        throw new LimitError(
          `the callers have more than ${MAX_CALLER_PATHS.toLocaleString("en")} paths, which is the limit; name fewer functions, or use -F or -D`,
        );
      const caller = callee.child(fn);
      caller.add(call, "durations");
      return caller;
    }, top);
  }
}

/** A path tree that also knows which errors each path returned. */
export class TaggedTree extends PathTree {
  readonly errnos = new Map<PathTotals, Set<number>>();

  override subtree(tree: Subtree, level: number): void {
    if (tree.hasError) expandOutermost(tree, level, this);
    else super.subtree(tree, level);
  }

  override leave(call: Call): void {
    const [node, errno] = [this.stacks.get(call.task).at(-1) as PathTotals, call.retval?.errno];
    if (errno) this.errnos.set(node, (this.errnos.get(node) ?? new Set<number>()).add(errno));
    super.leave(call);
  }
}
