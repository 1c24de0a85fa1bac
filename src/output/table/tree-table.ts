import type { TreeRow } from "../../analysis/tree/tree-rows.ts";
import { rowLabel } from "./report-table.ts";
import { countColumn, estimateColumn, SUMMARY_KEYS, sumColumn, type TableColumn, textColumn } from "./table.ts";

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
  "overheadNs",
  "netNs",
] as const;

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
    ...(rows.some(({ netNs }) => netNs !== null) ? [estimateColumn<TreeRow>("net", "netNs")] : []),
    ...times.map((header) => sumColumn<TreeRow>(header, `${header}Ns`)),
    ...(rows.some(({ unmeasured }) => unmeasured > 0) ? [countColumn<TreeRow>("untimed", "unmeasured")] : []),
    name,
  ];
}
