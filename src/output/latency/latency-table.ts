// The main file of output/latency/, which prints the tables, single pairs and heat map of `fgraph latency`.

import type { PairingRules } from "../../analysis/events/pairing-rules.ts";
import { type LatencyRow, OBJECT_KEYS, type Split } from "../../analysis/latency/latency-tally.ts";
import type { Unit } from "../../base/duration.ts";
import type { Unpaired } from "../../model/notices.ts";
import { printable } from "../printable.ts";
import {
  countColumn,
  histogramTable,
  SUMMARY_KEYS,
  type Table,
  type TableColumn,
  textColumn,
  textTable,
  timeColumn,
} from "../table/table.ts";
import { type PairDescription, pairText } from "./pair-text.ts";

export interface UnpairedStart {
  name: string;
  key: string;
  startNs: number;
  reason: Unpaired;
  line: string;
}

/** docs/latency.md describes the fields. */
export interface LatencyTable extends Table<LatencyRow> {
  intervalStartNs?: number;
  span?: { from: string; to: string };
  slow?: PairDescription[];
  unpaired?: UnpairedStart[];
}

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
  { rows, span, slow = [] }: LatencyTable,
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
  if (span !== undefined) yield `${span.from} to ${span.to}\n`;
  for (const pair of slow) yield pairText(pair, unit);
  yield* textTable(columns, rows, unit);
  for (const row of rows) {
    if (row.histogram === undefined) continue;
    yield `\n${printable(split ? `${row.name}, ${split} ${row[split]}` : row.name)}\n`;
    yield* histogramTable(row.histogram, unit);
  }
}
