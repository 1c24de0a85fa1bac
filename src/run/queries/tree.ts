import { explainNoCalls, unmatchedFunction } from "../../analysis/filter/filter-advice.ts";
import { FlowTree } from "../../analysis/tree/flow-tree.ts";
import { CallerTree, PathTree } from "../../analysis/tree/path-tree.ts";
import { StackCalls } from "../../analysis/tree/stack-calls.ts";
import { type TreeRow, treeRows } from "../../analysis/tree/tree-rows.ts";
import { type LibraryOptions, option, section, shortening } from "../../base/option.ts";
import { choice, FLAG, limit, text } from "../../base/option-kinds.ts";
import { functionMatcher } from "../../model/symbols.ts";
import { Trace } from "../../model/trace.ts";
import { printTable, type Table, tableFormat, textTable } from "../../output/table/table.ts";
import { TREE_KEYS, treeColumns } from "../../output/table/tree-table.ts";
import { callPipeline } from "../call-pipeline.ts";
import { CALL_OPTIONS, TABLE_OPTIONS } from "../options.ts";
import { ask, type Query } from "../query.ts";
import type { Sources } from "../sources.ts";

const OPTIONS = {
  ...section("Table", {
    callers: {
      ...option("--callers", text("GLOB"), "Turn the tree upside down, from this function to its callers"),
      excludes: ["sort=flow"],
    },
    sort: option(
      "--sort",
      choice(["net", "time", "flow"]),
      "Children by their net time (the default), their measured time, or their usual order of call",
    ),
    brief: shortening("--brief", FLAG, "Shrink interrupts, and drop lock, RCU and preemption noise"),
    maxLines: shortening("--max-lines", limit(2), "Keep the heaviest paths that fit this many lines"),
  }),
  ...TABLE_OPTIONS,
  ...CALL_OPTIONS,
};

export type { TreeRow };

export type TreeOptions = LibraryOptions<typeof OPTIONS>;

const QUERY: Query<typeof OPTIONS, Table<TreeRow>> = {
  operands: "[FILE...]",
  summary: "Where the time goes, by call path",
  options: OPTIONS,
  examples: [
    ["fgraph tree -D 4 trace.dat", "The top four levels"],
    ["fgraph tree --callers schedule trace.dat", "Who sleeps, and for how long"],
  ],
  async answer(reader, options) {
    const { callers, sort, brief, maxLines } = options;
    const trace = new Trace();
    const isTarget = functionMatcher([callers ?? ""]);
    const create = () =>
      callers === undefined ? new (sort === "flow" ? FlowTree : PathTree)("durations") : new CallerTree(isTarget);
    const [ofCalls, ofStacks] = [create(), create()];
    const stacks = new StackCalls(trace, ofStacks, ofCalls, callers === undefined ? undefined : isTarget);
    await reader.read(trace, callPipeline(trace, options, stacks, { isOnlyTimed: true, needsCost: true }));
    const hasCallers = ({ root }: typeof ofCalls): boolean => root.children().some((top) => top.children().length > 0);
    const paths =
      stacks.isBetter || (callers !== undefined && hasCallers(ofStacks) && !hasCallers(ofCalls)) ? ofStacks : ofCalls;
    if (paths === ofStacks) stacks.noticeUse();
    const unmatched = callers === undefined ? null : unmatchedFunction(trace, "--callers", callers);
    if (unmatched !== null) trace.diagnostics.notice(...unmatched);
    else if (callers !== undefined && !hasCallers(paths)) trace.diagnostics.notice("noCallers", callers);
    const outermost = paths.root.children().length;
    if (outermost === 0) explainNoCalls(trace);
    paths.share.remark(trace.diagnostics, options.function?.[0] ?? callers ?? null);
    // The header is a line too.
    const rows = treeRows(paths, { brief, isMeasured: sort === "time", maxRows: maxLines && maxLines - 1 });
    const dropped = outermost - rows.filter(({ depth }) => depth === 0).length;
    if (dropped > 0) trace.diagnostics.notice("outermostLeftOut", dropped);
    return { rows };
  },
  async show(screen, options) {
    const format = tableFormat(options);
    const { rows } = await this.answer(screen, options);
    const keys = options.sort === "flow" ? ([...TREE_KEYS, "share"] as const) : TREE_KEYS;
    await screen.write(
      printTable(format, { rows }, keys, () => textTable(treeColumns(rows), rows, options.unit ?? "auto")),
    );
  },
};

/** Where the time goes: a row for each call path, parents before their children. */
export const tree = (sources: Sources, options: TreeOptions = {}): Promise<Table<TreeRow>> =>
  ask(QUERY, [sources], options);
tree.query = QUERY;
