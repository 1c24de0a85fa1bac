import type { Trace } from "../../model/trace.ts";
import { ownerOf, type PairingRules } from "../events/pairing-rules.ts";
import type { TimedEvent } from "../events/timed-event.ts";
import { commMatcher } from "../filter/comm-matcher.ts";
import type { Filters } from "../filter/filters.ts";
import { resolveRange } from "../filter/time-range.ts";

export type PairFilters = Pick<Filters, "pid" | "comm" | "cpu" | "range">;

/**
 * Judges whole pairs, as their events often come from other tasks. The task is the one that waited, and the CPU that of
 * the end, as for `--by`. `end` is null for a start that found none.
 */
export function pairFilter(
  { pid, comm, cpu, range }: PairFilters,
  rules: PairingRules,
  { clock, diagnostics }: Trace,
): (start: TimedEvent, end: TimedEvent | null) => boolean {
  const comms = comm?.map((glob) => commMatcher(glob, diagnostics));
  return (start, end) => {
    const owner = pid || comms ? ownerOf(rules, start) : start;
    if (pid !== undefined && !pid.includes(owner.pid ?? -1)) return false;
    if (comms !== undefined && !comms.some((matches) => owner.comm !== null && matches(owner.comm))) return false;
    if (cpu !== undefined && !cpu.includes((end ?? start).cpu ?? -1)) return false;
    if (range === undefined) return true;
    const [fromNs, toNs] = resolveRange(range, clock);
    return start.timeNs <= toNs && (end ?? start).timeNs >= fromNs;
  };
}
