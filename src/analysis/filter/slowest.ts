import { Heap } from "../../base/heap.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { type CallNode, replay } from "../tree/call-node.ts";
import { timedTrees, WholeCalls } from "./whole-calls.ts";

/** Keeps the slowest outermost calls with their trees, and passes them on at the end, the slowest first. */
export class Slowest extends WholeCalls {
  private readonly slowest = new Heap<CallNode>((a, b) => a.call.leastNs < b.call.leastNs);

  constructor(
    private readonly count: number,
    private readonly isRival: (call: Call) => boolean,
    maxHeld: number,
    next: CallSink,
  ) {
    super(maxHeld, next);
  }

  override flush(): void {}

  override finish(): void {
    for (const node of this.slowest.drain().reverse()) replay(node, this.next, node.level);
    this.next.finish();
  }

  protected offer(tree: CallNode): void {
    for (const node of timedTrees(tree, this.isRival)) {
      if (this.slowest.size === this.count && node.call.leastNs <= (this.slowest.peek()?.call.leastNs ?? 0)) continue;
      if (this.slowest.size === this.count) this.slowest.pop();
      this.slowest.push(node);
    }
  }
}
