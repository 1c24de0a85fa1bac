import { isLoss } from "../../model/note.ts";
import { type CallNode, isNode, type TreeItem } from "./call-node.ts";
import { bestFirst, errorPath, heaviestOf, heaviestPath } from "./walks.ts";

/** The heaviest path ends where no child takes this share of the slowest outermost call. */
const HEAVY_SHARE = 0.1;

/** The time to rank an item by. Of the notes only an interrupt has one, so the others come after all calls. */
function timeOf(item: TreeItem): number {
  if (isNode(item)) return item.call.leastNs;
  return item.note.content.kind === "interrupt" ? (item.note.content.ns ?? 0) : -1;
}

/** Adds the calls that returned an error, and those around them. Says whether there was one. */
function findErrors(items: readonly TreeItem[], found: Set<TreeItem>): boolean {
  const before = found.size;
  for (const item of items) {
    if (isNode(item) && !item.inIrq && (findErrors(item.items, found) || item.errno !== null)) found.add(item);
  }
  return found.size > before;
}

/**
 * Lists the items in the order in which an excerpt takes them, each after the call that it is in:
 *
 * 1. calls that are still open;
 * 2. the path of the error that an outermost call returned, down to where it arose;
 * 3. the heaviest path;
 * 4. losses, and then the rest by time. An error that the kernel handled itself counts as a heavy call;
 * 5. the insides of the scheduler.
 */
export function* byImportance(roots: readonly TreeItem[], open: readonly TreeItem[] = []): Generator<TreeItem> {
  const slowest = heaviestOf(roots.filter(isNode));
  const failed = heaviestOf(roots.filter(isNode).filter(({ errno }) => errno !== null));
  const heavyNs = HEAVY_SHARE * (slowest?.weightNs ?? 0);
  const first = new Set([
    ...open,
    ...errorPath(failed),
    ...heaviestPath(slowest, (child) => child.weightNs >= heavyNs),
  ]);
  yield* first;
  const withErrors = new Set<TreeItem>();
  findErrors(roots, withErrors);
  const rankOf = (item: TreeItem): number =>
    first.has(item) || (!isNode(item) && isLoss(item.note))
      ? Number.POSITIVE_INFINITY
      : Math.max(timeOf(item), withErrors.has(item) ? heavyNs : -1);
  const schedulers: CallNode[] = [];
  const belowOf = (item: TreeItem): TreeItem[] => (isNode(item) ? item.items : []);
  const outsideScheduler = (item: TreeItem): TreeItem[] => {
    const isMostlyWait =
      isNode(item) && item.call.fn?.role === "scheduler" && !item.items.some((one) => first.has(one));
    if (isMostlyWait) schedulers.push(item);
    return isMostlyWait ? [] : belowOf(item);
  };
  for (const item of bestFirst(roots, outsideScheduler, rankOf)) if (!first.has(item)) yield item;
  yield* bestFirst(schedulers.flatMap(belowOf), belowOf, rankOf);
}

/** A call that is shorter than this and holds no error comes after `count` of the `items`, whatever is added to `roots`. */
export function outrankedBelowNs(roots: readonly TreeItem[], items: Iterable<TreeItem>, count: number): number {
  const heavyNs = HEAVY_SHARE * (heaviestOf(roots.filter(isNode))?.weightNs ?? 0);
  return Math.min(heavyNs, Math.max(0, Float64Array.from(items, timeOf).sort().at(-count) ?? 0));
}
