import { isLockWait } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Schedule } from "../schedule/schedule.ts";
import type { StoredCall } from "../store/stored-call.ts";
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
  readonly advice: readonly string[];
}

export interface Failure {
  readonly failed: number;
  readonly succeeded: number;
  readonly parting: Parting | null;
  /** The calls that returned the same error, down to the one that it arose in. */
  readonly errorPath: readonly (Fn | null)[];
}

export const errnoOf = ({ retval }: StoredCall): number | null => retval?.errno ?? null;

function lockHintOf(causes: readonly Cause[], { schedule, longCalls }: OtherTasks): LockHint | null {
  for (const { path, longest } of causes.slice(0, 2)) {
    const index = path.findIndex((fn) => fn !== null && isLockWait(fn.baseName));
    const [lock, call, caller = null] = [path[index], longest[index], path[index - 1]];
    const fromNs = call?.placedStartNs ?? null;
    if (index < 1 || !lock || !call || fromNs === null) continue;
    const tasks = longCalls.inside(caller, fromNs, fromNs + call.leastNs, call.calls.task);
    return {
      lock,
      caller,
      tasks: tasks.map((task) => ({ ...task, comm: schedule.fullName(task.pid, task.comm, fromNs) })),
    };
  }
  return null;
}

function errorPathOf(call: StoredCall, errno: number | null): (Fn | null)[] {
  const child = call.children().findLast((one) => !one.inIrq && errnoOf(one) === errno);
  return [call.fn, ...(child === undefined ? [] : errorPathOf(child, errno))];
}

function failureOf(chosen: StoredCall, calls: readonly StoredCall[]): Failure {
  const successes = calls.filter(({ retval }) => retval !== null && retval.errno === null);
  const errno = errnoOf(chosen);
  return {
    failed: calls.filter(({ retval }) => retval?.errno === errno).length,
    succeeded: successes.length,
    parting: partingOf(chosen, successes),
    errorPath: errorPathOf(chosen, errno),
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
  const durations = Float64Array.from(timed, ({ leastNs }) => leastNs).sort();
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

  const advice: string[] = [];
  if (call.partial || call.entry === "lost")
    advice.push("Some of its records are missing, so time may be put on a caller that belongs beneath it.");
  if (!hasFailed && call.offCpuNs !== 0 && waits[0]?.wait?.wasPreempted !== true) {
    const unknown = call.offCpuNs === null && waits.length === 0 ? "whether it slept" : "who woke it";
    if ((chosen.placedStartNs ?? 0) < schedule.forgottenNs)
      advice.push(`To see ${unknown}, cut the trace down: it has too many of the scheduler's events.`);
    else if (schedule.advice !== null) advice.push(`To see ${unknown}, ${schedule.advice}.`);
  }
  if (chosen.size === 1)
    advice.push("The trace has no calls beneath it; record it with function_graph, to a greater depth.");
  return {
    call,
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
