import { isGenericSleeper, isPreemptionPoint, roleOf } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import { baseNameOf, fnName } from "../../model/symbols.ts";
import type { Wait, Waker } from "../../model/wait.ts";
import type { CpuShare, Schedule } from "../events/schedule.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import { waitsIn } from "../events/wakers.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { type Link, link } from "./link.ts";
import { rootCauseOf } from "./root-cause.ts";

const MAX_CHAIN = 8;
/** The longest are listed, and all are counted. */
const LISTED_WAITS = 20;

interface WakerLink extends Waker {
  /** The waker's own last sleep, if that ended inside the wait. The next link is its waker. */
  readonly slept: Wait | null;
}

interface OffCpu {
  /** From the chosen call down. */
  readonly path: readonly string[];
  readonly offCpuNs: number | null;
  /** Null where only the graph shows the wait. */
  readonly wait: Wait | null;
}

export interface ExplainedWait extends OffCpu {
  readonly wasPreempted: boolean;
  /** All of the call's waits in the same function. */
  readonly alike: { readonly count: number; readonly ns: number };
  readonly ranInstead: readonly CpuShare[];
  /** The nearest first. */
  readonly wokenBy: readonly WakerLink[];
  readonly because: readonly Link[];
}

const isScheduling = (name: string): boolean =>
  ["scheduler", "sleeper"].includes(roleOf(name)) ||
  isPreemptionPoint(name) ||
  isGenericSleeper(name) ||
  name === "context_switch";

/** The function that decided to sleep, above those that only do it. */
export const sleeperIn = (path: readonly string[]): string =>
  path.findLast((name) => !isScheduling(baseNameOf(name))) ?? path[0] ?? "?";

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

function sleepsInGraph(call: StoredCall, above: readonly string[]): OffCpu[] {
  const { calls, row, fn } = call;
  if (calls.partAt("offCpuNs", row) === 0) return [];
  const [path, offCpuNs] = [[...above, fnName(fn)], calls.partAt("sleptNs", row)];
  return [
    ...(offCpuNs ? [{ path, offCpuNs, wait: null }] : []),
    ...call.children().flatMap((child) => sleepsInGraph(child, path)),
  ];
}

function scheduledWaits(call: Call, { schedule, endNs }: WaitEvidence): OffCpu[] {
  const { task, placedStartNs, exit, fn } = call;
  const isOpen = exit === "open" && placedStartNs !== null;
  const waits = isOpen ? schedule.waitsOf(task.pid || -1, placedStartNs, endNs) : waitsIn(call, schedule);
  return waits.flatMap((wait) => {
    const toNs = wait.toNs ?? (isOpen && wait.isLast ? endNs : null);
    const from = wait.path.indexOf(fnName(fn));
    return toNs === null
      ? []
      : { path: from < 0 ? [fnName(fn)] : wait.path.slice(from), offCpuNs: toNs - wait.fromNs, wait };
  });
}

/** The call's waits: the longest few, how many there are, and their sum. */
export function waitsOf(
  chosen: StoredCall,
  evidence: WaitEvidence,
): { waits: ExplainedWait[]; count: number; ns: number } {
  const { schedule } = evidence;
  const scheduled = scheduledWaits(chosen.restore(), evidence);
  const found = (scheduled.length > 0 ? scheduled : sleepsInGraph(chosen, [])).sort(
    (a, b) => (b.offCpuNs ?? 0) - (a.offCpuNs ?? 0),
  );
  const sums = new Map<string, ExplainedWait["alike"]>();
  for (const { path, offCpuNs } of found) {
    const { count = 0, ns = 0 } = sums.get(sleeperIn(path)) ?? {};
    sums.set(sleeperIn(path), { count: count + 1, ns: ns + (offCpuNs ?? 0) });
  }
  const waits = found.slice(0, LISTED_WAITS).map((one) => {
    const { path, offCpuNs, wait } = one;
    const wasPreempted = wait?.wasPreempted ?? path.some((name) => isPreemptionPoint(baseNameOf(name)));
    return {
      ...one,
      wasPreempted,
      alike: sums.get(sleeperIn(path)) ?? { count: 0, ns: 0 },
      ranInstead: wait === null ? [] : schedule.ranInstead(wait),
      wokenBy: wait === null ? [] : chainOf(wait, schedule),
      because:
        wait === null
          ? [wasPreempted ? link("cpu", offCpuNs) : link("unknown", offCpuNs, { what: "sched_switch" })]
          : rootCauseOf(wait, offCpuNs, evidence),
    };
  });
  return { waits, count: found.length, ns: [...sums.values()].reduce((sum, { ns }) => sum + ns, 0) };
}
