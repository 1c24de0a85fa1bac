import { unmatchedFunction } from "../../analysis/filter/filter-advice.ts";
import { CallerTree, PathTree } from "../../analysis/profile/path-tree.ts";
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
  const tree = callers === undefined ? new PathTree(true) : new CallerTree(functionMatcher([callers]));
  await run.readThenWrite(trace, callPipeline(trace, callOptions(values), tree), () => {
    const unmatched = callers === undefined ? null : unmatchedFunction(trace, "--callers", callers);
    if (unmatched !== null) trace.diagnostics.notices.add(unmatched);
    const rows = treeRows(tree.root, callers !== undefined);
    if (format === "text" && rows.some(({ partial }) => partial.length > 0))
      trace.diagnostics.notices.add(PARTIAL_SUMS);
    if (format === "json") return jsonTable(rows);
    return format === "csv" ? csvTable(TREE_KEYS, rows) : textTable(treeColumns(rows), rows, values.unit ?? "auto");
  });
};
