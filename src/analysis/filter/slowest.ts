import { Heap } from "../../base/heap.ts";
import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode, replay } from "../shorten/call-tree.ts";
import { PrunedForest } from "../shorten/prune.ts";

interface Growing {
  readonly forest: PrunedForest;
  readonly open: CallNode[];
}

/** Keeps the slowest outermost calls with their trees, and passes them on at the end, the slowest first. */
export class Slowest extends CallStage {
  private readonly count: number;
  private readonly growing: PerTask<Growing>;
  private readonly slowest = new Heap<CallNode>((a, b) => a.call.leastNs < b.call.leastNs);

  /** A tree of far more than `treeLines` lines loses its cheapest calls, and says so. */
  constructor(count: number, treeLines: number, next: CallSink) {
    super(next);
    this.count = count;
    this.growing = new PerTask(() => ({ forest: new PrunedForest(treeLines), open: [] }));
  }

  override enter(call: Call, level: number): void {
    const { forest, open } = this.growing.get(call.task);
    const node = new CallNode(call, level);
    forest.add(node, open.at(-1));
    open.push(node);
  }

  override leave(call: Call): void {
    const { forest, open } = this.growing.get(call.task);
    const node = open.pop() as CallNode;
    forest.close(node, call);
    if (open.length > 0) return;
    this.growing.delete(call.task);
    // A frame without a time is not ranked, but the calls directly in it are.
    const rank = (tree: CallNode): void => {
      if (tree.call.durationNs !== null) this.offer(tree);
      else for (const child of tree.children) if (child instanceof CallNode) rank(child);
    };
    rank(node);
  }

  override note(note: Note, level: number): void {
    const growing = this.growing.peek(note.task);
    growing?.forest.add({ note, level }, growing.open.at(-1));
  }

  override pause(): void {}

  override flush(): void {}

  override finish(): void {
    for (const node of this.slowest.drain().reverse()) replay(node, this.next, node.level);
    this.next.finish();
  }

  private offer(node: CallNode): void {
    if (this.slowest.size === this.count) {
      if (node.call.leastNs <= (this.slowest.peek()?.call.leastNs ?? 0)) return;
      this.slowest.pop();
    }
    this.slowest.push(node);
  }
}
