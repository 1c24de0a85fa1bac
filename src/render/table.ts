import type { Bucket } from "../analysis/histogram.ts";
import { formatDuration, type Unit } from "../model/duration.ts";
import { printable, toJson } from "./printable.ts";

export type TableFormat = "text" | "json" | "csv";

export interface TableColumn<Row> {
  readonly header: string;
  readonly cell: (row: Row, unit: Unit) => string;
  readonly isText?: boolean;
}

type KeyOf<Row, Value> = { [Key in keyof Row]-?: Row[Key] extends Value ? Key : never }[keyof Row];

export const timeColumn = <Row>(header: string, key: KeyOf<Row, number | null>): TableColumn<Row> => ({
  header,
  cell: (row, unit) => formatDuration(row[key] as number | null, unit),
});

export const countColumn = <Row>(header: string, key: KeyOf<Row, number | null | undefined>): TableColumn<Row> => ({
  header,
  cell: (row) => String(row[key] ?? "?"),
});

export const textColumn = <Row>(header: string, text: (row: Row) => string): TableColumn<Row> => ({
  header,
  cell: (row) => printable(text(row)),
  isText: true,
});

/** Aligned columns. Names go last, so that a long one moves nothing. */
export function* textTable<Row>(
  columns: readonly TableColumn<Row>[],
  rows: readonly Row[],
  unit: Unit,
): Generator<string> {
  const widths = columns.map(({ header, cell }) =>
    rows.reduce((width, row) => Math.max(width, cell(row, unit).length), header.length),
  );
  const line = (cellOf: (column: TableColumn<Row>) => string): string => {
    const cells = columns.map((column, index) => {
      const width = index === columns.length - 1 && column.isText ? 0 : (widths[index] ?? 0);
      return column.isText ? cellOf(column).padEnd(width) : cellOf(column).padStart(width);
    });
    return `${cells.join("  ").trimEnd()}\n`;
  };
  yield line(({ header }) => header);
  for (const row of rows) yield line(({ cell }) => cell(row, unit));
}

/** `{"rows": [...]}`, with any other fields before the rows. */
export function* jsonTable(rows: Iterable<object>, others: object = {}): Generator<string> {
  yield toJson({ ...others, rows: [] }).slice(0, -2);
  let comma = "";
  for (const row of rows) {
    yield `${comma}${toJson(row)}`;
    comma = ",";
  }
  yield "]}\n";
}

function csvCell(value: unknown): string {
  if (typeof value !== "string") return value === null || value === undefined ? "" : String(value);
  // A spreadsheet would run a name such as =cmd() as a formula.
  const text = printable(value).replace(/^(?=\s*[=+\-@])/, "'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** Unknown is an empty cell. */
export function* csvTable<Row>(
  keys: readonly (keyof Row & string)[],
  rows: Iterable<Row>,
  hasHeader = true,
): Generator<string> {
  if (hasHeader) yield `${keys.join(",")}\n`;
  for (const row of rows) yield `${keys.map((key) => csvCell(row[key])).join(",")}\n`;
}

export const SUMMARY_KEYS = ["count", "totalNs", "minNs", "meanNs", "p50Ns", "p95Ns", "p99Ns", "maxNs"] as const;

const BAR_WIDTH = 40;

export function histogramTable(buckets: readonly Bucket[]): Generator<string> {
  const most = Math.max(...buckets.map(({ count }) => count));
  const columns = [
    timeColumn<Bucket>("from", "fromNs"),
    timeColumn<Bucket>("below", "toNs"),
    countColumn<Bucket>("count", "count"),
    textColumn<Bucket>("", ({ count }) => `|${"#".repeat(Math.ceil((count * BAR_WIDTH) / most))}`),
  ];
  return textTable(columns, buckets, "auto");
}
