import type { Filters } from "../../analysis/filter/filters.ts";
import type { Instant } from "../../analysis/filter/time-range.ts";
import type { Call } from "../../model/call.ts";
import type { Clock } from "../../model/clock.ts";

/** A graph of more rows than this is cut down by a least time. */
const READABLE_ROWS = 60;

/** The filters that pick out one call. `rows` is the size of its tree, or 0 to draw all of it. */
export function filtersFor(call: Call, rows: number, clock: Clock): Filters {
  const { fn, task, placedStartNs: startNs, durationNs, leastNs } = call;
  const at = (ns: number): Instant => ({ timestamp: clock.format(ns) });
  return {
    ...(fn !== null && { function: [fn.name] }),
    ...(task.pid !== null && { pid: [task.pid] }),
    ...(startNs !== null && { range: { from: at(startNs), to: at((call.endNs ?? startNs + leastNs) + 999) } }),
    ...(startNs === null && durationNs !== null && { when: `time==${durationNs}ns` }),
    ...(rows > READABLE_ROWS && { minTimeNs: 10 ** Math.floor(Math.log10(Math.max(1, leastNs / 10))) }),
  };
}
