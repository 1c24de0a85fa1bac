import { type LatencyRow, OBJECT_KEYS, type Split } from "../../analysis/latency/latency-tally.ts";
import type { PairingRules } from "../../analysis/latency/pairing-rules.ts";
import type { Unit } from "../../base/duration.ts";
import { printable } from "../printable.ts";
import {
  countColumn,
  histogramTable,
  SUMMARY_KEYS,
  type TableColumn,
  textColumn,
  textTable,
  timeColumn,
} from "../table/table.ts";

export function latencyKeys({ failed, bytesOf }: PairingRules, split: Split | null): (keyof LatencyRow)[] {
  return [
    "name",
    ...(split ? [split] : []),
    ...SUMMARY_KEYS,
    "unpaired",
    ...(failed ? (["errors"] as const) : []),
    ...(bytesOf ? OBJECT_KEYS : []),
  ];
}

export function* latencyText(
  { failed, bytesOf }: PairingRules,
  split: Split | null,
  rows: readonly LatencyRow[],
  unit: Unit,
): Generator<string> {
  const columns: TableColumn<LatencyRow>[] = [
    ...(bytesOf
      ? OBJECT_KEYS.map((key) => countColumn<LatencyRow>(key.endsWith("Bytes") ? "bytes" : key, key))
      : [countColumn<LatencyRow>("count", "count"), timeColumn<LatencyRow>("total", "totalNs")]),
    ...(["min", "p50", "p95", "p99", "max"] as const).map((header) => timeColumn<LatencyRow>(header, `${header}Ns`)),
    ...(failed ? [countColumn<LatencyRow>("errors", "errors")] : []),
    ...(split ? [textColumn<LatencyRow>(split, (row) => row[split] ?? "")] : []),
    textColumn("name", ({ name }) => name),
  ];
  yield* textTable(columns, rows, unit);
  for (const row of rows) {
    if (row.histogram === undefined) continue;
    yield `\n${printable(split ? `${row.name}, ${split} ${row[split]}` : row.name)}\n`;
    yield* histogramTable(row.histogram);
  }
}
