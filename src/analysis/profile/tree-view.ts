import { Heap } from "../../base/heap.ts";
import type { PathNode } from "./path-tree.ts";

/** A lock that takes this long on average was contended. */
const SLOW_NOISE_NS = 100_000;

export interface TreeViewOptions {
  readonly brief?: boolean | undefined;
  readonly maxRows?: number | undefined;
}

const isQuickNoise = ({ fn, weightNs, count }: PathNode): boolean =>
  fn?.role === "noise" && weightNs < SLOW_NOISE_NS * Math.max(1, count);

/** The paths to show: the heaviest, and with `brief` neither noise nor the insides of interrupts. */
export function shownPaths(
  root: PathNode,
  { brief, maxRows = Number.POSITIVE_INFINITY }: TreeViewOptions,
): (node: PathNode) => boolean {
  if (!brief && maxRows === Number.POSITIVE_INFINITY) return () => true;
  const shown = new Set<PathNode>();
  const candidates = new Heap<PathNode>((a, b) => (a.weightNs - b.weightNs || a.unmeasured - b.unmeasured) > 0);
  const outermost = new Set(root.children());
  for (const node of outermost) candidates.push(node);
  for (let node = candidates.pop(); node !== undefined && shown.size < maxRows; node = candidates.pop()) {
    shown.add(node);
    if (brief && node.fn?.role === "interrupt" && !outermost.has(node)) continue;
    for (const child of node.children())
      if (!brief || !(isQuickNoise(child) || child.fn?.irqBracket)) candidates.push(child);
  }
  return (node) => shown.has(node);
}
