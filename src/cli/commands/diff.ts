import { CHANGES, type Change, compare, type DiffRow, Profile } from "../../analysis/profile/diff.ts";
import { formatDuration, plural, type Unit } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { Trace } from "../../model/trace.ts";
import { printable } from "../../output/printable.ts";
import {
  countColumn,
  csvTable,
  jsonTable,
  type TableColumn,
  textColumn,
  textTable,
  timeColumn,
} from "../../output/table/table.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import type { DIFF_OPTIONS } from "../command-options.ts";
import { callOptions, tableFormat } from "../options.ts";
import type { Action } from "../run.ts";

const DEFAULT_TOP = 5;
const KEYS = ["change", "name", "caller", "countA", "countB", "timeANs", "timeBNs", "deltaNs"] as const;

function columnsFor(change: Change): TableColumn<DiffRow>[] {
  const name = textColumn<DiffRow>("function", (row) =>
    row.caller === null ? row.name : `${row.name}, in ${row.caller}`,
  );
  const effect: TableColumn<DiffRow> = {
    header: "effect",
    cell: ({ deltaNs }, unit) => `${deltaNs > 0 ? "+" : ""}${formatDuration(deltaNs, unit)}`,
  };
  if (change === "appeared" || change === "vanished")
    return [effect, countColumn<DiffRow>("calls", change === "appeared" ? "countB" : "countA"), name];
  const [countA, countB] = [countColumn<DiffRow>("calls A", "countA"), countColumn<DiffRow>("calls B", "countB")];
  return [
    effect,
    timeColumn<DiffRow>("self A", "timeANs"),
    timeColumn<DiffRow>("self B", "timeBNs"),
    countA,
    countB,
    name,
  ];
}

function* text(
  files: readonly string[],
  sides: readonly Profile[],
  rows: readonly DiffRow[],
  top: number,
  unit: Unit,
): Generator<string> {
  for (const [index, { totalNs, outermostCalls }] of sides.entries()) {
    const time = totalNs > 0 ? `, ${formatDuration(totalNs, unit)}` : "";
    yield `${"AB"[index]}: ${printable(files[index] ?? "")}: ${plural(outermostCalls, "outermost call")}${time}\n`;
  }
  if (rows.length === 0) yield "\nno differences\n";
  for (const change of CHANGES) {
    const ofKind = rows.filter((row) => row.change === change);
    if (ofKind.length === 0) continue;
    if (change === "wrapper") {
      yield `\n${plural(ofKind.length, "wrapper")} came or went around the same calls; --json lists them\n`;
      continue;
    }
    yield `\n${change}${ofKind.length > top ? ` (${top} of ${ofKind.length})` : ""}:\n`;
    for (const line of textTable(columnsFor(change), ofKind.slice(0, top), unit)) yield `  ${line}`;
  }
}

export const execute: Action<typeof DIFF_OPTIONS> = async (run, values) => {
  const format = tableFormat(values);
  if (run.files.length !== 2) throw new UsageError("diff needs two traces: fgraph diff A B");
  const sides = [new Profile(), new Profile()] as const;
  for (const [index, file] of run.files.entries()) {
    const trace = new Trace();
    await run.read(trace, callPipeline(trace, callOptions(values), sides[index] as Profile), { files: [file] });
  }
  const all = compare(...sides);
  const rows = CHANGES.flatMap((change) => all.filter((row) => row.change === change).slice(0, values.top));
  if (format === "text") await run.write(text(run.files, sides, all, values.top ?? DEFAULT_TOP, values.unit ?? "auto"));
  else await run.write(format === "json" ? jsonTable(rows) : csvTable(KEYS, rows));
};
