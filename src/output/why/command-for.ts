import { formatDuration } from "../../base/duration.ts";
import { shellQuote } from "../../base/shell-quote.ts";
import type { Call } from "../../model/call.ts";
import type { Clock } from "../../model/clock.ts";

/** A graph of more rows than this is cut down by a least time. */
const READABLE_ROWS = 60;

/** The command that draws one call. `rows` is the size of its tree, or 0 to draw all of it. */
export function commandFor(call: Call, rows: number, clock: Clock, files: readonly string[]): string {
  const { fn, task, placedStartNs: startNs, durationNs, leastNs } = call;
  const words = [
    "fgraph",
    ...(fn === null ? [] : ["-F", fn.name]),
    ...(task.pid === null ? [] : ["-p", String(task.pid)]),
  ];
  if (startNs !== null)
    words.push("-r", `${clock.format(startNs)}~${clock.format((call.endNs ?? startNs + leastNs) + 999)}`);
  else if (durationNs !== null) words.push("--when", `time==${durationNs}ns`);
  if (rows > READABLE_ROWS) words.push("-t", formatDuration(10 ** Math.floor(Math.log10(Math.max(1, leastNs / 10)))));
  return [...words, ...files].map(shellQuote).join(" ");
}
