// A task can sleep for long after its system call or fault has returned, and before it is back in user mode: for the last
// close of a file, or for its cgroup's memory.high. No stack names the call by then, so the link to it is an inference.

import { isSyscallOrFault, isWayOut, isYield, LAST_CLOSE } from "../../kernel/places.ts";
import { baseNameOf } from "../../model/symbols.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { byPath, has, sleeperIn } from "./paths.ts";
import type { Span } from "./reason.ts";

/** A task that runs for longer without a sign of being on its way out may be in its next system call. */
const MAX_GAP_NS = 10_000_000;
/** Of the call's own time, for its way out to be counted. */
const LEAST_SHARE = 0.1;

/** Whether a path is in work on the way out, and not merely preempted there. */
const isInWayOut = byPath(
  (path) => path.some((name) => isWayOut(baseNameOf(name))) && !isYield(baseNameOf(sleeperIn(path))),
);

/** When the task's next traced call began. */
function nextCallNs({ calls, row }: StoredCall): number {
  let next = calls.endOf(row);
  while (next < calls.length && (calls.isNote(next) || calls.isInIrq(next))) next = calls.endOf(next);
  return (next < calls.length ? calls.timeAt("startNs", next) : null) ?? Number.POSITIVE_INFINITY;
}

/** The span after a call in which its task was on its way out, or null where there is none to speak of. */
export function wayOutOf(call: StoredCall, evidence: WaitEvidence): Span | null {
  const [{ fn, placedStartNs, durationNs }, { pid }] = [call, call.calls.task];
  if (!evidence.schedule.stacks.hasAny(isInWayOut) || !pid || placedStartNs === null || durationNs === null)
    return null;
  if (fn === null || !isSyscallOrFault(fn.baseName)) return null;
  const [fromNs, limitNs] = [placedStartNs + durationNs, Math.min(evidence.endNs, nextCallNs(call))];
  const life = evidence.lifeOf(pid);
  let [toNs, gapNs] = [fromNs, 0];
  for (
    let stretch = life.at(fromNs);
    stretch !== undefined && stretch.timeNs < limitNs;
    stretch = life.at(stretch.toNs)
  ) {
    const { state, wait } = stretch;
    const [sinceNs, untilNs] = [Math.max(fromNs, stretch.timeNs), Math.min(limitNs, stretch.toNs)];
    if (state === "running") {
      const samples = evidence.handoffs.samplesOf(pid).between(sinceNs, untilNs);
      if (!samples.every(({ path }) => isInWayOut(path))) break;
      gapNs = untilNs - (samples.at(-1)?.timeNs ?? sinceNs - gapNs);
      if (gapNs > MAX_GAP_NS) break;
    } else if (wait !== null && isInWayOut(wait.path)) {
      if (has(wait.path, LAST_CLOSE.work) && !LAST_CLOSE.calls.test(fn.baseName)) break;
      [toNs, gapNs] = [untilNs, 0];
    } else if (!wait?.wasPreempted || wait.path.length > 0) {
      break;
    }
  }
  return toNs - fromNs > LEAST_SHARE * durationNs ? { fromNs, toNs } : null;
}

export const lengthOf = (span: Span | null): number => (span === null ? 0 : span.toNs - span.fromNs);
