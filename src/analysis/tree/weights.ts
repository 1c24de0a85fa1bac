import type { PathTotals, PathTree } from "./path-tree.ts";

export interface Weighed {
  readonly node: PathTotals;
  readonly depth: number;
  readonly total: number;
  readonly self: number;
}

/**
 * Walks the paths, parents first, with weights that add up as a flame graph needs. The kernel truncates long
 * durations, so children can sum to a little more than their parent; then it is they that give way, in proportion.
 */
export function* weigh({ root, hasDurations }: PathTree): Generator<Weighed> {
  const callCounts = new Map<PathTotals, number>();
  const countCalls = (node: PathTotals): number => {
    const calls = node.children().reduce((sum, child) => sum + countCalls(child), node.unmeasured);
    callCounts.set(node, calls);
    return calls;
  };
  if (!hasDurations) countCalls(root);
  const weightOf = (node: PathTotals): number => (hasDurations ? node.weightNs : (callCounts.get(node) as number));

  const pending = root.children().map((node) => ({ node, depth: 0, total: weightOf(node), self: 0 }));
  pending.reverse();
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const children = next.node.children();
    let sum = 0;
    for (const child of children) sum += weightOf(child);
    next.self = next.total;
    for (let node = children.pop(); node !== undefined; node = children.pop()) {
      const total = sum <= next.total ? weightOf(node) : Math.floor((weightOf(node) * next.total) / sum);
      next.self -= total;
      pending.push({ node, depth: next.depth + 1, total, self: 0 });
    }
    yield next;
  }
}
