import { medianOf } from "../../base/distribution.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { tooManyHeld } from "../../model/limits.ts";
import { type CallNode, replay } from "../tree/call-node.ts";
import { timedTrees, WholeCalls } from "./whole-calls.ts";

/** Keeps the outermost call of median duration, with its tree. */
export class Typical extends WholeCalls {
  private readonly durations: number[] = [];
  private kept: { readonly tree: CallNode; readonly items: number; readonly index: number }[] = [];
  private keptItems = 0;

  constructor(
    private readonly isRival: (call: Call) => boolean,
    maxHeld: number,
    next: CallSink,
  ) {
    super(maxHeld, next);
  }

  override flush(): void {}

  override finish(): void {
    const medianNs = medianOf(this.durations) ?? 0;
    const first = this.durations.indexOf(medianNs);
    const tree = this.kept.find(({ index }) => index === first)?.tree;
    if (tree !== undefined) replay(tree, this.next, tree.level);
    else if (first >= 0) throw tooManyHeld("calls might have been the typical one", this.maxHeld);
    this.next.finish();
  }

  protected offer(outermost: CallNode): void {
    const items = outermost.size;
    for (const tree of timedTrees(outermost, this.isRival)) {
      this.kept.push({ tree, items, index: this.durations.push(tree.weightNs) - 1 });
      this.keptItems += items;
    }
    if (this.keptItems <= this.maxHeld) return;
    // Of equal durations only the first can be chosen, and the median seldom moves far.
    const medianNs = medianOf(this.durations) ?? 0;
    const firsts = [...new Map(this.kept.toReversed().map((kept) => [kept.tree.weightNs, kept])).values()];
    const distance = ({ tree }: (typeof firsts)[number]): number => Math.abs(tree.weightNs - medianNs);
    this.keptItems = 0;
    this.kept = [];
    for (const kept of firsts.sort((a, b) => distance(a) - distance(b))) {
      if (this.keptItems >= this.maxHeld / 2) break;
      this.kept.push(kept);
      this.keptItems += kept.items;
    }
  }
}
