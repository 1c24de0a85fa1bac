import { CHANGES, compare, type DiffRow } from "../../analysis/diff/compare.ts";
import { Side } from "../../analysis/diff/side.ts";
import { verdictsOn } from "../../analysis/diff/verdicts.ts";
import { type StepChange, StepComparison } from "../../analysis/outline/compare-steps.ts";
import { OutlineTree } from "../../analysis/outline/outline-tree.ts";
import { type OutlineStep, stepsOf } from "../../analysis/outline/steps.ts";
import { compareProfiles, profilerRows } from "../../analysis/profile/profiler-rows.ts";
import type { ReportRow } from "../../analysis/profile/report.ts";
import { TraceError, UsageError } from "../../base/errors.ts";
import { commandOption, type LibraryOptions, option, section, shortening, type Values } from "../../base/option.ts";
import { FLAG, limit, PERCENT, repeated, text } from "../../base/option-kinds.ts";
import { Trace } from "../../model/trace.ts";
import { changeLines, noChangeLine } from "../../output/graph/outline-text.ts";
import { DIFF_KEYS, type Diff, diffText, sideText, verdictText } from "../../output/table/diff-table.ts";
import { printTable, type Table, tableFormat } from "../../output/table/table.ts";
import { callPipeline } from "../call-pipeline.ts";
import { CALL_OPTIONS, TABLE_OPTIONS } from "../options.ts";
import { ask, type Query, type Reader } from "../query.ts";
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
  ...section("Table", {
    outline: {
      ...option("--outline", FLAG, "Compare the paths of the calls, and not their times"),
      excludes: ["failOver", "top", "csv", "unit"],
    },
    top: shortening("--top", limit(1), "Rows for each kind of change (default 5 in text)"),
  }),
  ...TABLE_OPTIONS,
  ...CALL_OPTIONS,
};

export type { Diff, DiffRow, StepChange };

export interface OutlineDiff extends Table<StepChange> {
  /** The steps that only one side has, in too few calls to count as a change. */
  rareSteps: string[];
}

export type DiffOptions = LibraryOptions<typeof OPTIONS>;

async function timeChanges(reader: Reader, options: Values<typeof OPTIONS>): Promise<Diff> {
  const [a, b] = [new Side(), new Side()];

  const profiles: [ReportRow[][], ReportRow[][]] = [[], []];
  for (const [index, runs] of reader.inputs.entries()) {
    for (const run of runs) {
      const [trace, side] = [new Trace(), index === 0 ? a : b];
      const { openCalls } = side;

      await reader.read(trace, callPipeline(trace, options, side, { needsCost: true }), { inputs: [run] });
      // Every run ends inside some call. It matters here only if that is one of those compared.
      if (side.openCalls === openCalls) trace.diagnostics.forget("leftOpen");
      else if (options.function !== undefined) trace.diagnostics.notice("openCallsNotCompared");
      if (trace.profile.size > 0) profiles[index]?.push(profilerRows(trace, options));
    }
  }
  b.takeNamesOf(a);
  const tables = profiles.flat().length;
  if (tables > 0 && tables < reader.inputs.flat().length)
    throw new TraceError("a table of the function profiler can be compared only with another");
  const all = tables === 0 ? compare(a, b) : compareProfiles(...profiles);
  const ofKinds = CHANGES.map((change) => [change, all.filter((row) => row.change === change)] as const);
  const verdicts = options.failOver === undefined ? null : verdictsOn(a, b, options.failOver);
  if (verdicts?.length === 0)
    throw new TraceError("--fail-over has nothing to judge: no outermost function has a duration on both sides");
  const sumOf = ({ outermostCalls, totalNs, overheadNs }: Side) => ({
    outermostCalls,
    totalNs: totalNs || null,
    overheadNs: overheadNs.value && Math.min(Math.max(0, overheadNs.value), totalNs),
  });
  return {
    sides: { base: sumOf(a), new: sumOf(b) },
    counts: Object.fromEntries(ofKinds.map(([change, rows]) => [change, rows.length])) as Diff["counts"],
    ...(verdicts && { verdicts }),
    rows: ofKinds.flatMap(([, rows]) => rows.slice(0, options.top)),
  };
}

async function pathChanges(reader: Reader, options: Values<typeof OPTIONS>): Promise<OutlineDiff> {
  const sides: OutlineStep[][] = [];
  for (const runs of reader.inputs) {
    if (runs.length > 1) throw new UsageError("--outline compares one run with another");
    const [trace, tree] = [new Trace(), new OutlineTree()];
    await reader.read(trace, callPipeline(trace, options, tree), { inputs: runs });
    if (trace.profile.size > 0)
      throw new TraceError("the function profiler's tables have no paths; leave out --outline");
    sides.push(stepsOf(tree, options.function !== undefined));
  }
  const [[base = [], changed = []], comparison] = [sides, new StepComparison()];
  if (base.length + changed.length === 0) throw new TraceError("neither trace has a call to compare");
  const rows = comparison.compare({ children: base, calls: 1 }, { children: changed, calls: 1 });
  return { rareSteps: [...comparison.rare], rows };
}

const QUERY: Query<typeof OPTIONS, Diff | OutlineDiff> = {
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
  answer: (reader, options) => (options.outline ? pathChanges : timeChanges)(reader, options),
  async show(screen, options) {
    const format = tableFormat(options);
    if (options.outline) {
      const changes = await pathChanges(screen, options);
      const { rows, rareSteps } = changes;
      return screen.write(
        printTable(format, changes, [], () => (rows.length === 0 ? [noChangeLine(rareSteps)] : changeLines(rows))),
      );
    }
    const result = await timeChanges(screen, options);
    const [{ unit = "auto", top = DEFAULT_TOP }, { sides, verdicts = [] }] = [options, result];
    const regressions = verdicts.filter(({ regressed }) => regressed);
    if (regressions.length > 0) screen.status = REGRESSION;
    const fewest = Math.min(sides.base.outermostCalls, sides.new.outermostCalls);
    const isChancy = fewest > 0 && fewest < LEAST_CALLS && result.counts.slower + result.counts.faster > 0;
    const asText = (): string[] => [
      sideText("A", screen.files[0] ?? [], sides.base, unit),
      sideText("B", screen.files[1] ?? [], sides.new, unit),
      ...(regressions.length > 0 ? regressions : verdicts.slice(0, top)).map((one) => `${verdictText(one, unit)}\n`),
      ...diffText(result, top, unit),
      isChancy ? "\nA side has too few calls to tell a change in time from noise.\n" : "",
    ];
    await screen.write(printTable(format, result, DIFF_KEYS, asText));
    if (format !== "text") for (const verdict of regressions) screen.warn(verdictText(verdict, unit));
  },
};

/** What got slower or faster, appeared or vanished. An array holds several runs of one side. */
export function diff(base: Sources, changed: Sources, options: DiffOptions & { outline: true }): Promise<OutlineDiff>;
export function diff(base: Sources, changed: Sources, options?: DiffOptions): Promise<Diff>;
export function diff(base: Sources, changed: Sources, options: DiffOptions = {}): Promise<Diff | OutlineDiff> {
  return ask(QUERY, [base, changed], options);
}
diff.query = QUERY;
