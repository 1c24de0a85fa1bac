import { QUOTA_TIMER } from "../../kernel/handoffs.ts";
import type { Wait } from "../../model/wait.ts";
import type { Turn } from "../events/schedule.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import type { Reason } from "./reason.ts";

/** A throttled task runs this soon after the timer that renews its quota, and its CPU has idled for longer. */
const QUOTA_NS = 1_000_000;
/** Where other period timers fire this close before it, the last one may well be another cgroup's. */
const CROWDED_NS = 20_000_000;

/** An idle CPU alone proves nothing, as a virtual one can stall. Nor does the timer, which fires in every period. */
function quota({ toNs }: Wait, turns: readonly Turn[], { handoffs }: WaitEvidence): Reason["facts"] | null {
  const timers = handoffs.timersByFunction.of(QUOTA_TIMER);
  if (toNs === null || timers.between(toNs - QUOTA_NS, toNs).length === 0) return null;
  const idleNs = turns.reduce((sum, turn) => sum + (turn.task?.pid === 0 ? turn.toNs - turn.fromNs : 0), 0);
  if (idleNs <= QUOTA_NS) return null;
  return { kind: "quota", what: QUOTA_TIMER, inferred: timers.between(toNs - CROWDED_NS, toNs).length > 1 };
}

/** Who had the CPU in a span of a wait in which the task was runnable. */
export function cpuReason(wait: Wait, fromNs: number, toNs: number, evidence: WaitEvidence): Reason {
  const { schedule } = evidence;
  const queues = schedule.queuesOf(wait.pid, { cpu: wait.cpu, fromNs, toNs }, wait.resumedCpu ?? wait.cpu);
  // A task that comes back on another CPU was mostly pulled there at the end, by a CPU that had become free.
  const turns = queues.flatMap((queue) =>
    Array.from(schedule.turnsOn({ ...queue, cpu: queue.cpu ?? wait.cpu }), (turn) => ({
      ...turn,
      inferred: queue.cpu === null,
    })),
  );
  const throttled = quota(wait, turns, evidence);
  if (throttled !== null) return { fromNs, toNs, facts: throttled };
  const next = turns.map(({ task, cpu, inferred, ...span }): Reason => {
    const isKnown =
      task !== null && task.pid !== wait.pid && schedule.losses.between(span.fromNs, span.toNs, cpu) === null;
    if (!isKnown) return { ...span, facts: { kind: "cpu" } };
    const facts = {
      kind: "cpu",
      pid: task.pid,
      comm: evidence.nameOf(task.pid, task.comm, span.toNs),
      inferred,
    } as const;
    return { ...span, facts, ...(task.pid !== 0 && { next: "samples" }) };
  });
  return { fromNs, toNs, facts: { kind: "cpu" }, next };
}
