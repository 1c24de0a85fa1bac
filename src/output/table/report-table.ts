import type { ReportRow } from "../../analysis/profile/report.ts";
import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { isTracerFrame } from "../../kernel/roles.ts";
import { cutLineEnd } from "../graph/fit-width.ts";
import { SUMMARY_KEYS, type TableColumn, textColumn, textTable } from "./table.ts";

/** The report's figures by their headers, which are also the values of `--sort`. */
export const REPORT_FIGURES = {
  count: "count",
  total: "totalNs",
  self: "selfNs",
  "self-cpu": "selfOnCpuNs",
  net: "netNs",
  "net-self": "netSelfNs",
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

type ReportFigure = (typeof REPORT_FIGURES)[keyof typeof REPORT_FIGURES];

export type ReportSort = keyof typeof REPORT_FIGURES | "name";

/** By plain self time, `schedule` would stand above everything that the CPUs did, and the tracer above the kernel. */
export const DEFAULT_SORT = "net-self";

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
  "partial",
  "overheadNs",
  "netNs",
  "netSelfNs",
] as const;

export const rowLabel = ({ name, module }: Pick<ReportRow, "name" | "module">): string =>
  module === null ? name : `${name} [${module}]`;

/** Sorts the rows by one figure: the greatest first, and unknown last. */
export function sortReport(rows: ReportRow[], sort: ReportSort): ReportRow[] {
  const byName = (a: ReportRow, b: ReportRow): number => (a.name < b.name ? -1 : Number(a.name > b.name));
  if (sort === "name") return rows.sort(byName);
  const key = REPORT_FIGURES[sort];
  const rank = (row: ReportRow): number => {
    if (key === "netNs") return row.netNs ?? row.totalNs ?? -1;
    if (key !== "selfOnCpuNs" && key !== "netSelfNs") return row[key] ?? -1;
    // Writing an event is the tracer's cost, also where the rest of that is not known.
    if (key === "netSelfNs" && isTracerFrame(row.name)) return 0;
    // Time that may have been on the CPU counts, or the slowest function could sink out of sight.
    return row.selfNs === null
      ? row.maxNs === null
        ? (row.totalNs ?? -1)
        : -1
      : (row[key] ?? row.selfOnCpuNs ?? 0) + row.unsureSelfNs;
  };
  return rows.sort((a, b) => rank(b) - rank(a) || b.count + b.unmeasured - a.count - a.unmeasured || byName(a, b));
}

/** Leaves out the figures that no row has. In a trace without durations, all that there is to count is untimed. */
export function presentFigures(rows: readonly ReportRow[]): [header: string, key: ReportFigure][] {
  if (rows.every(({ count }) => count === 0)) return [["count", "unmeasured"]];
  return Object.entries(REPORT_FIGURES).filter(([, key]) =>
    rows.some((row) => (key === "unmeasured" ? row[key] > 0 : row[key] !== null)),
  );
}

/** What stands before a figure that is not exact. Where short calls were never recorded, their time is in their callers' self time. */
export function markOf(row: ReportRow, key: ReportFigure): string {
  if (row[key] === null) return "";
  if (key === "netSelfNs" && row.partial.includes(key)) return ">=~";
  if (key === "netNs" || key === "netSelfNs") return "~";
  if (row.partial.length === 0) return "";
  if (row.partial.some((figure) => figure === key)) return ">=";
  if (!row.partial.includes("count")) return "";
  // A short interrupt or sleep was not recorded either, and passes for running.
  return key === "irqNs" || key === "offCpuNs" ? ">=" : key === "runningNs" || key.startsWith("self") ? "<=" : "";
}

export function reportColumns(rows: readonly ReportRow[], nameHeader: string): TableColumn<ReportRow>[] {
  const figures = presentFigures(rows).map(
    ([header, key]): TableColumn<ReportRow> => ({
      header,
      cell: key.endsWith("Ns")
        ? (row, unit) => markOf(row, key) + formatDuration(row[key], unit)
        : (row) => markOf(row, key) + row[key],
    }),
  );
  return [...figures, textColumn(nameHeader, rowLabel)];
}

/** The figures that a narrow terminal does without, first to last. */
const GIVES_WAY = [
  "p95",
  "min",
  "mean",
  "running",
  "self",
  "irq",
  "p99",
  "untimed",
  "p50",
  "off-cpu",
  "max",
  "self-cpu",
  "net",
  "total",
  "net-self",
  "count",
];
/** The room for names. Few are longer, and one of those should not cost all rows a figure. */
const USUAL_NAME = 32;
const GAP = 2;

/** Leaves out figures until the names are in view, but never the one that is sorted by. */
export function* fittedReport(
  columns: readonly TableColumn<ReportRow>[],
  rows: readonly ReportRow[],
  { sort, unit, width }: { readonly sort: ReportSort; readonly unit: Unit; readonly width: number },
): Generator<string> {
  const sized = columns.map((column) => ({
    ...column,
    width: rows.reduce((most, row) => Math.max(most, column.cell(row, unit).length), column.header.length),
  }));
  const name = sized.pop() as (typeof sized)[number];
  let figures = sized;
  const sortedBy = sized.some(({ header }) => header === sort) ? sort : "self-cpu";
  const room = (): number => figures.reduce((left, figure) => left - figure.width - GAP, width);
  for (const header of GIVES_WAY) {
    if (room() < Math.min(name.width, USUAL_NAME) && figures.length > 1)
      figures = figures.filter((figure) => figure.header !== header || header === sortedBy);
  }
  const nameWidth = Math.max(name.header.length, room());
  yield* textTable([...figures, { ...name, cell: (row) => cutLineEnd(name.cell(row, unit), nameWidth) }], rows, unit);
  const gone = sized.length - figures.length;
  if (gone > 0) yield `${cutLineEnd(`${plural(gone, "more column")}; \`| less -S\` shows all`, width)}\n`;
}

export const FIGURE_MEANINGS: Readonly<Record<string, string>> = {
  count: "The number of calls",
  total: "Their time, with all beneath them. Recursion is counted once.",
  self: "Their time without the calls beneath them",
  "self-cpu": "Self time without the time off the CPU",
  net: "An estimate of the total without the tracer's own cost",
  "net-self": "An estimate of self-cpu without the tracer's own cost",
  min: "The shortest call",
  mean: "The average call",
  p50: "The median call",
  p95: "95% of the calls took at most this long",
  p99: "99% of the calls took at most this long",
  max: "The longest call",
  running: "The part of the total that ran on the CPU",
  "off-cpu": "The part of the total that was asleep, or waiting for a CPU",
  irq: "The part of the total that interrupts took",
  untimed: "Calls without a duration. They are in no other figure.",
} satisfies Record<keyof typeof REPORT_FIGURES, string>;
