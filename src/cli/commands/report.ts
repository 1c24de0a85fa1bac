import { explainNoCalls, unmatchedFunction } from "../../analysis/filter/filter-advice.ts";
import { Report } from "../../analysis/profile/report.ts";
import { UsageError } from "../../base/errors.ts";
import { Histogram } from "../../base/histogram.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { functionMatcher } from "../../model/symbols.ts";
import { Trace } from "../../model/trace.ts";
import {
  DEFAULT_SORT,
  explainFigures,
  fitReport,
  REPORT_FIGURES,
  REPORT_KEYS,
  type ReportSort,
  reportColumns,
  sortReport,
} from "../../output/table/report-table.ts";
import { csvTable, histogramTable, jsonTable, textTable } from "../../output/table/table.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import type { REPORT_OPTIONS } from "../command-options.ts";
import { oneOf } from "../option-kinds.ts";
import { callOptions, tableFormat } from "../options.ts";
import type { Action } from "../run.ts";

const SORTS = [...Object.keys(REPORT_FIGURES), "name"] as ReportSort[];

const showHistogram: Action<typeof REPORT_OPTIONS> = async (run, values) => {
  const format = tableFormat(values);
  const globs = values.histogram ? [values.histogram] : values.function;
  if (globs === undefined) throw new UsageError("--histogram needs a function, as in --histogram vfs_write");
  const matches = functionMatcher(globs);
  const [trace, histogram, sink] = [new Trace(), new Histogram(), new CallConsumer()];
  sink.leave = ({ fn, durationNs }) => {
    if (durationNs !== null && matches(fn)) histogram.add(durationNs);
  };
  await run.readThenWrite(trace, callPipeline(trace, callOptions(values), sink), () => {
    const buckets = histogram.buckets();
    if (buckets.length === 0)
      trace.diagnostics.notices.add(
        unmatchedFunction(trace, "--histogram", globs.join()) ?? `no call of ${globs} has a duration`,
      );
    if (format === "json") return jsonTable(buckets);
    return format === "csv" ? csvTable(["fromNs", "toNs", "count"], buckets) : histogramTable(buckets);
  });
};

export const execute: Action<typeof REPORT_OPTIONS> = async (run, values) => {
  if (values.histogram !== undefined) return showHistogram(run, values, null);
  const format = tableFormat(values);
  const sort = oneOf(SORTS)(values.sort ?? DEFAULT_SORT);
  const [trace, report] = [new Trace(), new Report(values.by)];
  await run.readThenWrite(trace, callPipeline(trace, callOptions(values), report), () => {
    const rows = sortReport(report.rows(), sort).slice(0, values.top);
    if (rows.length === 0) explainNoCalls(trace);
    if (format === "text") explainFigures(rows, trace.diagnostics.notices);
    if (format === "json") return jsonTable(rows);
    if (format === "csv") return csvTable(REPORT_KEYS, rows);
    const [columns, unit] = [reportColumns(rows, values.by ?? "function"), values.unit ?? "auto"];
    const width = run.destination.kind === "plain" ? 0 : process.stdout.columns;
    return textTable(
      width ? fitReport(columns, rows, { sort, unit, width }, trace.diagnostics.notices) : columns,
      rows,
      unit,
    );
  });
};
