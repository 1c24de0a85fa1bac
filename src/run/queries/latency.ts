import { chainRules } from "../../analysis/events/pairing-rules.ts";
import type { LatencyRow } from "../../analysis/latency/latency-tally.ts";
import { type Detail, SCOPES } from "../../analysis/latency/pair-detail.ts";
import { PRESETS } from "../../analysis/latency/presets.ts";
import { parseDuration } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { commandOption, type LibraryOptions, libraryOption, option, section, type Values } from "../../base/option.ts";
import { choice, FLAG, limit, optionalList, repeated, TIME, text } from "../../base/option-kinds.ts";
import { DEFAULT_MAX_HELD } from "../../model/limits.ts";
import { Trace } from "../../model/trace.ts";
import { Heatmap } from "../../output/latency/heatmap.ts";
import { type LatencyTable, latencyKeys, latencyText } from "../../output/latency/latency-table.ts";
import { pairText } from "../../output/latency/pair-text.ts";
import { printable } from "../../output/printable.ts";
import { printTable, tableFormat } from "../../output/table/table.ts";
import { INPUT_OPTIONS, PLACE_OPTIONS, TABLE_OPTIONS } from "../options.ts";
import { type PairListener, PairTables } from "../pair-tables.ts";
import { ask, type Query, type Reader } from "../query.ts";
import type { Sources } from "../sources.ts";

const PRESET_NAMES = Object.keys(PRESETS) as (keyof typeof PRESETS)[];

const OPTIONS = {
  preset: libraryOption(choice(PRESET_NAMES)),
  ...section("Pairs", {
    event: option(
      "-e --event",
      repeated(text("EVENT")),
      "A step: EVENT[/FILTER/key=FIELD/], or several joined by commas",
    ),
    key: option(
      "-k --key",
      text("FIELDS"),
      "The field, or fields such as dev,sector, that ties a start to its end (default pid)",
    ),
    cycle: option("--cycle", FLAG, "Also pair the last step with the first"),
    thanNs: option("--than", TIME, "Print each pair longer than this, such as 10ms"),
    slowest: option("--slowest", limit(1), "Print the N slowest pairs"),
    detail: option(
      "--detail",
      optionalList("LIST", "all"),
      "Add what happened in between; narrow or widen it with =samecpu,sametask,samekey,-1ms,+1ms",
    ),
    unpaired: option("--unpaired", FLAG, "List the starts that found no end"),
  }),
  ...section("Table", {
    by: option("--by", choice(["name", "key", "task", "cpu", "stack"]), "What a row stands for"),
    intervalNs: option("--interval", TIME, "One table for each span of trace time, such as 1s"),
    histogram: option("--histogram", FLAG, "Show how each row's latencies are spread"),
    heatmap: commandOption("--heatmap", text("FILE"), "Draw time against latency into this SVG file"),
  }),
  ...TABLE_OPTIONS,
  csv: { ...TABLE_OPTIONS.csv, excludes: ["unit", "thanNs", "slowest", "detail", "unpaired", "histogram"] },
  ...PLACE_OPTIONS,
  ...INPUT_OPTIONS,
};

export type { LatencyRow, LatencyTable };

export type LatencyOptions = LibraryOptions<typeof OPTIONS>;

/** A margin is before the start with a minus, after the end with a plus, and both without a sign. */
function parseDetail(words: readonly string[]): Detail {
  let [beforeNs, afterNs] = [0, 0];
  for (const word of words) {
    const [, sign, margin] = /^([-+]?)([\d.].*)$/.exec(word) ?? [];
    if (margin !== undefined && sign !== "+") beforeNs = parseDuration(margin);
    if (margin !== undefined && sign !== "-") afterNs = parseDuration(margin);
    if (margin === undefined && !SCOPES.some((scope) => scope === word)) {
      throw new UsageError(`--detail: "${word}" is not one of ${SCOPES.join(", ")}, or a margin such as -1ms or +1ms`);
    }
  }
  return { beforeNs, afterNs, scopes: SCOPES.filter((scope) => words.includes(scope)) };
}

/** Settles what is paired, and how the pairs are grouped. */
function prepare(options: Values<typeof OPTIONS>) {
  const { preset, event, key, cycle = false, thanNs, by = preset === "rundelay" ? "task" : "name" } = options;
  const detail = options.detail && parseDetail(options.detail);
  if (preset !== undefined && (event ?? key ?? (cycle || undefined)) !== undefined)
    throw new UsageError(`${preset} has its own events and key; leave out -e, --key and --cycle`);
  if (preset === undefined && event === undefined)
    throw new UsageError(`name a preset (${PRESET_NAMES.join(", ")}), or steps with -e START -e END`);
  if (by === "stack" && preset !== "kmem") throw new UsageError("--by stack is for the kmem preset");
  if (options.intervalNs === 0) throw new UsageError("--interval must be longer than 0");
  const trace = new Trace();
  const rules =
    preset === undefined ? chainRules(event ?? [], key ?? "pid", cycle) : PRESETS[preset](trace, by === "stack");
  const split = by === "name" || by === "stack" ? null : by;
  const slowest = options.slowest ?? (detail !== undefined && thanNs === undefined ? 1 : undefined);
  const settings = { ...options, split, slowest, detail, maxHeld: options.maxHeld ?? DEFAULT_MAX_HELD };
  const read = (reader: Reader, listener: PairListener): Promise<void> => {
    const { records, backlog } = new PairTables(trace, rules, settings, listener);
    return reader.read(trace, { records, needsFlags: rules.needsFlags }, { backlog });
  };
  return { clock: trace.clock, rules, split, read };
}

const QUERY: Query<typeof OPTIONS, LatencyTable | LatencyTable[]> = {
  operands: `[${PRESET_NAMES.join("|")}] [FILE...]`,
  summary: "How long from one event to another, and what happened in between",
  options: OPTIONS,
  examples: [
    ["fgraph latency syscalls trace.dat", "A row for each system call"],
    ["fgraph latency rundelay --detail trace.dat", "The worst wait for a CPU, and who had it"],
    ["fgraph latency -e softirq_raise -e softirq_entry --key cpu trace.dat", "Any two events"],
  ],
  split(operands) {
    const preset = PRESET_NAMES.find((name) => name === operands[0]);
    return { options: { preset }, files: [operands.slice(preset === undefined ? 0 : 1)] };
  },
  async answer(reader, options) {
    const tables: LatencyTable[] = [];
    await prepare(options).read(reader, { table: (table) => tables.push(table) });
    return options.intervalNs === undefined ? (tables[0] ?? { rows: [] }) : tables;
  },
  // A live trace has no end, so each table and slow pair is printed as soon as it is known.
  async show(screen, options) {
    const [format, { clock, rules, split, read }] = [tableFormat(options), prepare(options)];
    const { unit = "auto", preset, event } = options;
    const picture =
      options.heatmap === undefined ? null : { save: screen.fileWriter(options.heatmap), heatmap: new Heatmap() };
    const { out } = screen;
    let tables = 0;
    await read(screen, {
      heatmap: picture?.heatmap,
      table(table) {
        const { intervalStartNs } = table;
        const isTimed = format === "csv" && intervalStartNs !== undefined;
        const keys = [...(isTimed ? (["intervalStartNs"] as const) : []), ...latencyKeys(rules, split)];
        const rows = table.rows.map((row) => ({ ...(isTimed && { intervalStartNs }), ...row }));
        const lines = [...printTable(format, { ...table, rows }, keys, () => latencyText(rules, split, table, unit))];
        if (tables++ > 0 && format !== "json") lines[0] = format === "csv" ? "" : `\n${lines[0]}`;
        for (const line of lines) out.text(line);
      },
      ...(format === "text" && {
        slow: (pair) => out.text(pairText(pair, unit)),
        unpaired: ({ reason, line }) => out.text(`unpaired (${reason}): ${printable(line)}\n`),
      }),
    });
    await picture?.save(picture.heatmap.svg(`${preset ?? event?.join(" -> ")}: ${screen.title}`, clock));
  },
};

/** How long from one event to another: one table, or with `intervalNs` one for each span of time. */
export function latency(sources: Sources, options: LatencyOptions & { intervalNs: number }): Promise<LatencyTable[]>;
export function latency(sources: Sources, options: LatencyOptions): Promise<LatencyTable>;
export function latency(sources: Sources, options: LatencyOptions): Promise<LatencyTable | LatencyTable[]> {
  return ask(QUERY, [sources], options);
}
latency.query = QUERY;
