import { medianOf } from "../../base/distribution.ts";
import type { Call } from "../../model/call.ts";
import type { Notice } from "../../model/notices.ts";
import type { WaitEvidenceByRecording } from "../events/wait-evidence.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { type Cause, causesOf } from "./causes.ts";
import { type Failure, failureOf } from "./failure.ts";
import { type ExplainedWait, waitsOf } from "./waits.ts";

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
  readonly waits: readonly ExplainedWait[];
  readonly waitCount: number;
  readonly waitedNs: number;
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
  const { schedule, endNs } = evidence;
  const timed = calls.filter(({ durationNs }) => durationNs !== null);
  const restored = chosen.restore();
  const call = restored.with({
    comm: schedule.fullName(restored.task.pid, restored.comm ?? restored.task.comm, chosen.placedStartNs ?? 0),
  });
  const others = timed.filter((other) => !other.equals(chosen));
  const {
    waits,
    count: waitCount,
    ns: waitedNs,
  } = hasFailed ? { waits: [], count: 0, ns: 0 } : waitsOf(chosen, evidence);
  const advice: Notice[] = [];
  if ((call.partial && call.exit !== "open") || call.entry === "lost") advice.push(["recordsMissing"]);
  if (!hasFailed && call.offCpuNs !== 0 && waits[0]?.wasPreempted !== true && schedule.lack !== null)
    advice.push(["waitUnexplained", call.offCpuNs !== null || waits.length > 0, schedule.lack]);
  if (chosen.size === 1 && waitCount === 0) advice.push(["nothingBeneath"]);
  return {
    call,
    rows: chosen.size,
    leastNs: chosen.calls.lastedNs(chosen.row, endNs),
    count: timed.length,
    p50Ns: medianOf(timed.map(({ weightNs }) => weightNs)),
    overheadNs: chosen.overheadNs,
    typicalOverheadNs: medianOf(others.flatMap(({ overheadNs }) => overheadNs ?? [])),
    causes: hasFailed ? [] : causesOf(chosen, others, endNs, waits[0]?.wait?.isLast === true),
    waits,
    waitCount,
    waitedNs,
    failure: hasFailed ? failureOf(chosen, calls) : null,
    advice,
  };
}
