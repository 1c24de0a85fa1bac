import { isLockWait } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import type { Notice } from "../../model/notices.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Schedule } from "../events/schedule.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { errorPath } from "../tree/walks.ts";
import { type Cause, causesOf } from "./causes.ts";
import type { LongCalls, Overlap } from "./long-calls.ts";
import { type Parting, partingOf } from "./parting.ts";
import { type ExplainedWait, waitsOf } from "./waits.ts";

/** What is known of a trace beside the calls that are compared. */
export interface OtherTasks {
  readonly schedule: Schedule;
  readonly longCalls: LongCalls;
}

/** The other tasks that were in the function that asked for a lock, while the chosen call waited for it. */
export interface LockHint {
  readonly lock: Fn;
  readonly caller: Fn | null;
  readonly tasks: readonly Overlap[];
}

export interface Explanation {
  readonly call: Call;
  /** The size of its tree. */
  readonly rows: number;
  /** The calls of the function that have a duration. */
  readonly count: number;
  readonly p50Ns: number | null;
  readonly causes: readonly Cause[];
  readonly waits: readonly ExplainedWait[];
  readonly waitCount: number;
  readonly lockHint: LockHint | null;
  /** Null for a call that is explained by its time. */
  readonly failure: Failure | null;
  /** What the trace lacks for a whole answer. */
  readonly advice: readonly Notice[];
}

export interface Failure {
  readonly failed: number;
  readonly succeeded: number;
  readonly parting: Parting | null;
  /** The calls that returned the same error, down to the one that it arose in. */
  readonly errorPath: readonly (Fn | null)[];
}

function lockHintOf(causes: readonly Cause[], { schedule, longCalls }: OtherTasks): LockHint | null {
  for (const { path, longest } of causes.slice(0, 2)) {
    const index = path.findIndex((fn) => fn !== null && isLockWait(fn.baseName));
    const [lock, call, caller = null] = [path[index], longest[index], path[index - 1]];
    const fromNs = call?.placedStartNs ?? null;
    if (index < 1 || !lock || !call || fromNs === null) continue;
    const tasks = longCalls.inside(caller, fromNs, fromNs + call.weightNs, call.calls.task);
    return {
      lock,
      caller,
      tasks: tasks.map((task) => ({ ...task, comm: schedule.fullName(task.pid, task.comm, fromNs) })),
    };
  }
  return null;
}

function failureOf(chosen: StoredCall, calls: readonly StoredCall[]): Failure {
  const successes = calls.filter(({ retval }) => retval !== null && retval.errno === null);
  const errno = chosen.errno;
  return {
    failed: calls.filter(({ retval }) => retval?.errno === errno).length,
    succeeded: successes.length,
    parting: partingOf(chosen, successes),
    errorPath: errorPath(chosen).map(({ fn }) => fn),
  };
}

/** Sets `chosen` against the other `calls` of its function: by its time, or by its path where it `hasFailed`. */
export function explain(
  chosen: StoredCall,
  calls: readonly StoredCall[],
  otherTasks: OtherTasks,
  hasFailed: boolean,
): Explanation {
  const { schedule } = otherTasks;
  const timed = calls.filter(({ durationNs }) => durationNs !== null);
  const durations = Float64Array.from(timed, ({ weightNs }) => weightNs).sort();
  const restored = chosen.restore();
  const call = restored.with({
    comm: schedule.fullName(restored.task.pid, restored.comm ?? restored.task.comm, chosen.placedStartNs ?? 0),
  });
  const causes = hasFailed
    ? []
    : causesOf(
        chosen,
        timed.filter((other) => !other.equals(chosen)),
      );
  const { waits, count: waitCount } = hasFailed ? { waits: [], count: 0 } : waitsOf(chosen, schedule);

  const advice: Notice[] = [];
  if (call.partial || call.entry === "lost") advice.push(["recordsMissing"]);
  const { lack } = schedule;
  if (!hasFailed && call.offCpuNs !== 0 && waits[0]?.wait?.wasPreempted !== true && lack !== null)
    advice.push(["waitUnexplained", call.offCpuNs !== null || waits.length > 0, lack]);
  if (chosen.size === 1) advice.push(["nothingBeneath"]);
  return {
    call,
    rows: chosen.size,
    count: timed.length,
    p50Ns: durations[Math.ceil(durations.length / 2) - 1] ?? null,
    causes,
    waits,
    waitCount,
    lockHint: lockHintOf(causes, otherTasks),
    failure: hasFailed ? failureOf(chosen, calls) : null,
    advice,
  };
}
