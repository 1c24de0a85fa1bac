import { type Detail, SCOPES } from "../../analysis/latency/pair-detail.ts";
import { chainRules } from "../../analysis/latency/pairing-rules.ts";
import { PRESETS } from "../../analysis/latency/presets.ts";
import { parseDuration } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { DEFAULT_MAX_HELD } from "../../model/limits.ts";
import { Trace } from "../../model/trace.ts";
import { Heatmap } from "../../output/latency/heatmap.ts";
import { Latency } from "../../run/latency.ts";
import type { LATENCY_OPTIONS } from "../command-options.ts";
import { tableFormat } from "../options.ts";
import type { Action } from "../run.ts";

/** A margin is before the start with a minus, after the end with a plus, and both without a sign. */
function parseDetail(words: readonly string[]): Detail {
  let [beforeNs, afterNs] = [0, 0];
  for (const word of words) {
    const [, sign, margin] = /^([-+]?)([\d.].*)$/.exec(word) ?? [];
    if (margin !== undefined && sign !== "+") beforeNs = parseDuration(margin);
    if (margin !== undefined && sign !== "-") afterNs = parseDuration(margin);
    if (margin === undefined && ![...SCOPES, "all", "true"].includes(word)) {
      throw new UsageError(`--detail: "${word}" is not one of ${SCOPES.join(", ")}, or a margin such as -1ms or +1ms`);
    }
  }
  return { beforeNs, afterNs, scopes: SCOPES.filter((scope) => words.includes(scope)) };
}

export const execute: Action<typeof LATENCY_OPTIONS> = async (run, values, preset) => {
  const format = tableFormat(values);
  const { event, key, cycle, than, interval, unpaired } = values;
  const detail = values.detail && parseDetail(values.detail);
  const slowest = values.slowest ?? (detail !== undefined && than === undefined ? 1 : undefined);
  const by = values.by ?? (preset === "rundelay" ? "task" : "name");
  if (preset !== null && (event ?? key ?? (cycle || undefined)) !== undefined)
    throw new UsageError(`${preset} has its own events and key; leave out -e, --key and --cycle`);
  if (preset === null && event === undefined)
    throw new UsageError(`name a preset (${Object.keys(PRESETS).join(", ")}), or steps with -e START -e END`);
  if (by === "stack" && preset !== "kmem") throw new UsageError("--by stack is for the kmem preset");
  if (interval === 0) throw new UsageError("--interval must be longer than 0");
  if (format === "csv" && ((than ?? slowest) !== undefined || unpaired || values.histogram)) {
    throw new UsageError(
      "--csv holds only the table; use --json with --than, --slowest, --detail, --unpaired or --histogram",
    );
  }

  const trace = new Trace();
  const rules =
    preset === null
      ? chainRules(event ?? [], key ?? "pid", cycle)
      : PRESETS[preset as keyof typeof PRESETS](trace, by === "stack");
  const picture = values.heatmap === undefined ? null : { file: run.openFile(values.heatmap), heatmap: new Heatmap() };
  const options = {
    format,
    unit: values.unit ?? "auto",
    split: by === "name" || by === "stack" ? null : by,
    intervalNs: interval,
    histogram: values.histogram,
    listsUnpaired: unpaired,
    heatmap: picture?.heatmap ?? null,
    pid: values.pid,
    comm: values.comm,
    cpu: values.cpu,
    range: values.range,
    thanNs: than,
    slowest,
    detail,
    maxHeld: values["max-held"] ?? DEFAULT_MAX_HELD,
  };
  const { records, backlog } = new Latency(trace, rules, options, run.out);
  await run.read(trace, records, { backlog });
  await picture?.file.write(
    Buffer.from(picture.heatmap.svg(`${preset ?? event?.join(" -> ")}: ${run.title}`, trace.clock)),
  );
  await picture?.file.close(run.isComplete);
};
