import type { Call } from "../../model/call.ts";
import { fnName } from "../../model/symbols.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { CriticalPath } from "./critical-path.ts";
import type { GraphSleep } from "./graph-parts.ts";
import { graphParts, runningParts, sleepsInGraph } from "./graph-parts.ts";
import { type Part, part, START_OF_TRACE, sumOf } from "./part.ts";
import { PathComparison } from "./path-times.ts";
import type { Span } from "./reason.ts";
import type { Waits } from "./waits.ts";
import { graphWaits, scheduledWaits } from "./waits.ts";
import { lengthOf } from "./way-out.ts";

/** Timestamps in text are cut to microseconds, so a wait just before or after a call can seem to reach into it. */
const SLACK_NS = 2000;

interface CallAccount {
  readonly account: Part;
  readonly comparison: PathComparison;
  readonly waits: Waits;
}

/** How much of a call lies before the first event, where the trace has only its return. */
const beforeTraceNs = ({ startNs, placedStartNs }: Call, ns: number, evidence: WaitEvidence): number =>
  startNs !== null || placedStartNs === null ? 0 : Math.min(ns, Math.max(0, evidence.startNs - placedStartNs));

/** The span of a call, if the scheduler's events can say what its task did then. */
function spanInSchedule(call: Call, ns: number, sleeps: readonly GraphSleep[], evidence: WaitEvidence): Span | null {
  const { task, placedStartNs: startNs, endNs, inIrq, offCpuNs } = call;
  if (!task.pid || startNs === null || inIrq || ns <= 2 * SLACK_NS) return null;
  // With the sleep-time option off, a duration leaves the waits out.
  if (endNs !== null && endNs - startNs > 1.1 * ns + 50 * SLACK_NS) return null;
  const fromNs = startNs + beforeTraceNs(call, ns, evidence);
  const stretches = evidence.lifeOf(task.pid).between(fromNs + SLACK_NS, startNs + ns - SLACK_NS);
  const hasWaits = stretches.some(({ wait }) => wait !== null);
  const onlyRan = stretches.length > 0 && sleeps.length === 0 && stretches.every(({ state }) => state === "running");
  if (!hasWaits && !(onlyRan && (offCpuNs === 0 || evidence.schedule.lack !== "switches"))) return null;
  // The call's own records prove that the task was on a CPU at either end.
  const [first, last] = [stretches[0], stretches.at(-1)];
  return {
    fromNs: Math.max(fromNs, first?.timeNs ?? fromNs),
    toNs: Math.min(startNs + ns, last?.toNs ?? startNs + ns),
  };
}

/** Accounts for all of a call's time, and sets its paths against those of the `others`. */
export function accountOfCall(chosen: StoredCall, others: readonly StoredCall[], evidence: WaitEvidence): CallAccount {
  const call = chosen.restore();
  const { pid } = call.task;
  const endNs = evidence.lastSeenNs(pid, call.placedStartNs);
  const ns = chosen.calls.lastedNs(chosen.row, endNs);
  const task = { pid, comm: evidence.schedule.fullName(pid, call.comm ?? call.task.comm, call.placedStartNs ?? 0) };
  const sleeps = sleepsInGraph(chosen);
  const span = spanInSchedule(call, ns, sleeps, evidence);
  if (span === null || pid === null) {
    const comparison = new PathComparison(chosen, others, endNs, false, []);
    const parts = graphParts(ns, sleeps, comparison, task);
    return { account: part(ns, { kind: "task", ...task, parts }), comparison, waits: graphWaits(sleeps) };
  }
  const walk = new CriticalPath(evidence);
  const unseen = part(beforeTraceNs(call, ns, evidence), { kind: "unknown", state: "unknown", until: START_OF_TRACE });
  const found = [...walk.partsOf(pid, span.fromNs, span.toNs), unseen];
  const waits = scheduledWaits(pid, span, fnName(call.fn), evidence);
  const endsAsleep = evidence.lifeOf(pid).at(span.toNs - 1)?.wait?.isLast === true;
  const comparison = new PathComparison(chosen, others, endNs, endsAsleep, walk.spins);
  // The graph says better than the ticks where the task ran, if it has any call beneath this one.
  const [running, ...alsoRunning] = chosen.calls.partAt("children", chosen.row) ? found.filter(isRunning) : [];
  const edgesNs = ns - unseen.ns - (span.toNs - span.fromNs);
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

/** The account of a call with that of its way out, whose parts stand beside the call's own. */
export function withWayOut(account: Part, wayOut: Span, evidence: WaitEvidence): Part {
  const parts = new CriticalPath(evidence).partsOf(account.pid ?? -1, wayOut.fromNs, wayOut.toNs);
  return part(account.ns + lengthOf(wayOut), { ...account, parts: [...account.parts, ...parts] });
}
