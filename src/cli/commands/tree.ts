import { explainNoCalls, unmatchedFunction } from "../../analysis/filter/filter-advice.ts";
import { FlowTree } from "../../analysis/profile/flow-tree.ts";
import { CallerTree, PathTree } from "../../analysis/profile/path-tree.ts";
import { plural } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { functionMatcher } from "../../model/symbols.ts";
import { Trace } from "../../model/trace.ts";
import { csvTable, jsonTable, PARTIAL_SUMS, textTable } from "../../output/table/table.ts";
import { TREE_KEYS, treeColumns, treeRows } from "../../output/table/tree-table.ts";
import { callPipeline } from "../../run/call-pipeline.ts";
import type { TREE_OPTIONS } from "../command-options.ts";
import { callOptions, tableFormat } from "../options.ts";
import type { Action } from "../run.ts";

export const execute: Action<typeof TREE_OPTIONS> = async (run, values) => {
  const format = tableFormat(values);
  const { callers } = values;
  const trace = new Trace();
  if (callers !== undefined && values.sort === "flow") throw new UsageError("--sort flow does not go with --callers");
  const tree =
    callers === undefined
      ? new (values.sort === "flow" ? FlowTree : PathTree)(true)
      : new CallerTree(functionMatcher([callers]));
  await run.readThenWrite(trace, callPipeline(trace, callOptions(values), tree), () => {
    const unmatched = callers === undefined ? null : unmatchedFunction(trace, "--callers", callers);
    if (unmatched !== null) trace.diagnostics.notices.add(unmatched);
    if (tree.root.children().length === 0) explainNoCalls(trace);
    const maxLines = values["max-lines"];
    // The header is a line too.
    const rows = treeRows(tree, { brief: values.brief, maxRows: maxLines && maxLines - 1 });
    const dropped = tree.root.children().length - rows.filter(({ depth }) => depth === 0).length;
    if (dropped > 0) trace.diagnostics.notices.add(`--max-lines left out ${plural(dropped, "outermost function")}`);
    if (format === "text" && rows.some(({ partial }) => partial.length > 0))
      trace.diagnostics.notices.add(PARTIAL_SUMS);
    if (format === "json") return jsonTable(rows);
    return format === "csv"
      ? csvTable(values.sort === "flow" ? [...TREE_KEYS, "share"] : TREE_KEYS, rows)
      : textTable(treeColumns(rows), rows, values.unit ?? "auto");
  });
};
