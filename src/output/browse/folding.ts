import { StoredCall } from "../../analysis/store/stored-call.ts";
import { PathTotals } from "../../analysis/tree/path-tree.ts";
import { heaviestPath, type Tree } from "../../analysis/tree/walks.ts";
import { searchMatcher } from "../../base/glob.ts";
import { PerFunction } from "../../model/per-function.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Item, Row, View } from "./state.ts";

// Folding and searching, for the two views that are trees.

export const rowsOf = (items: readonly Item[], level = 0): Row[] =>
  items.map((item) => ({ item, level, isOpen: false }));

const childrenOf = (item: Item): Item[] =>
  item instanceof PathTotals ? item.byNet() : item instanceof StoredCall ? item.items() : [];

interface TreeNode extends Tree<TreeNode> {}

const isSame = (a: Item, b: Item): boolean =>
  a === b || (a instanceof StoredCall && b instanceof StoredCall && a.equals(b));

export const folds = ({ kind }: View, item: Item): boolean =>
  kind === "tree" ? childrenOf(item).length > 0 : kind === "graph" && item instanceof StoredCall && item.size > 1;

/** The index after the rows beneath `index`. */
function endOf(rows: readonly Row[], index: number): number {
  let end = index + 1;
  while ((rows[end]?.level ?? -1) > (rows[index]?.level ?? 0)) end++;
  return end;
}

const parentOf = (rows: readonly Row[], index: number): number =>
  rows.findLastIndex(({ level }, at) => at < index && level < (rows[index]?.level ?? 0));

export function unfold(view: View): View {
  const { rows, cursor } = view;
  const row = rows[cursor];
  if (row === undefined || row.isOpen || !folds(view, row.item)) return view;
  return {
    ...view,
    rows: rows
      .slice(0, cursor)
      .concat({ ...row, isOpen: true }, rowsOf(childrenOf(row.item), row.level + 1), rows.slice(cursor + 1)),
  };
}

/** Folds the row or, where it is not open, goes to its caller. */
export function fold(view: View): View {
  const { rows, cursor } = view;
  const row = rows[cursor];
  if (row?.isOpen)
    return { ...view, rows: rows.slice(0, cursor).concat({ ...row, isOpen: false }, rows.slice(endOf(rows, cursor))) };
  return row?.level ? { ...view, cursor: parentOf(rows, cursor) } : view;
}

/** Unfolds the row, and goes to one of its children. */
function into(view: View, child: Item): View {
  const open = unfold(view);
  return { ...open, cursor: open.rows.findIndex(({ item }, index) => index > view.cursor && isSame(item, child)) };
}

/** Goes down for as long as one child has more time than the call has to itself. */
export function alongHeaviest(view: View): View {
  const item = view.rows[view.cursor]?.item;
  if (!(item instanceof PathTotals || item instanceof StoredCall) || !folds(view, item)) return view;
  const selfNs = (node: TreeNode): number =>
    node.children().reduce((rest, child) => rest - child.weightNs, node.weightNs);
  const path = heaviestPath<TreeNode>(item, (child, parent) => child.weightNs > selfNs(parent));
  return unfold((path.slice(1) as Item[]).reduce(into, view));
}

/** Unfolds the rows along a path from the top, and puts the cursor on its last item. */
export function reveal(view: View, [top, ...below]: readonly Item[]): View {
  const cursor = view.rows.findIndex(({ item, level }) => level === 0 && top !== undefined && isSame(item, top));
  return below.reduce(into, { ...view, cursor });
}

/** The path to the first match beneath an item. */
function findBeneath(item: Item, matches: (fn: Fn | null) => boolean): Item[] | null {
  if (item instanceof StoredCall) {
    const { calls, row } = item;
    for (let at = row + 1, end = calls.endOf(row); at < end; at++) {
      const found = matches(calls.fnAt(at)) ? new StoredCall(calls, at) : null;
      if (found !== null) return [...found.ancestors().filter((above) => above.row > row), found];
    }
    return null;
  }
  for (const child of childrenOf(item)) {
    const path = child instanceof PathTotals && matches(child.fn) ? [] : findBeneath(child, matches);
    if (path !== null) return [child, ...path];
  }
  return null;
}

/** The next match after the cursor, round the end, and inside folded rows too. */
export function nextMatch(view: View, term: string, textOf: (item: Item) => string): View | null {
  const matches = searchMatcher(term);
  const verdicts = new PerFunction((fn) => fn !== null && matches(fn.label));
  const { rows, cursor, kind } = view;
  for (let step = 0; step <= rows.length && rows.length > 0; step++) {
    const index = (cursor + step) % rows.length;
    const { item, isOpen } = rows[index] as Row;
    if (step > 0 && matches(textOf(item))) return { ...view, cursor: index };
    const path = !isOpen && (kind === "tree" || kind === "graph") ? findBeneath(item, (fn) => verdicts.get(fn)) : null;
    if (path !== null) return path.reduce(into, { ...view, cursor: index });
  }
  return null;
}
