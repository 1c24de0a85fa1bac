import type { DiffRow } from "../../analysis/diff/compare.ts";
import { CHANGES, compare } from "../../analysis/diff/compare.ts";
import { Side } from "../../analysis/diff/side.ts";
import { verdictsOn } from "../../analysis/diff/verdicts.ts";
import { TraceError, UsageError } from "../../base/errors.ts";
import { Trace } from "../../model/trace.ts";
import type { Diff } from "../../output/table/diff-table.ts";
import { DIFF_KEYS, diffText, sideText, verdictText } from "../../output/table/diff-table.ts";
import { printTable, tableFormat } from "../../output/table/table.ts";
import { callPipeline } from "../call-pipeline.ts";
import { limit, PERCENT, repeated, text } from "../options/kinds.ts";
import type { LibraryOptions } from "../options/option.ts";
import { commandOption, option, section, shortening } from "../options/option.ts";
import { CALL_OPTIONS, TABLE_OPTIONS } from "../options/table.ts";
import type { Query } from "../query.ts";
import { ask } from "../query.ts";
import type { Sources } from "../sources.ts";

const DEFAULT_TOP = 5;
const LEAST_CALLS = 3;
const REGRESSION = 3;

const OPTIONS = {
  ...section("Runs", {
    base: commandOption("--base", repeated(text("FILE")), "A run from before the change; repeatable"),
    new: commandOption("--new", repeated(text("FILE")), "A run from after the change; repeatable"),
    failOver: option(
      "--fail-over",
      PERCENT,
      "Exit with status 3 if a median duration rose by more than this, such as 20%",
    ),
  }),
  ...section("Table", { top: shortening("--top", limit(1), "Rows for each kind of change (default 5 in text)") }),
  ...TABLE_OPTIONS,
  ...CALL_OPTIONS,
};

export type { Diff, DiffRow };
export type DiffOptions = LibraryOptions<typeof OPTIONS>;

const QUERY: Query<typeof OPTIONS, Diff> = {
  operands: "A B",
  summary: "What got slower or faster, appeared or vanished",
  options: OPTIONS,
  examples: [
    ["fgraph diff -F '*_fsync' old.dat new.dat", "One call on two kernels"],
    ["fgraph diff --base a1 --base a2 --new b1 --new b2 --fail-over 20%", "Fail a build that got slower"],
  ],
  split(operands, { base, new: changed }) {
    if (base && changed && operands.length === 0) return { files: [base, changed] };
    if (!base && !changed && operands.length === 2) return { files: operands.map((file) => [file]) };
    throw new UsageError("diff needs two traces, as in fgraph diff A B, or --base and --new for each run");
  },
  async answer(reader, options) {
    const [a, b] = [new Side(), new Side()];
    let trace = new Trace();
    for (const [index, runs] of reader.inputs.entries()) {
      for (const run of runs) {
        trace = new Trace();
        await reader.read(trace, callPipeline(trace, options, index === 0 ? a : b), { inputs: [run] });
      }
    }
    b.takeNamesOf(a);
    const all = compare(a, b);
    const ofKinds = CHANGES.map((change) => [change, all.filter((row) => row.change === change)] as const);
    const isAboutTime = all.some(({ change }) => change === "slower" || change === "faster");
    if (isAboutTime && Math.min(a.outermostCalls, b.outermostCalls) < LEAST_CALLS) trace.diagnostics.notice("fewCalls");
    const verdicts = options.failOver === undefined ? null : verdictsOn(a, b, options.failOver);
    if (verdicts?.length === 0)
      throw new TraceError("--fail-over has nothing to judge: no outermost function has a duration on both sides");
    const sumOf = ({ outermostCalls, totalNs, overhead, onCpuNs }: Side) => ({
      outermostCalls,
      totalNs: totalNs || null,
      overheadNs: overhead.within(Math.min(totalNs, onCpuNs)),
    });
    return {
      sides: { base: sumOf(a), new: sumOf(b) },
      counts: Object.fromEntries(ofKinds.map(([change, rows]) => [change, rows.length])) as Diff["counts"],
      ...(verdicts && { verdicts }),
      rows: ofKinds.flatMap(([, rows]) => rows.slice(0, options.top)),
    };
  },
  async show(screen, options) {
    const [format, result] = [tableFormat(options), await this.answer(screen, options)];
    const [{ unit = "auto", top = DEFAULT_TOP }, { sides, verdicts = [] }] = [options, result];
    const regressions = verdicts.filter(({ regressed }) => regressed);
    if (regressions.length > 0) screen.status = REGRESSION;
    const asText = (): string[] => [
      sideText("A", screen.files[0] ?? [], sides.base, unit),
      sideText("B", screen.files[1] ?? [], sides.new, unit),
      ...(regressions.length > 0 ? regressions : verdicts.slice(0, top)).map((one) => `${verdictText(one, unit)}\n`),
      ...diffText(result, top, unit),
    ];
    await screen.write(printTable(format, result, DIFF_KEYS, asText));
    if (format !== "text") for (const verdict of regressions) screen.warn(verdictText(verdict, unit));
  },
};

/** What got slower or faster, appeared or vanished. An array holds several runs of one side. */
export const diff = (base: Sources, changed: Sources, options: DiffOptions = {}): Promise<Diff> =>
  ask(QUERY, [base, changed], options);
diff.query = QUERY;
