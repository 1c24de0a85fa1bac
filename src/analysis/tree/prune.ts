import { CallNode, type TreeItem } from "./call-node.ts";
import { byImportance } from "./importance.ts";
import { OmittedTally } from "./omitted.ts";
import { firstOf } from "./walks.ts";

/**
 * Gives the items that are `kept`. What goes is counted on the call that it was in, or in `dropped` for whole trees.
 * `change` gives the node to write the result into: the same, or a copy.
 */
export function keepOnly(
  items: readonly TreeItem[],
  kept: ReadonlySet<TreeItem>,
  dropped: OmittedTally,
  change: (node: CallNode) => CallNode,
): TreeItem[] {
  return items.flatMap((item) => {
    if (!kept.has(item)) {
      drop(item, dropped, true);
      return [];
    }
    if (!(item instanceof CallNode) || item.items.length === 0) return item;
    const tally = new OmittedTally().add(item.omitted);
    const node = change(item);
    node.items = keepOnly(item.items, kept, tally, change);
    node.omitted = tally.isEmpty ? null : tally;
    return node;
  });
}

function drop(item: TreeItem, tally: OmittedTally, isOutermost: boolean): void {
  if (item instanceof CallNode) {
    const { call, omitted, items } = item;
    tally.addCalls(call.repeats, isOutermost ? call.durationNs : 0);
    for (const inside of [call.omitted, omitted]) if (inside !== null) tally.add({ ...inside, ns: 0 });
    for (const child of items) drop(child, tally, false);
    return;
  }
  const { content } = item.note;
  if (content.kind === "interrupt")
    tally.add({ calls: content.calls, ns: isOutermost ? content.ns : 0, events: 0, interruptNs: content.ns });
  else if (content.kind !== "sequence" && content.kind !== "calledFrom") tally.events++;
}

/** Collects trees, and prunes them whenever they have grown to twice the number of items that are wanted. */
export class PrunedForest {
  roots: TreeItem[] = [];
  readonly dropped = new OmittedTally();
  private items = 0;
  private limit: number;

  /** `openNodes` gives the calls that have not returned, each after its caller. They are never pruned. */
  constructor(
    private readonly wanted: number,
    private readonly openNodes: () => readonly CallNode[],
  ) {
    this.limit = 2 * wanted;
  }

  add(item: TreeItem, parent: CallNode | undefined): void {
    (parent?.items ?? this.roots).push(item);
    if (++this.items <= this.limit) return;
    const open = this.openNodes();
    const kept = firstOf(this.wanted + open.length, byImportance(this.roots, open));
    this.roots = keepOnly(this.roots, kept, this.dropped, (node) => node);
    this.items = kept.size;
    this.limit = 2 * Math.max(this.wanted, this.items);
  }
}
