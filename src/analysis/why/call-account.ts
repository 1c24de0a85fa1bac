import type { Call } from "../../model/call.ts";
import { fnName } from "../../model/symbols.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { CriticalPath } from "./critical-path.ts";
import type { GraphSleep } from "./graph-parts.ts";
import { graphParts, runningParts, sleepsInGraph } from "./graph-parts.ts";
import { type Part, part, sumOf } from "./part.ts";
import { PathComparison } from "./path-times.ts";
import type { Span } from "./reason.ts";
import type { Waits } from "./waits.ts";
import { graphWaits, scheduledWaits } from "./waits.ts";

/** Timestamps in text are cut to microseconds, so a wait just before or after a call can seem to reach into it. */
const SLACK_NS = 2000;

export interface CallAccount {
  readonly account: Part;
  readonly comparison: PathComparison;
  readonly waits: Waits;
}

/** The span of a call, if the scheduler's events can say what its task did then. */
function spanInSchedule(call: Call, ns: number, sleeps: readonly GraphSleep[], evidence: WaitEvidence): Span | null {
  const { task, placedStartNs: startNs, endNs, inIrq, offCpuNs } = call;
  if (!task.pid || startNs === null || inIrq || ns <= 2 * SLACK_NS) return null;
  // With the sleep-time option off, a duration leaves the waits out.
  if (endNs !== null && endNs - startNs > 1.1 * ns + 50 * SLACK_NS) return null;
  const stretches = evidence.lifeOf(task.pid).between(startNs + SLACK_NS, startNs + ns - SLACK_NS);
  const hasWaits = stretches.some(({ wait }) => wait !== null);
  const onlyRan = sleeps.length === 0 && stretches.every(({ state }) => state === "running");
  if (!hasWaits && !(onlyRan && (offCpuNs === 0 || evidence.schedule.lack !== "switches"))) return null;
  // The call's own records prove that the task was on a CPU at either end.
  const [first, last] = [stretches[0], stretches.at(-1)];
  return {
    fromNs: Math.max(startNs, first?.timeNs ?? startNs),
    toNs: Math.min(startNs + ns, last?.toNs ?? startNs + ns),
  };
}

/** Accounts for all of a call's time, and sets its paths against those of the `others`. */
export function accountOfCall(chosen: StoredCall, others: readonly StoredCall[], evidence: WaitEvidence): CallAccount {
  const [call, ns] = [chosen.restore(), chosen.calls.lastedNs(chosen.row, evidence.endNs)];
  const { pid } = call.task;
  const task = { pid, comm: evidence.schedule.fullName(pid, call.comm ?? call.task.comm, call.placedStartNs ?? 0) };
  const sleeps = sleepsInGraph(chosen);
  const span = spanInSchedule(call, ns, sleeps, evidence);
  if (span === null || pid === null) {
    const comparison = new PathComparison(chosen, others, evidence.endNs, false, []);
    const parts = graphParts(ns, sleeps, comparison, task);
    return { account: part(ns, { kind: "task", ...task, parts }), comparison, waits: graphWaits(sleeps) };
  }
  const walk = new CriticalPath(evidence);
  const found = walk.partsOf(pid, span.fromNs, span.toNs);
  const waits = scheduledWaits(pid, span, fnName(call.fn), evidence);
  const endsAsleep = evidence.lifeOf(pid).between(span.toNs - 1, span.toNs)[0]?.wait?.isLast === true;
  const comparison = new PathComparison(chosen, others, evidence.endNs, endsAsleep, walk.spins);
  // The graph says better than the ticks where the task ran, if it has any call beneath this one.
  const [running, ...alsoRunning] = chosen.calls.partAt("children", chosen.row) ? found.filter(isRunning) : [];
  const edgesNs = ns - (span.toNs - span.fromNs);
  const parts =
    running === undefined
      ? found
      : [
          ...found.filter((one) => !isRunning(one)),
          ...runningParts(
            { ...running, ns: running.ns + sumOf(alsoRunning) + edgesNs },
            comparison,
            walk.spins.length > 0,
          ),
        ];
  return { account: part(ns, { kind: "task", ...task, parts }), comparison, waits };
}

const isRunning = ({ kind }: Part): boolean => kind === "running";
