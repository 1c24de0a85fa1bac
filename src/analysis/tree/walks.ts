import { Heap } from "../../base/heap.ts";

/** A node of any tree of calls: a merged path, a call as an object, or a call in the store. */
export interface Tree<Self> {
  /** Its time, or the least that it can have been. */
  readonly weightNs: number;
  children(): readonly Self[];
}

export const heaviestOf = <Node extends { readonly weightNs: number }>(nodes: readonly Node[]): Node | undefined =>
  nodes.reduce<Node | undefined>((best, node) => (best && best.weightNs >= node.weightNs ? best : node), undefined);

function pathFrom<Node>(top: Node | undefined, pick: (node: Node) => Node | undefined): Node[] {
  const path: Node[] = [];
  for (let node = top; node !== undefined; node = pick(node)) path.push(node);
  return path;
}

/** The path from `top` down through the heaviest children, for as long as they are `isHeavy`. */
export function heaviestPath<Node extends Tree<Node>>(
  top: Node | undefined,
  isHeavy: (child: Node, parent: Node) => boolean,
): Node[] {
  return pathFrom(top, (node) => {
    const child = heaviestOf(node.children());
    return child !== undefined && isHeavy(child, node) ? child : undefined;
  });
}

/** The calls that returned the same error as `top`, down to the one that it arose in. */
export function errorPath<Node extends Tree<Node> & { readonly errno: number | null; readonly inIrq: boolean }>(
  top: Node | undefined,
): Node[] {
  return pathFrom(top, (node) => node.children().findLast(({ inIrq, errno }) => !inIrq && errno === node.errno));
}

/** Lists nodes by their rank, each after its parent. To prune a tree is to keep the first so many. */
export function* bestFirst<Node>(
  roots: readonly Node[],
  below: (node: Node) => readonly Node[],
  rankOf: (node: Node) => number,
): Generator<Node> {
  const heap = new Heap<{ node: Node; rank: number; order: number }>((a, b) =>
    a.rank === b.rank ? a.order < b.order : a.rank > b.rank,
  );
  let order = 0;
  const offer = (node: Node): void => heap.push({ node, rank: rankOf(node), order: order++ });
  roots.forEach(offer);
  for (let best = heap.pop(); best !== undefined; best = heap.pop()) {
    yield best.node;
    below(best.node).forEach(offer);
  }
}

export function firstOf<Node>(count: number, nodes: Iterable<Node>): Set<Node> {
  const kept = new Set<Node>();
  for (const node of nodes) if (kept.add(node).size >= count) break;
  return kept;
}
