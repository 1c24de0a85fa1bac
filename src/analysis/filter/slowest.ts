import { Heap } from "../../base/heap.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { FilterContext } from "./filter.ts";
import type { HeldTree } from "./held-tree.ts";
import { newHeldItems } from "./held-tree.ts";
import { timedTrees, WholeCalls } from "./whole-calls.ts";

/** Keeps the slowest outermost calls with their trees, and passes them on at the end, the slowest first. */
export class Slowest extends WholeCalls {
  private readonly slowest = new Heap<{ ns: number; tree: HeldTree }>((a, b) => a.ns < b.ns);

  constructor(
    private readonly count: number,
    private readonly isRival: (call: Call) => boolean,
    context: FilterContext,
    next: CallSink,
  ) {
    super(context, next);
  }

  override flush(): void {}

  override finish(): void {
    for (const { tree } of this.slowest.drain().reverse()) tree.replay(this.next, tree.level);
    this.next.finish();
  }

  protected offer(outermost: HeldTree): void {
    const { slowest, count } = this;
    for (const tree of timedTrees(outermost, this.isRival)) {
      const ns = tree.call.leastNs;
      if (slowest.size === count && ns <= (slowest.peek()?.ns ?? 0)) continue;
      if (slowest.size === count) slowest.pop()?.tree.drop();
      slowest.push({ ns, tree: tree.copyTo(newHeldItems(this.context.pager)) });
    }
  }
}
