import { Heap } from "../../base/heap.ts";
import { isLoss } from "../../model/note.ts";
import { CallNode, type TreeItem } from "./call-tree.ts";

/** Of the slowest outermost call. The heaviest path ends where no child takes this much. */
const HEAVY_SHARE = 0.1;

const isNode = (item: TreeItem): item is CallNode => item instanceof CallNode;

const errnoOf = ({ call }: CallNode): number | null => call.retval?.errno ?? null;

/** Other notes have no time, and come after all calls. */
function timeOf(item: TreeItem): number {
  if (isNode(item)) return item.call.leastNs;
  return item.note.content.kind === "interrupt" ? (item.note.content.ns ?? 0) : -1;
}

const slowestOf = (nodes: readonly CallNode[]): CallNode | undefined =>
  nodes.reduce<CallNode | undefined>((best, node) => (best && timeOf(best) >= timeOf(node) ? best : node), undefined);

function* pathFrom(
  top: CallNode | undefined,
  pick: (children: CallNode[]) => CallNode | undefined,
): Generator<CallNode> {
  for (let node = top; node !== undefined; node = pick(node.children.filter(isNode))) yield node;
}

/** Adds the calls that returned an error, and those around them. Says whether there was one. */
function findErrors(items: readonly TreeItem[], found: Set<TreeItem>): boolean {
  const before = found.size;
  for (const item of items) {
    if (isNode(item) && !item.call.inIrq && (findErrors(item.children, found) || errnoOf(item) !== null))
      found.add(item);
  }
  return found.size > before;
}

/**
 * Lists the items in the order in which an excerpt takes them, each after the call that it is in:
 *
 * 1. calls that are still open;
 * 2. the path of the error that an outermost call returned, down to where it arose;
 * 3. the heaviest path;
 * 4. losses, and then the rest by time. An error that the kernel handled itself counts as a heavy call.
 */
export function* byImportance(roots: readonly TreeItem[], open: readonly TreeItem[] = []): Generator<TreeItem> {
  const slowest = slowestOf(roots.filter(isNode));
  const failed = slowestOf(roots.filter(isNode).filter((root) => errnoOf(root) !== null));
  const heavyNs = HEAVY_SHARE * (slowest?.call.leastNs ?? 0);
  const errno = failed && errnoOf(failed);
  const errorPath = pathFrom(failed, (children) =>
    children.findLast((child) => !child.call.inIrq && errnoOf(child) === errno),
  );
  const heaviestPath = pathFrom(slowest, (children) => slowestOf(children.filter((child) => timeOf(child) >= heavyNs)));
  const first = new Set([...open, ...errorPath, ...heaviestPath]);
  yield* first;

  const withErrors = new Set<TreeItem>();
  findErrors(roots, withErrors);
  const candidates = new Heap<{ item: TreeItem; ns: number; order: number }>((a, b) =>
    a.ns === b.ns ? a.order < b.order : a.ns > b.ns,
  );
  let order = 0;
  const offer = (item: TreeItem): void => {
    const isVital = first.has(item) || (!isNode(item) && isLoss(item.note));
    const ns = isVital ? Number.POSITIVE_INFINITY : Math.max(timeOf(item), withErrors.has(item) ? heavyNs : -1);
    candidates.push({ item, ns, order: order++ });
  };
  roots.forEach(offer);
  for (let best = candidates.pop(); best !== undefined; best = candidates.pop()) {
    if (!first.has(best.item)) yield best.item;
    if (isNode(best.item)) best.item.children.forEach(offer);
  }
}
