import type { ReportRow } from "../../analysis/profile/report.ts";
import { countColumn, SUMMARY_KEYS, type TableColumn, textColumn, timeColumn } from "./table.ts";

/** The report's figures by their headers, which are also the values of `--sort`. */
export const REPORT_FIGURES = {
  count: "count",
  total: "totalNs",
  self: "selfNs",
  "self-cpu": "selfOnCpuNs",
  min: "minNs",
  mean: "meanNs",
  p50: "p50Ns",
  p95: "p95Ns",
  p99: "p99Ns",
  max: "maxNs",
  running: "runningNs",
  "off-cpu": "offCpuNs",
  irq: "irqNs",
  untimed: "unmeasured",
} as const satisfies Record<string, keyof ReportRow>;

export type ReportSort = keyof typeof REPORT_FIGURES | "name";

/** By plain self time, `schedule` would stand above everything that the CPUs did. */
export const DEFAULT_SORT = "self-cpu";

export const REPORT_KEYS = [
  "name",
  "module",
  ...SUMMARY_KEYS,
  "selfNs",
  "selfOnCpuNs",
  "runningNs",
  "offCpuNs",
  "irqNs",
  "unmeasured",
] as const;

export const rowLabel = ({ name, module }: Pick<ReportRow, "name" | "module">): string =>
  module === null ? name : `${name} [${module}]`;

/** The greatest first, and unknown last. */
export function sortReport(rows: ReportRow[], sort: ReportSort): ReportRow[] {
  const byName = (a: ReportRow, b: ReportRow): number => (a.name < b.name ? -1 : Number(a.name > b.name));
  if (sort === "name") return rows.sort(byName);
  const key = REPORT_FIGURES[sort];
  return rows.sort(
    (a, b) => (b[key] ?? -1) - (a[key] ?? -1) || b.count + b.unmeasured - a.count - a.unmeasured || byName(a, b),
  );
}

/** Leaves out the figures that no row has. */
export function presentFigures(
  rows: readonly ReportRow[],
): [header: string, key: (typeof REPORT_FIGURES)[keyof typeof REPORT_FIGURES]][] {
  return Object.entries(REPORT_FIGURES).filter(
    ([, key]) => key === "count" || rows.some((row) => (key === "unmeasured" ? row[key] > 0 : row[key] !== null)),
  );
}

export function reportColumns(rows: readonly ReportRow[], nameHeader: string): TableColumn<ReportRow>[] {
  const figures = presentFigures(rows).map(([header, key]) =>
    (key.endsWith("Ns") ? timeColumn : countColumn)<ReportRow>(header, key),
  );
  return [...figures, textColumn(nameHeader, rowLabel)];
}
