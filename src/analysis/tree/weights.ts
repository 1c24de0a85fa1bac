import type { PathTotals, PathTree } from "./path-tree.ts";

export interface Weighed {
  readonly node: PathTotals;
  readonly depth: number;
  readonly total: number;
  readonly self: number;
}

/** Shrinks `parts` in proportion where their sum is more than `whole`. */
function fitInto(whole: number, parts: readonly number[]): readonly number[] {
  const sum = parts.reduce((a, b) => a + b, 0);
  return sum <= whole ? parts : parts.map((part) => Math.floor((part * whole) / sum));
}

/**
 * Walks the paths, parents first, with weights that add up as a flame graph needs. The kernel truncates long
 * durations, so children can sum to a little more than their parent; then it is they that give way.
 */
export function* weigh({ root, hasDurations }: PathTree): Generator<Weighed> {
  const callCounts = new Map<PathTotals, number>();
  const countCalls = (node: PathTotals): number => {
    const calls = node.children().reduce((sum, child) => sum + countCalls(child), node.unmeasured);
    callCounts.set(node, calls);
    return calls;
  };
  if (!hasDurations) countCalls(root);
  const weightOf = (node: PathTotals): number => callCounts.get(node) ?? node.weightNs;

  const pending = root.children().map((node) => ({ node, depth: 0, total: weightOf(node) }));
  pending.reverse();
  for (let next = pending.pop(); next !== undefined; next = pending.pop()) {
    const children = next.node.children().reverse();
    const totals = fitInto(next.total, children.map(weightOf));
    yield {
      node: next.node,
      depth: next.depth,
      total: next.total,
      self: totals.reduce((rest, total) => rest - total, next.total),
    };
    for (const [index, node] of children.entries())
      pending.push({ node, depth: next.depth + 1, total: totals[index] ?? 0 });
  }
}
