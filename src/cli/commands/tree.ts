import { unmatchedFunction } from "../../analysis/filter-advice.ts";
import { functionMatcher } from "../../analysis/glob.ts";
import { CallerTree, PathTree } from "../../analysis/path-tree.ts";
import { callPipeline } from "../../calls.ts";
import { Trace } from "../../model/trace.ts";
import { csvTable, jsonTable, textTable } from "../../render/table.ts";
import { TREE_KEYS, treeColumns, treeRows } from "../../render/tree-table.ts";
import type { Action, TREE_OPTIONS } from "../commands.ts";
import { callOptions, tableFormat } from "../options.ts";

export const execute: Action<typeof TREE_OPTIONS> = async (run, values) => {
  const format = tableFormat(values);
  const { callers } = values;
  const trace = new Trace();
  const tree = callers === undefined ? new PathTree(true) : new CallerTree(functionMatcher([callers]));
  await run.readThenWrite(trace, callPipeline(trace, callOptions(values), tree), () => {
    const unmatched = callers === undefined ? null : unmatchedFunction(trace, "--callers", callers);
    if (unmatched !== null) trace.ledger.notices.add(unmatched);
    const rows = treeRows(tree.root, callers !== undefined);
    if (format === "json") return jsonTable(rows);
    return format === "csv" ? csvTable(TREE_KEYS, rows) : textTable(treeColumns(rows), rows, values.unit ?? "auto");
  });
};
