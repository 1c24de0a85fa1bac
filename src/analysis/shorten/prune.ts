import { Heap } from "../../base/heap.ts";
import type { Call } from "../../model/call.ts";
import { isLoss, lineCountOf } from "../../model/note.ts";
import { CallNode, type TreeItem } from "./call-tree.ts";
import { OmittedTally } from "./omitted.ts";

interface Budget {
  readonly lines: number;
  /** What each outermost item takes beyond its own lines. */
  readonly linesPerRoot: number;
  /** Calls that have not returned yet, and so must stay. */
  readonly isOpen?: (node: CallNode) => boolean;
}

interface Candidate {
  readonly item: TreeItem;
  readonly parent: CallNode | null;
  readonly ns: number;
  readonly order: number;
}

/**
 * Cuts trees down to a number of lines, keeping the most expensive calls. What goes is counted on the
 * call that it was in, or in `dropped` for whole trees. Gives the trees that stay, and how many items they hold.
 */
function prune(
  roots: readonly TreeItem[],
  budget: Budget,
  dropped: OmittedTally,
): { roots: TreeItem[]; items: number } {
  const candidates = new Heap<Candidate>((a, b) => (a.ns === b.ns ? a.order < b.order : a.ns > b.ns));
  let order = 0;
  const offer = (item: TreeItem, parent: CallNode | null): void => {
    const isVital = item instanceof CallNode ? budget.isOpen?.(item) : isLoss(item.note);
    const ns = isVital ? Number.POSITIVE_INFINITY : item instanceof CallNode ? item.call.leastNs : -1;
    candidates.push({ item, parent, ns, order: order++ });
  };
  for (const root of roots) offer(root, null);

  const kept = new Set<TreeItem>();
  const opened = new Set<CallNode>();
  let lines = budget.lines;
  for (let best = candidates.pop(); best !== undefined; best = candidates.pop()) {
    const { item, parent } = best;
    const isNode = item instanceof CallNode;
    // A call's first child makes its one line into two.
    const extra = parent === null ? budget.linesPerRoot : opened.has(parent) ? 0 : 1;
    const cost = extra + (isNode ? 1 : lineCountOf(item.note));
    if (cost > lines && !(isNode && budget.isOpen?.(item))) continue;
    lines -= cost;
    kept.add(item);
    if (parent !== null) opened.add(parent);
    if (isNode) for (const child of item.children) offer(child, item);
  }

  const sift = (items: readonly TreeItem[], tally: () => OmittedTally): TreeItem[] =>
    items.filter((item) => {
      if (!kept.has(item)) drop(item, tally(), true);
      else if (item instanceof CallNode) item.children = sift(item.children, () => tallyOf(item));
      return kept.has(item);
    });
  return { roots: sift(roots, () => dropped), items: kept.size };
}

function tallyOf(node: CallNode): OmittedTally {
  node.omitted ??= new OmittedTally();
  return node.omitted;
}

function drop(item: TreeItem, tally: OmittedTally, isOutermost: boolean): void {
  if (item instanceof CallNode) {
    tally.addCalls(item.call.weight + (item.omitted?.calls ?? 0), isOutermost ? item.call.durationNs : 0);
    tally.events += (item.call.omitted?.events ?? 0) + (item.omitted?.events ?? 0);
    for (const child of item.children) drop(child, tally, false);
  } else {
    tally.events++;
  }
}

/** Collects trees, and prunes them whenever they have grown to twice the number of lines that are wanted. */
export class PrunedForest {
  roots: TreeItem[] = [];
  readonly dropped = new OmittedTally();
  private readonly lines: number;
  private readonly open = new Set<CallNode>();
  private items = 0;
  private limit: number;

  constructor(lines: number) {
    this.lines = lines;
    this.limit = 2 * lines;
  }

  /** The call stays open until `close`. */
  add(node: CallNode, parent: CallNode | undefined): void {
    this.open.add(node);
    this.addLeaf(node, parent);
  }

  addLeaf(item: TreeItem, parent: CallNode | undefined): void {
    (parent?.children ?? this.roots).push(item);
    if (++this.items <= this.limit) return;
    this.cutTo(this.lines + 2 * this.open.size, 0);
    this.limit = Math.max(2 * this.lines, 2 * this.items);
  }

  close(node: CallNode, call: Call): void {
    node.call = call;
    this.open.delete(node);
  }

  cutTo(lines: number, linesPerRoot: number): void {
    const pruned = prune(this.roots, { lines, linesPerRoot, isOpen: (node) => this.open.has(node) }, this.dropped);
    this.roots = pruned.roots;
    this.items = pruned.items;
  }
}
