// What a sleep was for, by how it ended. kernel/handoffs.ts has the functions that tell the kinds apart.

import {
  ENDS_PROCESS,
  HANDOFFS,
  INTERRUPTED_RESULTS,
  LOOPS_BACK,
  NOTIFIES_PARENT,
  RECEIVES_PACKET,
  RUNS_TIMERS,
  SENDS_SIGNAL,
  SLEEPS_FOR_A_TIME,
  TIMES_OUT,
} from "../../kernel/handoffs.ts";
import { isInterruptThread } from "../../kernel/roles.ts";
import type { Waker } from "../../model/wait.ts";
import { diskReasons } from "./disk-reasons.ts";
import { gracePeriod } from "./grace-period.ts";
import { contentionIn, lockReasons } from "./lock-reasons.ts";
import type { SomeFacts } from "./part.ts";
import { WAKING_STACK } from "./part.ts";
import { framesOf, handlerIn, has, isDeferred, type Path } from "./paths.ts";
import { handedOn, PROMPT_NS, type Reason, type Sleep, throughout } from "./reason.ts";
import { workReasons } from "./work-reasons.ts";

/** A timer's function wakes its task at once. */
const TIMER_NS = 100_000;

/** Whether the task that was running did the waking as its own work. */
const isTasksOwn = (waker: Waker): boolean =>
  waker.interrupt === false && Boolean(waker.pid) && !isDeferred(waker) && !isInterruptThread(waker.comm ?? "");

/** What the place alone says of a sleep, or null where it says nothing. */
export function factsByPlace(path: Path): SomeFacts | null {
  if (has(path, HANDOFFS.rcu.sleeper)) return { kind: "rcu" };
  if (has(path, HANDOFFS.lock.sleeper)) return { kind: "lock" };
  if (has(path, HANDOFFS.disk.sleeper)) return { kind: "disk", inferred: true };
  return has(path, SLEEPS_FOR_A_TIME) ? { kind: "timeout" } : null;
}

/** The sender of a signal held nothing, and its past is no cause. */
function signal(sleep: Sleep): Reason[] | null {
  const frames = framesOf(sleep.waker);
  const isSignal = has(frames, SENDS_SIGNAL) && !has(frames, NOTIFIES_PARENT);
  if (!isSignal && !INTERRUPTED_RESULTS.includes(contentionIn(sleep.wait, sleep.evidence)?.result ?? 0)) return null;
  return throughout(sleep, {
    kind: "signal",
    until: has(frames, ENDS_PROCESS) ? "the exit of its process" : "a signal",
  });
}

/** Whoever had the CPU when the timer fired has nothing to do with it. */
function timeout(sleep: Sleep): Reason[] | null {
  const { wait, waker, evidence } = sleep;
  const frames = framesOf(waker);
  const named = has(frames, HANDOFFS.timeout.waker) && frames.find((name) => HANDOFFS.timeout.waker.test(name));
  if (named) return throughout(sleep, { kind: "timeout", what: named });
  if (waker.stack === null ? isTasksOwn(waker) : !has(frames, RUNS_TIMERS)) return null;
  const timer = evidence.handoffs.timersByCpu.of(waker.cpu).lastBy(waker.timeNs);
  const isCause =
    timer !== undefined &&
    waker.timeNs - timer.timeNs < (waker.stack === null ? TIMER_NS : PROMPT_NS) &&
    evidence.schedule.losses.between(timer.timeNs, waker.timeNs, waker.cpu) === null;
  if (!isCause) {
    const isTimed = has(wait.path, HANDOFFS.timeout.sleeper) || (waker.stack !== null && has(wait.path, TIMES_OUT));
    return isTimed ? throughout(sleep, { kind: "timeout", inferred: !has(wait.path, SLEEPS_FOR_A_TIME) }) : null;
  }
  const isOwn = HANDOFFS.timeout.waker.test(timer.fn ?? "");
  // Each of these timers wakes one task, so a second wakeup after it has another cause.
  if (isOwn && evidence.schedule.wakingsOn(waker.cpu, timer.timeNs, waker.timeNs) <= 1)
    return throughout(sleep, { kind: "timeout", what: timer.fn });
  return waker.stack === null || isOwn ? null : throughout(sleep, { kind: "interrupts", what: timer.fn });
}

/** A softirq serves all that is pending on its CPU, so even a task that was sending is only probably the sender. */
function network(sleep: Sleep): Reason[] | null {
  const { waker, fromNs, toNs } = sleep;
  const frames = framesOf(waker);
  if (!has(frames, RECEIVES_PACKET)) return null;
  const isSending = waker.interrupt === false && has(frames, LOOPS_BACK.send) && has(frames, LOOPS_BACK.backlog);
  if (!isSending) return throughout(sleep, { kind: "network" });
  return [handedOn(sleep, fromNs, toNs, { kind: "network", pid: waker.pid, comm: waker.comm, inferred: true })];
}

function byInterrupt(sleep: Sleep): Reason[] {
  const { wait, waker } = sleep;
  const what = waker.stack === null && waker.interrupt !== true ? null : handlerIn(framesOf(waker));
  if (what !== null) return throughout(sleep, { kind: "interrupts", what });
  const until = waker.interrupt === null ? null : "an interrupt";
  return throughout(sleep, factsByPlace(wait.path) ?? { kind: "unknown", what: WAKING_STACK, until });
}

/** Reasons that cover the span, for a sleep whose wakeup is in the trace. */
export function reasonsFor(sleep: Sleep): Reason[] {
  const { waker, fromNs, toNs } = sleep;
  const found = signal(sleep) ?? gracePeriod(sleep) ?? diskReasons(sleep) ?? timeout(sleep) ?? network(sleep);
  if (found !== null) return found;
  // No interrupt releases a lock that a task sleeps for.
  if (!isTasksOwn(waker)) return (waker.interrupt === null ? lockReasons(sleep) : null) ?? byInterrupt(sleep);
  return (
    lockReasons(sleep) ??
    workReasons(sleep) ?? [handedOn(sleep, fromNs, toNs, { kind: "task", pid: waker.pid, comm: waker.comm })]
  );
}
