import { Distribution } from "../../base/distribution.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import { type CallNode, replay } from "../tree/call-node.ts";
import { timedTrees, WholeCalls } from "./whole-calls.ts";

/** Beside those near the median so far, one tree in this many stays, in case the median moves. */
const SPREAD = 8;

interface Kept {
  readonly tree: CallNode;
  readonly calls: number;
}

/** Keeps the outermost call of median duration, with its tree. */
export class Typical extends WholeCalls {
  private readonly durations = new Distribution();
  private kept: Kept[] = [];
  private keptCalls = 0;

  constructor(
    private readonly diagnostics: Diagnostics,
    treeLines: number,
    private readonly maxCalls: number,
    next: CallSink,
  ) {
    super(treeLines, next);
  }

  override flush(): void {}

  override finish(): void {
    const tree = this.kept[this.sortAndFindMedian()]?.tree;
    if (tree !== undefined) replay(tree, this.next, tree.level);
    if (tree !== undefined && this.kept.length < this.durations.count) {
      this.diagnostics.notice("nearTypical", this.durations.median);
    }
    this.next.finish();
  }

  protected offer(outermost: CallNode, calls: number): void {
    for (const tree of timedTrees(outermost)) {
      this.durations.add(tree.call.leastNs);
      this.kept.push({ tree, calls: tree === outermost ? calls : 1 + tree.items.length });
      this.keptCalls += this.kept.at(-1)?.calls ?? 0;
    }
    if (this.keptCalls <= this.maxCalls) return;
    const middle = this.sortAndFindMedian();
    this.kept = this.kept.filter(
      (_, index, { length }) => Math.abs(index - middle) <= length / SPREAD || index % SPREAD === SPREAD - 1,
    );
    this.keptCalls = this.kept.reduce((sum, kept) => sum + kept.calls, 0);
  }

  private sortAndFindMedian(): number {
    const durations = this.kept
      .sort((a, b) => a.tree.call.leastNs - b.tree.call.leastNs)
      .map(({ tree }) => tree.call.leastNs);
    if (durations.length === this.durations.count) return Math.ceil(durations.length / 2) - 1;
    const { median } = this.durations;
    return durations.reduce(
      (best, ns, index) => (Math.abs(ns - median) < Math.abs((durations[best] ?? 0) - median) ? index : best),
      0,
    );
  }
}
