import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { FilterContext } from "./filter.ts";
import { HeldTree, newHeldItems } from "./held-tree.ts";
import { timedTrees, WholeCalls } from "./whole-calls.ts";

/** Only one tree is read again, so the others must not take the room of the calls that are still being collected. */
const ITEMS_IN_MEMORY = 10_000;

/** Keeps the outermost call of median duration, with its tree. */
export class Typical extends WholeCalls {
  private readonly trees = newHeldItems(this.context.pager);
  /** For each duration: how many calls had it, and the index in `trees` of the first, which alone can be chosen. */
  private readonly counts = new Map<number, number>();
  private readonly firsts = new Map<number, number>();
  private calls = 0;

  constructor(
    private readonly isRival: (call: Call) => boolean,
    context: FilterContext,
    next: CallSink,
  ) {
    super(context, next);
  }

  override flush(): void {}

  override finish(): void {
    let below = 0;
    for (const ns of Float64Array.from(this.counts.keys()).sort()) {
      below += this.counts.get(ns) as number;
      if (2 * below < this.calls) continue;
      const tree = new HeldTree(this.trees, this.firsts.get(ns) as number);
      tree.replay(this.next, tree.level);
      break;
    }
    this.next.finish();
  }

  protected offer(outermost: HeldTree): void {
    for (const tree of timedTrees(outermost, this.isRival)) {
      const ns = tree.call.leastNs;
      this.calls++;
      this.counts.set(ns, (this.counts.get(ns) ?? 0) + 1);
      if (this.firsts.has(ns)) continue;
      const first = this.trees.length;
      this.firsts.set(ns, first);
      tree.copyTo(this.trees);
      if (this.trees.length > ITEMS_IN_MEMORY) this.trees.putAwayFrom(first);
    }
  }
}
