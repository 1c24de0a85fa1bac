import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode } from "../tree/call-node.ts";
import { PrunedForest } from "../tree/prune.ts";

interface Growing {
  readonly forest: PrunedForest;
  readonly open: CallNode[];
  calls: number;
}

/** Collects each outermost call with its tree, for a filter that judges the call and keeps or drops all of it. */
export abstract class WholeCalls extends CallStage {
  private readonly growing: PerTask<Growing>;

  /** A tree of far more than `treeLines` lines loses its cheapest calls, and says so. */
  constructor(treeLines: number, next: CallSink) {
    super(next);
    this.growing = new PerTask(() => {
      const open: CallNode[] = [];
      return { forest: new PrunedForest(treeLines, () => open), open, calls: 0 };
    });
  }

  /** `calls` is about how many the tree has. */
  protected abstract offer(tree: CallNode, calls: number): void;

  override enter(call: Call, level: number): void {
    const growing = this.growing.get(call.task);
    const node = new CallNode(call, level);
    growing.open.push(node);
    growing.forest.add(node, growing.open.at(-2));
    growing.calls++;
  }

  override leaf(call: Call, level: number): void {
    const growing = this.growing.peek(call.task);
    if (growing === undefined) {
      super.leaf(call, level);
    } else {
      growing.forest.add(new CallNode(call, level), growing.open.at(-1));
      growing.calls++;
    }
  }

  override leave(call: Call, _level: number): void {
    const { open, calls } = this.growing.get(call.task);
    const node = open.pop() as CallNode;
    node.call = call;
    if (open.length > 0) return;
    this.growing.delete(call.task);
    this.offer(node, calls);
  }

  override note(note: Note, level: number): void {
    const growing = this.growing.peek(note.task);
    growing?.forest.add({ note, level }, growing.open.at(-1));
  }

  override leftCpu(): void {}
}

/** A frame without a time is not ranked, but the calls directly in it are. */
export const timedTrees = (tree: CallNode): CallNode[] =>
  tree.call.durationNs !== null ? [tree] : tree.children().flatMap(timedTrees);
