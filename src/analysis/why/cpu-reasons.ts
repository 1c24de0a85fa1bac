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
function quota({ toNs }: Wait, turns: readonly Reason[], { handoffs }: WaitEvidence): Reason["facts"] | null {
  const timers = handoffs.timersByFunction.of(QUOTA_TIMER);
  if (toNs === null || timers.between(toNs - QUOTA_NS, toNs).length === 0) return null;
  const idleNs = turns.reduce((sum, turn) => sum + (turn.facts.pid === 0 ? turn.toNs - turn.fromNs : 0), 0);
  if (idleNs <= QUOTA_NS) return null;
  return { kind: "quota", what: QUOTA_TIMER, inferred: timers.between(toNs - CROWDED_NS, toNs).length > 1 };
}

/** Who had the CPU in a span of a wait in which the task was runnable. */
export function cpuReason(wait: Wait, fromNs: number, toNs: number, evidence: WaitEvidence): Reason {
  const { schedule } = evidence;
  const queues = schedule.queuesOf(wait.pid, { cpu: wait.cpu, fromNs, toNs }, wait.resumedCpu ?? wait.cpu);
  const next: Reason[] = [];
  for (const queue of queues) {
    // A task that comes back on another CPU was mostly pulled there at the end, by a CPU that had become free.
    const [cpu, inferred] = [queue.cpu ?? wait.cpu, queue.cpu === null];
    for (const turn of schedule.turnsOn({ cpu, fromNs: queue.fromNs, toNs: queue.toNs }))
      next.push(holderReason(turn, wait.pid, inferred, evidence));
  }
  const throttled = quota(wait, next, evidence);
  return throttled === null ? { fromNs, toNs, facts: { kind: "cpu" }, next } : { fromNs, toNs, facts: throttled };
}

function holderReason(
  { task, cpu, fromNs, toNs }: Turn,
  waiter: number,
  inferred: boolean,
  evidence: WaitEvidence,
): Reason {
  if (task === null || task.pid === waiter || evidence.schedule.losses.between(fromNs, toNs, cpu) !== null)
    return { fromNs, toNs, facts: { kind: "cpu" } };
  const comm = evidence.nameOf(task.pid, task.comm, toNs);
  return { fromNs, toNs, facts: { kind: "cpu", pid: task.pid, comm, inferred }, next: "samples" };
}
