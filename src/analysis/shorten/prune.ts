import type { Call } from "../../model/call.ts";
import { CallNode, type TreeItem } from "./call-tree.ts";
import { byImportance } from "./importance.ts";
import { OmittedTally } from "./omitted.ts";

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
    if (!(item instanceof CallNode) || item.children.length === 0) return item;
    const tally = new OmittedTally().add(item.omitted);
    const node = change(item);
    node.children = keepOnly(item.children, kept, tally, change);
    node.omitted = tally.isEmpty ? null : tally;
    return node;
  });
}

function drop(item: TreeItem, tally: OmittedTally, isOutermost: boolean): void {
  if (item instanceof CallNode) {
    const { call, omitted, children } = item;
    tally.addCalls(call.repeats, isOutermost ? call.durationNs : 0);
    for (const inside of [call.omitted, omitted]) if (inside !== null) tally.add({ ...inside, ns: 0 });
    for (const child of children) drop(child, tally, false);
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
  private readonly wanted: number;
  private readonly open = new Set<CallNode>();
  private items = 0;
  private limit: number;

  constructor(wanted: number) {
    this.wanted = wanted;
    this.limit = 2 * wanted;
  }

  /** The call stays open until `close`. */
  add(node: CallNode, parent: CallNode | undefined): void {
    this.open.add(node);
    this.addLeaf(node, parent);
  }

  addLeaf(item: TreeItem, parent: CallNode | undefined): void {
    (parent?.children ?? this.roots).push(item);
    if (++this.items <= this.limit) return;
    this.cutTo(this.wanted + this.open.size);
    this.limit = Math.max(2 * this.wanted, 2 * this.items);
  }

  close(node: CallNode, call: Call): void {
    node.call = call;
    this.open.delete(node);
  }

  private cutTo(count: number): void {
    const kept = new Set<TreeItem>();
    for (const item of byImportance(this.roots, this.open)) if (kept.add(item).size >= count) break;
    this.roots = keepOnly(this.roots, kept, this.dropped, (node) => node);
    this.items = kept.size;
  }
}
