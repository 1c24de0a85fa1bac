import type { Fn } from "../../model/symbols.ts";
import type { Wait, Waker } from "../../model/wait.ts";
import type { CpuShare, Schedule } from "../events/schedule.ts";
import { waitsIn } from "../events/wakers.ts";
import type { StoredCall } from "../store/stored-call.ts";

const MAX_CHAIN = 8;
const MAX_WAITS = 20;

export interface WakerLink extends Waker {
  /** The waker's own last sleep, if that ended inside the wait. The next link is its waker. */
  readonly slept: Wait | null;
}

export interface ExplainedWait {
  /** From the chosen call down. */
  readonly path: readonly (Fn | null)[];
  readonly offCpuNs: number | null;
  /** Null where only the graph shows the wait. */
  readonly wait: Wait | null;
  readonly ranInstead: readonly CpuShare[];
  /** The nearest first. */
  readonly wokenBy: readonly WakerLink[];
}

/** Follows the waker back for as long as it was itself woken inside the wait. */
function chainOf({ waker: first, fromNs, pid }: Wait, schedule: Schedule): WakerLink[] {
  const chain: WakerLink[] = [];
  for (let waker = first; waker !== null && chain.length < MAX_CHAIN; ) {
    const sleep: Wait | null =
      waker.interrupt === false && waker.pid ? schedule.sleepBefore(waker.pid, waker.timeNs) : null;
    const slept: Wait | null = sleep?.waker && sleep.waker.timeNs >= fromNs && sleep.waker.pid !== pid ? sleep : null;
    chain.push({ ...waker, slept });
    waker = slept?.waker ?? null;
  }
  return chain;
}

function sleepsInGraph(call: StoredCall, above: readonly (Fn | null)[]): ExplainedWait[] {
  const { calls, row, fn } = call;
  if (calls.partAt("offCpuNs", row) === 0) return [];
  const [path, offCpuNs] = [[...above, fn], calls.partAt("sleptNs", row)];
  const own = offCpuNs ? [{ path, offCpuNs, wait: null, ranInstead: [], wokenBy: [] }] : [];
  return [...own, ...call.children().flatMap((child) => sleepsInGraph(child, path))];
}

/** The call's stays off the CPU: the longest few, and how many there are. */
export function waitsOf(chosen: StoredCall, schedule: Schedule): { waits: ExplainedWait[]; count: number } {
  const lengthOf = ({ fromNs, toNs }: Wait): number | null => (toNs === null ? null : toNs - fromNs);
  const call = chosen.restore();
  const scheduled = waitsIn(call, schedule).filter(({ toNs }) => toNs !== null);
  if (scheduled.length === 0) {
    const waits = sleepsInGraph(chosen, []).sort((a, b) => (b.offCpuNs ?? 0) - (a.offCpuNs ?? 0));
    return { waits: waits.slice(0, MAX_WAITS), count: waits.length };
  }
  const longest = scheduled.sort((a, b) => (lengthOf(b) ?? 0) - (lengthOf(a) ?? 0)).slice(0, MAX_WAITS);
  const waits = longest.map((wait) => {
    const from = call.fn === null ? -1 : wait.path.indexOf(call.fn);
    const path = from < 0 ? [call.fn] : wait.path.slice(from);
    return {
      path,
      offCpuNs: lengthOf(wait),
      wait,
      ranInstead: schedule.ranInstead(wait),
      wokenBy: chainOf(wait, schedule),
    };
  });
  return { waits, count: scheduled.length };
}
