// The main file of output/table/, which prints rows as aligned text, JSON or CSV. The other files have the columns.

import { formatDuration, type Unit } from "../../base/duration.ts";
import type { Bucket } from "../../base/histogram.ts";
import { printable, toJson } from "../printable.ts";

type TableFormat = "text" | "json" | "csv";

export interface Table<Row> {
  rows: Row[];
}

export function tableFormat({ json, csv }: { json?: boolean | undefined; csv?: boolean | undefined }): TableFormat {
  return json ? "json" : csv ? "csv" : "text";
}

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

/** A sum that lacks some of its terms is the least that the whole can be. */
export const sumColumn = <Row extends { partial: readonly string[] }>(
  header: string,
  key: KeyOf<Row, number | null> & string,
): TableColumn<Row> => ({
  header,
  cell: (row, unit) => `${row.partial.includes(key) ? ">=" : ""}${formatDuration(row[key] as number | null, unit)}`,
});

export const estimate = (ns: number | null, unit: Unit = "auto"): string =>
  ns === null ? "?" : `~${formatDuration(ns, unit)}`;

export const estimateColumn = <Row>(header: string, key: KeyOf<Row, number | null>): TableColumn<Row> => ({
  header,
  cell: (row, unit) => estimate(row[key] as number | null, unit),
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
  const cells = columns.map(({ header, cell }) => [header].concat(rows.map((row) => cell(row, unit))));
  const widths = cells.map((column) => column.reduce((width, { length }) => Math.max(width, length), 0));
  if (columns.at(-1)?.isText) widths[columns.length - 1] = 0;
  for (let line = 0; line <= rows.length; line++) {
    let text = "";
    for (let index = 0; index < columns.length; index++) {
      const cell = cells[index]?.[line] as string;
      const width = widths[index] as number;
      text += `${columns[index]?.isText ? cell.padEnd(width) : cell.padStart(width)}  `;
    }
    yield `${text.trimEnd()}\n`;
  }
}

/** A table as JSON, row by row, as one string of them all could be too long. */
function* jsonTable({ rows, ...others }: Table<unknown>): Generator<string> {
  yield toJson({ ...others, rows: [] }).slice(0, -2);
  for (const [index, row] of rows.entries()) yield `${index > 0 ? "," : ""}${toJson(row)}`;
  yield "]}\n";
}

function csvCell(value: unknown): string {
  if (Array.isArray(value)) return value.join(" ");
  if (typeof value !== "string") return value === null || value === undefined ? "" : String(value);
  // A spreadsheet would run a name such as =cmd() as a formula.
  const text = printable(value).replace(/^(?=\s*[=+\-@])/, "'");
  return /[",;]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** A table in any format. `keys` are the columns of CSV, where unknown is an empty cell. */
export function* printTable<Row>(
  format: TableFormat,
  table: Table<Row>,
  keys: readonly (keyof Row & string)[],
  text: () => Iterable<string>,
): Generator<string> {
  if (format !== "csv") return yield* format === "json" ? jsonTable(table) : text();
  yield `${keys.join(",")}\n`;
  for (const row of table.rows) yield `${keys.map((key) => csvCell(row[key])).join(",")}\n`;
}

export const SUMMARY_KEYS = ["count", "totalNs", "minNs", "meanNs", "p50Ns", "p95Ns", "p99Ns", "maxNs"] as const;

const BAR_WIDTH = 40;

export function histogramTable(buckets: readonly Bucket[], unit: Unit): Generator<string> {
  const most = Math.max(...buckets.map(({ count }) => count));
  const columns = [
    timeColumn<Bucket>("from", "fromNs"),
    timeColumn<Bucket>("below", "toNs"),
    countColumn<Bucket>("count", "count"),
    textColumn<Bucket>("", ({ count }) => `|${"#".repeat(Math.ceil((count * BAR_WIDTH) / most))}`),
  ];
  return textTable(columns, buckets, unit);
}
