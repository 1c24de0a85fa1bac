import { CHANGES, compare } from "../../analysis/diff/compare.ts";
import { Side } from "../../analysis/diff/side.ts";
import { verdictsOn } from "../../analysis/diff/verdicts.ts";
import { TraceError, UsageError } from "../../base/errors.ts";
import { Trace } from "../../model/trace.ts";
import { DIFF_KEYS, diffText, sideText, verdictText } from "../../output/table/diff-table.ts";
import { csvTable, jsonTable } from "../../output/table/table.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import type { DIFF_OPTIONS } from "../command-options.ts";
import { callOptions, tableFormat } from "../options.ts";
import { type Action, warn } from "../run.ts";

const DEFAULT_TOP = 5;
const REGRESSION = 3;

export const execute: Action<typeof DIFF_OPTIONS> = async (run, values) => {
  const format = tableFormat(values);
  const { unit = "auto", top, "fail-over": limit } = values;
  const { base = run.files.slice(0, 1), new: changed = run.files.slice(1, 2) } = values;
  const isNamed = values.base !== undefined;
  if (isNamed !== (values.new !== undefined) || run.files.length !== (isNamed ? base.length + changed.length : 2)) {
    throw new UsageError("diff needs two traces, as in fgraph diff A B, or --base and --new for each run");
  }
  const read = async (files: readonly string[]): Promise<Side> => {
    const side = new Side();
    for (const file of files) {
      const trace = new Trace();
      await run.read(trace, callPipeline(trace, callOptions(values), side), { files: [file] });
    }
    return side;
  };
  const [a, b] = [await read(base), await read(changed)];
  const all = compare(a, b);
  const rows = CHANGES.flatMap((change) => all.filter((row) => row.change === change).slice(0, top));
  const verdicts = limit === undefined ? null : verdictsOn(a, b, limit);
  if (verdicts?.length === 0)
    throw new TraceError("--fail-over has nothing to judge: no outermost function has a duration on both sides");
  const hasRegression = verdicts?.some(({ regressed }) => regressed) ?? false;
  if (hasRegression) run.status = REGRESSION;
  const shown = (verdicts ?? []).filter(
    ({ regressed }, index) => regressed || (!hasRegression && index < (top ?? DEFAULT_TOP)),
  );
  if (format === "text") {
    const sides = [sideText("A", base, a, unit), sideText("B", changed, b, unit)];
    await run.write([
      ...sides,
      ...shown.map((verdict) => `${verdictText(verdict, unit)}\n`),
      ...diffText(all, top ?? DEFAULT_TOP, unit),
    ]);
    return;
  }
  await run.write(
    format === "json" ? jsonTable(rows, verdicts === null ? {} : { verdicts }) : csvTable(DIFF_KEYS, rows),
  );
  if (hasRegression) for (const verdict of shown) warn(verdictText(verdict, unit));
};
