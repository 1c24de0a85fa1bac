import type { PathNode } from "../../analysis/profile/path-tree.ts";
import { Distribution, type Statistics } from "../../base/distribution.ts";
import type { Fn } from "../../model/symbols.ts";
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
] as const;

/** Parents before their children, and the heaviest sibling first. */
export function treeRows(root: PathNode, isUpsideDown: boolean): TreeRow[] {
  const rows: TreeRow[] = [];
  const path: (Fn | null)[] = [];
  const visit = (node: PathNode): void => {
    const { fn, durations, selfNs, unmeasured } = node;
    const summary = (durations ?? new Distribution()).summary();
    // At the top of a tree of callers, recursive calls share a row with the calls that they are in.
    if (isUpsideDown && path.length === 0 && summary.count > 0) summary.totalNs = node.weightNs;
    const parent = path.length === 0 ? null : (path.at(-1)?.name ?? "?");
    const recursive = fn !== null && path.includes(fn);
    rows.push({
      name: fn?.name ?? "?",
      module: fn?.module ?? null,
      depth: path.length,
      parent,
      ...summary,
      selfNs: selfNs.value,
      unmeasured,
      recursive,
      partial: selfNs.isPartial ? ["selfNs"] : [],
    });
    path.push(fn);
    for (const child of node.children()) visit(child);
    path.pop();
  };
  for (const child of root.children()) visit(child);
  return rows;
}

export function treeColumns(rows: readonly TreeRow[]): TableColumn<TreeRow>[] {
  const times = rows.some(({ count }) => count > 0) ? (["total", "self", "p50", "p95", "p99", "max"] as const) : [];
  const name: TableColumn<TreeRow> = textColumn(
    "function",
    (row) => `${"  ".repeat(row.depth)}${rowLabel(row)}${row.recursive ? " (recursive)" : ""}`,
  );
  if (times.length === 0) return [countColumn<TreeRow>("count", "unmeasured"), name];
  return [
    countColumn<TreeRow>("count", "count"),
    ...times.map((header) => sumColumn<TreeRow>(header, `${header}Ns`)),
    ...(rows.some(({ unmeasured }) => unmeasured > 0) ? [countColumn<TreeRow>("untimed", "unmeasured")] : []),
    name,
  ];
}
