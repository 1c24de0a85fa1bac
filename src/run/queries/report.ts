import { explainNoCalls, unmatchedFunction } from "../../analysis/filter/filter-advice.ts";
import { profilerRows } from "../../analysis/profile/profiler-rows.ts";
import { Report, type ReportRow } from "../../analysis/profile/report.ts";
import { UsageError } from "../../base/errors.ts";
import { type Bucket, Histogram } from "../../base/histogram.ts";
import { type LibraryOptions, option, section, shortening, type Values } from "../../base/option.ts";
import { choice, limit, text } from "../../base/option-kinds.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { Notice } from "../../model/notices.ts";
import type { Fn } from "../../model/symbols.ts";
import { functionMatcher } from "../../model/symbols.ts";
import { Trace } from "../../model/trace.ts";
import {
  DEFAULT_SORT,
  fittedReport,
  REPORT_FIGURES,
  REPORT_KEYS,
  type ReportSort,
  reportColumns,
  sortReport,
} from "../../output/table/report-table.ts";
import { histogramTable, printTable, type Table, tableFormat, textTable } from "../../output/table/table.ts";
import { callPipeline } from "../call-pipeline.ts";
import { CALL_OPTIONS, TABLE_OPTIONS } from "../options.ts";
import { ask, type Query, type Reader } from "../query.ts";
import type { Sources } from "../sources.ts";

const SORTS = [...Object.keys(REPORT_FIGURES), "name"] as ReportSort[];

const OPTIONS = {
  ...section("Table", {
    sort: option("--sort", choice(SORTS, "COLUMN"), "Sort by this column, or by name (default net-self)"),
    top: shortening("--top", limit(1), "Only the first N rows"),
    by: option("--by", choice(["function", "task", "cpu", "module"]), "What a row stands for"),
    histogram: {
      ...option(
        "--histogram",
        { ...text("GLOB"), parse: (words) => words.at(-1) ?? "" },
        "Show how the durations of this function are spread",
      ),
      excludes: ["sort", "top", "by"],
    },
  }),
  ...TABLE_OPTIONS,
  ...CALL_OPTIONS,
};

type Options = Values<typeof OPTIONS>;

export type { Bucket, ReportRow };

export type ReportOptions = LibraryOptions<typeof OPTIONS>;

/** Gathers the durations of the calls that match. */
class DurationSpread extends CallConsumer {
  readonly histogram = new Histogram();

  constructor(private readonly matches: (fn: Fn | null) => boolean) {
    super();
  }

  override leave({ fn, durationNs }: Call): void {
    if (durationNs !== null && this.matches(fn)) this.histogram.add(durationNs);
  }
}

async function spreadOf(reader: Reader, options: Options): Promise<Table<Bucket>> {
  const globs = options.histogram ? [options.histogram] : options.function;
  if (globs === undefined) throw new UsageError("--histogram needs a function, as in --histogram vfs_write");
  const [trace, sink] = [new Trace(), new DurationSpread(functionMatcher(globs))];
  await reader.read(trace, callPipeline(trace, options, sink));
  const rows = sink.histogram.buckets();
  const lack: Notice = unmatchedFunction(trace, "--histogram", globs.join()) ?? ["noDuration", globs.join()];
  if (rows.length === 0) trace.diagnostics.notice(...lack);
  return { rows };
}

/** With a clock that counts jiffies, most calls take no time, and the others a millisecond or more. */
function tickOf(rows: readonly ReportRow[]): number | null {
  const leastNs = rows.reduce(
    (least, { maxNs, minNs }) => Math.min(least, minNs || maxNs || least),
    Number.POSITIVE_INFINITY,
  );
  return rows.some(({ p50Ns }) => p50Ns === 0) && leastNs >= 900_000 && Number.isFinite(leastNs) ? leastNs : null;
}

async function totalsOf(reader: Reader, options: Options): Promise<Table<ReportRow>> {
  const [trace, totals] = [new Trace(), new Report(options.by)];
  await reader.read(trace, callPipeline(trace, options, totals, { isOnlyTimed: true, needsCost: true }));
  const isByFunction = (options.by ?? "function") === "function";
  if (trace.profile.size > 0 && !isByFunction)
    throw new UsageError("the function profiler's tables have only functions; leave out --by");
  const all = trace.profile.size > 0 ? profilerRows(trace, options) : totals.rows();
  const rows = sortReport(all, options.sort ?? DEFAULT_SORT).slice(0, options.top);
  totals.share.remark(trace.diagnostics, options.function?.[0] ?? null);
  if (!isByFunction && options.function !== undefined && options.depth !== 1)
    trace.diagnostics.notice("percentilesOfAll");
  const tickNs = tickOf(all);
  if (tickNs !== null) trace.diagnostics.notice("coarseClock", tickNs);
  if (rows.length === 0) explainNoCalls(trace);
  return { rows };
}

const QUERY: Query<typeof OPTIONS, Table<ReportRow> | Table<Bucket>> = {
  operands: "[FILE...]",
  summary: "Where the time goes, by function",
  options: OPTIONS,
  examples: [
    ["fgraph report --top 20 trace.dat", "The functions that used the most CPU"],
    ["fgraph report --histogram vfs_write trace.dat", "The spread of one function's times"],
  ],
  answer: (reader, options) => (options.histogram === undefined ? totalsOf : spreadOf)(reader, options),
  async show(screen, options) {
    const format = tableFormat(options);
    if (options.histogram !== undefined) {
      const spread = await spreadOf(screen, options);
      return screen.write(
        printTable(format, spread, ["fromNs", "toNs", "count"], () =>
          histogramTable(spread.rows, options.unit ?? "auto"),
        ),
      );
    }
    const { rows } = await totalsOf(screen, options);
    const { sort = DEFAULT_SORT, by = "function", unit = "auto" } = options;
    const asText = (): Iterable<string> => {
      const [columns, { width, notice }] = [reportColumns(rows, by), screen];
      if (rows.some(({ selfNs, selfOnCpuNs }) => selfNs !== null && selfOnCpuNs === null)) notice("unknownSleep");
      return width ? fittedReport(columns, rows, { sort, unit, width }) : textTable(columns, rows, unit);
    };
    return screen.write(printTable(format, { rows }, REPORT_KEYS, asText));
  },
};

/** Where the time goes: a row for each function, or with `histogram` for each span of durations. */
export function report(sources: Sources, options: ReportOptions & { histogram: string }): Promise<Table<Bucket>>;
export function report(sources: Sources, options?: ReportOptions): Promise<Table<ReportRow>>;
export function report(sources: Sources, options: ReportOptions = {}): Promise<Table<ReportRow> | Table<Bucket>> {
  return ask(QUERY, [sources], options);
}
report.query = QUERY;
