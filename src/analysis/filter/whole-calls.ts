import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { tooManyHeld } from "../../model/limits.ts";
import type { CallNode, TreeItem } from "../tree/call-node.ts";
import { isNode } from "../tree/call-node.ts";
import { ForestBuilder } from "../tree/forest-builder.ts";

/** Collects each outermost call with its tree, for a filter that judges the call and keeps or drops all of it. */
export abstract class WholeCalls extends ForestBuilder {
  private held = 0;

  constructor(
    protected readonly maxHeld: number,
    next: CallSink,
  ) {
    super(next);
  }

  protected abstract offer(tree: CallNode): void;

  override leftCpu(): void {}

  protected override added(item: TreeItem, parent: CallNode | undefined): void {
    if (!isNode(item)) {
      if (parent === undefined) return;
      parent.size++;
    }
    if (++this.held > this.maxHeld)
      throw tooManyHeld("calls are inside calls that a filter has yet to judge", this.maxHeld);
  }

  protected override ended(node: CallNode, parent: CallNode | undefined): void {
    if (parent !== undefined) {
      parent.size += node.size;
      return;
    }
    this.held -= node.size;
    this.offer(node);
  }
}

/** The trees to rank: `tree` itself or, for a frame without a time, the timed calls in it that `isRival` picks. */
export const timedTrees = (tree: CallNode, isRival: (call: Call) => boolean): CallNode[] =>
  tree.call.durationNs !== null
    ? [tree]
    : tree
        .children()
        .flatMap((child) => timedTrees(child, isRival))
        .filter(({ call }) => isRival(call));
