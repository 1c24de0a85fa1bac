import { FlowTree } from "../../analysis/profile/flow-tree.ts";
import { CallerTree, type PathNode, type PathTree } from "../../analysis/profile/path-tree.ts";
import { shownPaths, type TreeViewOptions } from "../../analysis/profile/tree-view.ts";
import { Distribution, type Statistics } from "../../base/distribution.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import { rowLabel } from "./report-table.ts";
import { countColumn, SUMMARY_KEYS, sumColumn, type TableColumn, textColumn } from "./table.ts";

export interface TreeRow extends Statistics {
  name: string;
  module: string | null;
  depth: number;
  /** The name of the row above it in the tree. */
  parent: string | null;
  selfNs: number | null;
  unmeasured: number;
  /** The same function stands higher up on this path. */
  recursive: boolean;
  partial: "selfNs"[];
  /** With `--sort flow`, the part of its parent's calls that had it. */
  share?: number | null;
  /** How many of the paths directly beneath it are left out. */
  omittedPaths: number;
}

export const TREE_KEYS = [
  "name",
  "module",
  "depth",
  "parent",
  ...SUMMARY_KEYS,
  "selfNs",
  "unmeasured",
  "recursive",
  "partial",
  "omittedPaths",
] as const;

/** Parents before their children, and the heaviest sibling first. */
export function treeRows(tree: PathTree | CallerTree, view: TreeViewOptions = {}): TreeRow[] {
  const { root } = tree;
  const [isUpsideDown, isShown] = [tree instanceof CallerTree, shownPaths(root, view)];
  const rows: TreeRow[] = [];
  const path: (Fn | null)[] = [];
  const visit = (node: PathNode, above: PathNode): void => {
    const children = tree instanceof FlowTree ? tree.inOrder(node) : node.children();
    const { fn, durations, selfNs, unmeasured } = node;
    const summary = (durations ?? new Distribution()).summary();
    // At the top of a tree of callers, recursive calls share a row with the calls that they are in.
    if (isUpsideDown && path.length === 0 && summary.count > 0) summary.totalNs = node.weightNs;
    const parent = path.length === 0 ? null : fnName(path.at(-1));
    const recursive = fn !== null && path.includes(fn);
    rows.push({
      name: fnName(fn),
      module: fn?.module ?? null,
      depth: path.length,
      parent,
      ...summary,
      selfNs: selfNs.value,
      unmeasured,
      recursive,
      ...(tree instanceof FlowTree && { share: tree.shareOf(node, above) }),
      omittedPaths: children.filter((child) => !isShown(child)).length,
      partial: selfNs.isPartial ? ["selfNs"] : [],
    });
    path.push(fn);
    for (const child of children.filter(isShown)) visit(child, node);
    path.pop();
  };
  for (const child of root.children().filter(isShown)) visit(child, root);
  return rows;
}

/** Rounding must not make "nearly always" into "always", or "seldom" into "never". */
const SHARE: TableColumn<TreeRow> = {
  header: "share",
  cell: ({ share }) =>
    !share ? "" : share < 0.01 ? "<1%" : `${share === 1 ? 100 : Math.min(99, Math.round(100 * share))}%`,
};

export function treeColumns(rows: readonly TreeRow[]): TableColumn<TreeRow>[] {
  const times = rows.some(({ count }) => count > 0) ? (["total", "self", "p50", "p95", "p99", "max"] as const) : [];
  const name: TableColumn<TreeRow> = textColumn(
    "function",
    (row) =>
      `${"  ".repeat(row.depth)}${rowLabel(row)}${row.recursive ? " (recursive)" : ""}${row.omittedPaths > 0 ? ` (+${row.omittedPaths} more)` : ""}`,
  );
  const shares = rows.some(({ share }) => share !== undefined) ? [SHARE] : [];
  if (times.length === 0) return [countColumn<TreeRow>("count", "unmeasured"), ...shares, name];
  return [
    countColumn<TreeRow>("count", "count"),
    ...shares,
    ...times.map((header) => sumColumn<TreeRow>(header, `${header}Ns`)),
    ...(rows.some(({ unmeasured }) => unmeasured > 0) ? [countColumn<TreeRow>("untimed", "unmeasured")] : []),
    name,
  ];
}
