// No event says who holds an RCU grace period up, so each suspect here is an inference.

import { GIVES_WAY, HANDOFFS } from "../../kernel/handoffs.ts";
import type { TaskName } from "../../model/task.ts";
import type { Switch } from "../events/task-events.ts";
import { framesOf, has } from "./paths.ts";
import { handedOn, type Reason, type Sleep, throughout } from "./reason.ts";

/** A usual grace period takes up to this long, without anybody holding it up. */
const USUAL_GRACE_NS = 30_000_000;

/** A task that can have been in a read-side section until `toNs`. */
interface Suspect extends TaskName {
  readonly toNs: number;
}

/** The task that had a CPU early in the wait, and that every tick found in the kernel. User mode holds no period up. */
function stayedInKernel(cpu: number | null, { wait, waker, evidence }: Sleep): Suspect[] {
  const earlyNs = wait.fromNs + Math.min(USUAL_GRACE_NS, (waker.timeNs - wait.fromNs) / 4);
  const switches = evidence.schedule.switchesOn(cpu);
  const left = switches.get(switches.indexAt(earlyNs));
  const task = left?.previous ?? switches.lastBy(earlyNs)?.next;
  if (!task?.pid) return [];
  const samples = evidence.handoffs
    .samplesOf(task.pid)
    .between(earlyNs, Math.min(waker.timeNs, left?.timeNs ?? waker.timeNs));
  const inUserMode = samples.findIndex(({ path }) => path.length === 0);
  const toNs = samples[inUserMode]?.timeNs ?? left?.timeNs ?? Number.POSITIVE_INFINITY;
  return (inUserMode < 0 ? samples.length : inUserMode) >= 2 ? [{ ...task, toNs }] : [];
}

/** On a preemptible kernel, a reader can also be off its CPU, from before the wait until it comes back with this switch. */
function wasPreemptedInKernel({ next, timeNs }: Switch, { wait, evidence }: Sleep): Suspect[] {
  const its = next.pid === 0 ? null : evidence.lifeOf(next.pid).at(timeNs - 1)?.wait;
  const isInKernel = its?.wasPreempted && its.path.length > 0 && !has(its.path, GIVES_WAY);
  return isInKernel && its.fromNs <= wait.fromNs ? [{ ...next, toNs: timeNs }] : [];
}

/** Null where the sleep was for no grace period. */
export function gracePeriod(sleep: Sleep): Reason[] | null {
  const { wait, waker, fromNs, toNs, evidence } = sleep;
  if (!has(wait.path, HANDOFFS.rcu.sleeper) && !has(framesOf(waker), HANDOFFS.rcu.waker)) return null;
  const lateNs = Math.max(waker.timeNs - USUAL_GRACE_NS, (wait.fromNs + waker.timeNs) / 2);
  const isLong = waker.timeNs - wait.fromNs >= USUAL_GRACE_NS && Number.isFinite(wait.fromNs);
  const suspects = (isLong ? evidence.schedule.cpus : []).flatMap((cpu) => [
    ...stayedInKernel(cpu, sleep),
    ...evidence.schedule
      .switchesOn(cpu)
      .between(lateNs, waker.timeNs)
      .flatMap((change) => wasPreemptedInKernel(change, sleep)),
  ]);
  const [reader] = suspects
    .filter((suspect) => suspect.toNs >= lateNs && suspect.toNs <= waker.timeNs)
    .sort((a, b) => b.toNs - a.toNs);
  if (reader === undefined) return throughout(sleep, { kind: "rcu" });
  const { pid, comm, toNs: releasedNs } = reader;
  return [
    handedOn(sleep, fromNs, releasedNs, { kind: "rcu", pid, comm, inferred: true }),
    { fromNs: releasedNs, toNs, facts: { kind: "rcu" } },
  ];
}
