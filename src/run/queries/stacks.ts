import { INSTANT } from "../../analysis/filter/time-range.ts";
import { OpenStacks, StacksAt } from "../../analysis/profile/open-stacks.ts";
import { type LibraryOptions, option, section } from "../../base/option.ts";
import { Trace } from "../../model/trace.ts";
import { STACK_KEYS, type StackRow, stacksText } from "../../output/table/stacks-table.ts";
import { printTable, type Table, tableFormat } from "../../output/table/table.ts";
import { callPipeline } from "../call-pipeline.ts";
import { CALL_OPTIONS, TABLE_OPTIONS } from "../options.ts";
import { ask, type Query } from "../query.ts";
import type { Sources } from "../sources.ts";

const OPTIONS = {
  ...section("Table", {
    at: option("--at", INSTANT, "Where each task was at this time: 812.5, or 10ms from the start"),
  }),
  ...TABLE_OPTIONS,
  ...CALL_OPTIONS,
};

export type { StackRow };

export type StacksOptions = LibraryOptions<typeof OPTIONS>;

const QUERY: Query<typeof OPTIONS, Table<StackRow>> = {
  operands: "[FILE...]",
  summary: "Where each task was when the trace ended",
  options: OPTIONS,
  examples: [["dmesg | fgraph stacks", "Read the dump of a crash or a hang"]],
  async answer(reader, options) {
    const trace = new Trace();
    const [{ clock, diagnostics }, { at }] = [trace, options];
    const open = at === undefined ? new OpenStacks(trace.symbols) : new StacksAt(at, clock);
    await reader.read(trace, callPipeline(trace, options, open));
    const { endNs } = open;
    const rows = open.stacks().flatMap(({ task, frames, isLastCall, isOlder = false }, stack) =>
      frames.map(({ call: { depth, fn, args, startNs, exit }, level }) => ({
        pid: task.pid,
        comm: task.comm,
        cpu: at === undefined ? task.cpu : (frames.at(-1)?.call.cpu ?? null),
        depth,
        name: fn?.name ?? null,
        module: fn?.module ?? null,
        args: args?.text ?? null,
        startNs: clock.absoluteNs(startNs),
        openNs: startNs === null || endNs === null || (exit !== "open" && at === undefined) ? null : endNs - startNs,
        stack,
        level,
        since: startNs === null ? null : clock.format(startNs),
        isLastCall,
        isOlder,
      })),
    );
    diagnostics.forget("leftOpen");
    if (at !== undefined && clock.firstNs === null) diagnostics.notice("atWithoutTimes");
    else if (rows.length === 0) diagnostics.notice("noStacks", at === undefined);
    else if (endNs === null) diagnostics.notice("stacksWithoutTimes");
    return { rows };
  },
  async show(screen, options) {
    const [format, table] = [tableFormat(options), await this.answer(screen, options)];
    await screen.write(printTable(format, table, STACK_KEYS, () => stacksText(table.rows, options.unit ?? "auto")));
  },
};

/** The calls that each task was in when the trace ended, or `at` another time, from the outermost. */
export const stacks = (sources: Sources, options: StacksOptions = {}): Promise<Table<StackRow>> =>
  ask(QUERY, [sources], options);
stacks.query = QUERY;
