import { CHANGES, type Change, type DiffRow } from "../../analysis/diff/compare.ts";
import type { Verdict } from "../../analysis/diff/verdicts.ts";
import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { printable } from "../printable.ts";
import { countColumn, type Table, type TableColumn, textColumn, textTable, timeColumn } from "./table.ts";

interface DiffSide {
  outermostCalls: number;
  totalNs: number | null;
  overheadNs: number | null;
}

export interface Diff extends Table<DiffRow> {
  sides: { base: DiffSide; new: DiffSide };
  /** How many rows each kind of change has without `top`. */
  counts: Record<Change, number>;
  /** Only with `failOver`. */
  verdicts?: Verdict[];
}

export const DIFF_KEYS = [
  "change",
  "name",
  "caller",
  "countA",
  "countB",
  "timeANs",
  "timeBNs",
  "deltaNs",
  "p50ANs",
  "p50BNs",
] as const;

function columnsFor(change: Change, hasMedians: boolean): TableColumn<DiffRow>[] {
  const name = textColumn<DiffRow>("function", (row) =>
    row.caller === null ? row.name : `${row.name}, in ${row.caller}`,
  );
  const effect: TableColumn<DiffRow> = {
    header: "effect",
    cell: ({ deltaNs }, unit) => `${(deltaNs ?? 0) > 0 ? "+" : ""}${formatDuration(deltaNs, unit)}`,
  };
  if (change === "appeared" || change === "vanished")
    return [effect, countColumn<DiffRow>("calls", change === "appeared" ? "countB" : "countA"), name];
  const [countA, countB] = [countColumn<DiffRow>("calls A", "countA"), countColumn<DiffRow>("calls B", "countB")];
  return [
    effect,
    hasMedians ? timeColumn<DiffRow>("self A", "p50ANs") : timeColumn<DiffRow>("mean A", "timeANs"),
    hasMedians ? timeColumn<DiffRow>("self B", "p50BNs") : timeColumn<DiffRow>("mean B", "timeBNs"),
    countA,
    countB,
    name,
  ];
}

const NOTABLE_TRACER_PERCENT = 10;

export function sideText(label: string, files: readonly string[], side: DiffSide, unit: Unit): string {
  const time = side.totalNs === null ? "" : `, ${formatDuration(side.totalNs, unit)}`;
  const percent = side.totalNs && side.overheadNs ? Math.floor((100 * side.overheadNs) / side.totalNs) : 0;
  const tracer = percent >= NOTABLE_TRACER_PERCENT ? `, at least ${percent}% of it the tracer's` : "";
  return `${label}: ${printable(files.join(", "))}${side.outermostCalls === 0 ? "" : `: ${plural(side.outermostCalls, "outermost call")}`}${time}${tracer}\n`;
}

export function verdictText({ name, p50ANs, p50BNs, noiseNs, regressed }: Verdict, unit: Unit): string {
  const [before, after, noise] = [p50ANs, p50BNs, noiseNs].map((ns) => formatDuration(ns, unit));
  const percent =
    p50ANs === 0 ? "" : ` (${p50BNs >= p50ANs ? "+" : ""}${Math.round((100 * (p50BNs - p50ANs)) / p50ANs)}%)`;
  const among = noiseNs === 0 ? "" : `; runs differ by up to ${noise}`;
  return `${regressed ? "regression" : "ok"}: the median of ${printable(name)} went from ${before} to ${after}${percent}${among}`;
}

export function* diffText({ rows, counts }: Diff, top: number, unit: Unit): Generator<string> {
  if (rows.length === 0) yield "\nno differences\n";
  for (const change of CHANGES) {
    const ofKind = rows.filter((row) => row.change === change);
    if (ofKind.length === 0) continue;
    if (change === "wrapper") {
      yield `\n${plural(counts[change], "wrapper")} came or went around the same calls; --json lists them\n`;
      continue;
    }
    yield `\n${change}${counts[change] > top ? ` (${top} of ${counts[change]})` : ""}:\n`;
    for (const line of textTable(
      columnsFor(
        change,
        ofKind.some(({ p50ANs, p50BNs, timeBNs }) => (p50ANs ?? p50BNs) !== null || timeBNs === null),
      ),
      ofKind.slice(0, top),
      unit,
    ))
      yield `  ${line}`;
  }
}
