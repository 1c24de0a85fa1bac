import { medianOf } from "../../base/distribution.ts";
import type { Call } from "../../model/call.ts";
import type { Notice } from "../../model/notices.ts";
import type { ScheduleLack } from "../../model/wait.ts";
import type { WaitEvidenceByRecording } from "../events/wait-evidence.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { accountOfCall, withWayOut } from "./call-account.ts";
import { type Cause, causesOf } from "./causes.ts";
import { type Failure, failureOf } from "./failure.ts";
import type { Part } from "./part.ts";
import { allParts, END_OF_TRACE, LOST_EVENTS, TIMESTAMPS } from "./part.ts";
import type { Waits } from "./waits.ts";
import { NO_WAITS } from "./waits.ts";
import { lengthOf, wayOutOf } from "./way-out.ts";

/** A call stands out if it takes this many times the median. */
const OUTSTANDING = 1.2;
const LEAST_CALLS = 5;
/** Of a call's time, for a part that the trace does not explain to be worth a word of advice. */
const LEAST_ADVISED_SHARE = 0.1;

/** What to record for the parts that the trace leaves unexplained. */
export function adviceFor(account: Part, lack: ScheduleLack | null): Notice[] {
  const isUnexplained = ({ kind, state, until, ns }: Part): boolean =>
    (kind === "unknown" || state === "off") && until !== END_OF_TRACE && ns >= LEAST_ADVISED_SHARE * account.ns;
  const parts = [...allParts(account)].filter(isUnexplained);
  const hasSlept = parts.some(({ state, what }) => state !== "unknown" || what === TIMESTAMPS);
  if (lack !== null) return parts.length === 0 ? [] : [["waitUnexplained", hasSlept, lack]];
  const wanted = new Set(parts.flatMap(({ kind, what }) => (kind === "unknown" && what) || []));
  return [...wanted].map((what) => (what === LOST_EVENTS ? ["eventsLost"] : ["recordMore", what]));
}

export interface Explanation {
  readonly call: Call;
  /** The size of its tree. */
  readonly rows: number;
  /** Its duration, or the least that it can have been. */
  readonly leastNs: number;
  /** The calls of the function that have a duration. */
  readonly count: number;
  readonly p50Ns: number | null;
  /** The tracer's part of this call, and of a typical one. */
  readonly overheadNs: number | null;
  readonly typicalOverheadNs: number | null;
  readonly causes: readonly Cause[];
  /** Null for a call that is explained by its failure. */
  readonly account: Part | null;
  readonly waits: Waits;
  /** The time on its way back to user mode, which `account` includes. */
  readonly wayOutNs: number;
  /** Among five or more calls, not even the slowest is much slower than their median. */
  readonly isUsual: boolean;
  /** Null for a call that is explained by its time. */
  readonly failure: Failure | null;
  /** What the trace lacks for a whole answer. */
  readonly advice: readonly Notice[];
}

/** Sets `chosen` against the other `calls` of its function: by its time, or by its path where it `hasFailed`. */
export function explain(
  chosen: StoredCall,
  calls: readonly StoredCall[],
  waitEvidence: WaitEvidenceByRecording,
  hasFailed: boolean,
): Explanation {
  const evidence = waitEvidence.of(chosen.calls.task);
  const [{ schedule }, endNs] = [evidence, evidence.lastSeenNs(chosen.calls.task.pid, chosen.placedStartNs)];
  const timed = calls.filter(({ durationNs }) => durationNs !== null);
  const restored = chosen.restore();
  const call = restored.with({
    comm: schedule.fullName(restored.task.pid, restored.comm ?? restored.task.comm, chosen.placedStartNs ?? 0),
  });
  const others = timed.filter((other) => !other.equals(chosen));
  const found = hasFailed ? null : accountOfCall(chosen, others, evidence);
  const [leastNs, p50Ns] = [chosen.calls.lastedNs(chosen.row, endNs), medianOf(timed.map(({ weightNs }) => weightNs))];
  const wayOut = found === null ? null : wayOutOf(chosen, evidence);
  const account = found && (wayOut === null ? found.account : withWayOut(found.account, wayOut, evidence));
  const slowestNs = timed.reduce((most, { weightNs }) => Math.max(most, weightNs), leastNs + lengthOf(wayOut));
  const advice: Notice[] = [];
  if ((call.partial && call.exit !== "open") || call.entry === "lost") advice.push(["recordsMissing"]);
  if (account !== null) advice.push(...adviceFor(account, schedule.lack));
  if (chosen.size === 1 && !found?.waits.count) advice.push(["nothingBeneath"]);
  return {
    call,
    rows: chosen.size,
    leastNs,
    count: timed.length,
    p50Ns,
    overheadNs: chosen.overheadNs,
    typicalOverheadNs: medianOf(others.flatMap(({ overheadNs }) => overheadNs ?? [])),
    causes: found === null ? [] : causesOf(found.comparison),
    account,
    wayOutNs: lengthOf(wayOut),
    waits: found?.waits ?? NO_WAITS,
    isUsual: timed.length >= LEAST_CALLS && slowestNs < OUTSTANDING * (p50Ns ?? 0),
    failure: hasFailed ? failureOf(chosen, calls) : null,
    advice,
  };
}
