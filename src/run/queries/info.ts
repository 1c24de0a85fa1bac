import { Inventory, InventoryTap } from "../../analysis/profile/inventory.ts";
import type { LibraryOptions } from "../../base/option.ts";
import { Trace } from "../../model/trace.ts";
import { accountOf } from "../../output/input-account.ts";
import { toJson } from "../../output/printable.ts";
import { type Info, infoLine, infoRows } from "../../output/table/info-table.ts";
import { printTable, tableFormat } from "../../output/table/table.ts";
import { callPipeline } from "../call-pipeline.ts";
import { NESTING_OPTIONS, TABLE_OPTIONS } from "../options.ts";
import { ask, type Query } from "../query.ts";
import type { Sources } from "../sources.ts";

const OPTIONS = { json: TABLE_OPTIONS.json, csv: TABLE_OPTIONS.csv, ...NESTING_OPTIONS };

export type { Info };

export type InfoOptions = LibraryOptions<typeof OPTIONS>;

const QUERY: Query<typeof OPTIONS, Info> = {
  operands: "[FILE...]",
  summary: "What is in a trace, and what was lost or not understood",
  options: OPTIONS,
  examples: [["fgraph info trace.txt", "Account for every line"]],
  async answer(reader, options) {
    const [trace, inventory] = [new Trace(), new Inventory()];
    const { clock, symbols, diagnostics } = trace;
    const pipeline = callPipeline(trace, options, inventory);
    const records = new InventoryTap(inventory, symbols, pipeline.records);
    await reader.read(trace, { ...pipeline, records });
    const { calls, functions, cpus, pids, events, has, maxDepth, span } = inventory;
    return {
      ...accountOf(diagnostics),
      calls,
      functions: functions.size,
      maxDepth,
      tasks: pids.size || null,
      cpus: [...cpus].sort((a, b) => a - b),
      startNs: clock.absoluteNs(span?.firstNs ?? null),
      endNs: clock.absoluteNs(span?.lastNs ?? null),
      span: span && {
        from: clock.format(span.firstNs),
        to: clock.format(span.lastNs),
        durationNs: span.lastNs - span.firstNs,
      },
      recorded: Object.entries({ timestamps: span !== null, ...has }).flatMap(([name, isThere]) =>
        isThere ? name : [],
      ),
      events: Object.fromEntries(events),
    };
  },
  async show(screen, options) {
    const [format, result] = [tableFormat(options), await this.answer(screen, options)];
    screen.isQuiet = true;
    if (format === "json") return screen.write([`${toJson(result)}\n`]);
    const rows = infoRows(result);
    return screen.write(printTable(format, { rows }, ["name", "value"], () => rows.map(infoLine)));
  },
};

/** What is in a trace, and what was lost or not understood. */
export const info = (sources: Sources, options: InfoOptions = {}): Promise<Info> => ask(QUERY, [sources], options);
info.query = QUERY;
