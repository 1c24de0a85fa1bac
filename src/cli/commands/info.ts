import { Inventory } from "../../analysis/profile/inventory.ts";
import { formatDuration } from "../../base/duration.ts";
import { accountOf } from "../../model/diagnostics.ts";
import { FORMATS, type Format } from "../../model/formats.ts";
import { Trace } from "../../model/trace.ts";
import { printable, toJson } from "../../output/printable.ts";
import { csvTable } from "../../output/table/table.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import type { INFO_OPTIONS } from "../command-options.ts";
import { tableFormat } from "../options.ts";
import type { Action } from "../run.ts";

type Row = { name: string; value: string | number; indent?: true };

function rowsOf(
  { clock, diagnostics }: Trace,
  { calls, functions, cpus, pids, events, has, maxDepth, span }: Inventory,
): Row[] {
  const { formats, lines, findings, notices } = accountOf(diagnostics);
  const part = (name: string, value: number): Row => ({ name, value, indent: true });
  const recorded = Object.entries({ timestamps: span !== null, ...has }).flatMap(([name, isThere]) =>
    isThere ? [name] : [],
  );
  return [
    { name: "format", value: formats.map((format) => FORMATS[format as Format]).join(", ") || "no records" },
    { name: formats.includes("dat") ? "records" : "lines", value: lines.total },
    part("used", lines.used),
    part("header or blank", lines.header),
    part("not understood", lines.notUnderstood),
    { name: "calls", value: calls.total },
    part("complete", calls.complete),
    part("without entry", calls.noEntry),
    part("without return", calls.noReturn),
    { name: "functions", value: functions.size },
    { name: "greatest depth", value: maxDepth ?? "?" },
    { name: "tasks", value: pids.size || "?" },
    { name: "cpus", value: cpus.size || "?" },
    {
      name: "time",
      value:
        span === null
          ? "?"
          : `${clock.format(span.firstNs)} to ${clock.format(span.lastNs)}, ${formatDuration(span.lastNs - span.firstNs)}`,
    },
    { name: "recorded", value: recorded.join(", ") || "names only" },
    { name: "events", value: [...events.values()].reduce((a, b) => a + b, 0) },
    ...[...events].sort((a, b) => b[1] - a[1]).map(([name, count]) => part(name, count)),
    { name: "damaged", value: diagnostics.damaged ? "yes" : "no" },
    ...[...findings.map(({ message }) => message), ...notices].map((value) => ({ name: "note", value })),
  ];
}

export const execute: Action<typeof INFO_OPTIONS> = async (run, values) => {
  const format = tableFormat(values);
  const [trace, inventory] = [new Trace(), new Inventory()];
  const nesting = callPipeline(trace, { nest: values.nest, maxHeld: values["max-held"] }, inventory);
  run.isQuiet = true;
  await run.readThenWrite(trace, inventory.tap(trace.symbols, nesting), () => {
    const rows = rowsOf(trace, inventory);
    if (format === "csv") return csvTable(["name", "value"], rows);
    if (format === "text")
      return rows.map(
        ({ name, value, indent }) => `${printable(`${`${indent ? "  " : ""}${name}`.padEnd(24)} ${value}`)}\n`,
      );
    const { calls, functions, cpus, pids, events, maxDepth, span } = inventory;
    const contents = {
      calls,
      functions: functions.size,
      maxDepth,
      tasks: pids.size || null,
      cpus: [...cpus].sort((a, b) => a - b),
      startNs: trace.clock.absoluteNs(span?.firstNs ?? null),
      endNs: trace.clock.absoluteNs(span?.lastNs ?? null),
    };
    return [`${toJson({ ...accountOf(trace.diagnostics), ...contents, events: Object.fromEntries(events) })}\n`];
  });
};
