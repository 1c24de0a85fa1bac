import { HANDOFFS, RUNS_TIMERS, WORK_BARRIER } from "../../kernel/handoffs.ts";
import { baseNameOf } from "../../model/symbols.ts";
import type { Wait, Waker } from "../../model/wait.ts";
import { functionOf } from "../events/handoff-events.ts";
import type { TimedEvent } from "../events/timed-event.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import { byTask, type Handoff, type Link, link, type TaskTime } from "./link.ts";

// What a sleep was for, by how it ended. kernel/handoffs.ts has the functions that tell the kinds apart.

/** A usual grace period takes up to this long, without anybody holding it up. */
const USUAL_GRACE_NS = 30_000_000;
/** A wakeup follows the event that caused it within this time. */
const PROMPT_NS = 1_000_000;

interface Sleep {
  readonly wait: Wait;
  readonly waker: Waker;
  readonly ns: number;
  readonly evidence: WaitEvidence;
}

const has = (path: readonly string[], names: RegExp): boolean => path.some((name) => names.test(baseNameOf(name)));
const framesOf = ({ stack, path }: Waker): readonly string[] =>
  stack === null ? path : (stack.interrupt ?? stack.task);
const wokeAs = (kind: keyof typeof HANDOFFS, waker: Waker): boolean => has(framesOf(waker), HANDOFFS[kind].waker);
const sleptAs = (kind: keyof typeof HANDOFFS, { path }: Wait): boolean => has(path, HANDOFFS[kind].sleeper);

function byWaker(kind: Link["kind"], { wait, waker, ns }: Sleep, facts: Partial<Link> = {}): Handoff {
  const { pid, comm, timeNs } = waker;
  return {
    link: link(kind, ns, { pid, comm, ...facts }),
    ...(pid && { next: { pid, fromNs: wait.fromNs, toNs: timeNs } }),
  };
}

/** The suspect stayed in the kernel, without a switch, from before the wait until shortly before its end. */
function gracePeriod({ wait, waker, ns, evidence: { schedule, handoffs } }: Sleep): Handoff | null {
  if (!sleptAs("rcu", wait) && !wokeAs("rcu", waker)) return null;
  const suspects = schedule.runningAt(wait.fromNs + Math.min(USUAL_GRACE_NS, ns / 4)).flatMap(({ task, untilNs }) => {
    const samples = handoffs.samplesOf(task.pid, wait.fromNs + Math.min(USUAL_GRACE_NS, ns / 4), untilNs);
    const toNs = samples.find(({ path }) => path.length === 0)?.timeNs ?? untilNs;
    const isInKernel = samples.filter(({ timeNs }) => timeNs < toNs).length >= 2;
    return isInKernel && toNs <= waker.timeNs && toNs - wait.fromNs > ns / 2 ? { ...task, toNs } : [];
  });
  const [reader] = suspects.sort((a, b) => b.toNs - a.toNs);
  if (reader === undefined || ns < USUAL_GRACE_NS) return { link: link("rcu", ns) };
  const { pid, comm, toNs } = reader;
  return { link: link("rcu", ns, { pid, comm, inferred: true }), next: { pid, fromNs: wait.fromNs, toNs } };
}

/** Who had begun the requests that the device served between these times, with the time of each. */
function servedBetween(dev: string, fromNs: number, toNs: number, { handoffs, schedule }: WaitEvidence): TaskTime[] {
  let sinceNs = fromNs;
  const queued = handoffs.spansOf("queuedRequest");
  const served = handoffs
    .spansOf("request")
    .between(fromNs, toNs)
    .filter(({ end }) => end.field("dev")?.text === dev);
  // A kworker may issue a request, so only its bio names the owner.
  const owners = new Map(
    queued
      .between(
        served.reduce((least, { start }) => Math.min(least, start.timeNs), fromNs),
        toNs,
      )
      .map(({ start, end }) => [end, start]),
  );
  return byTask(
    served.map(({ start, timeNs }) => {
      const [{ pid = null, comm = null } = {}, ns] = [owners.get(start), timeNs - sinceNs];
      sinceNs = timeNs;
      return { pid, comm: schedule.fullName(pid, comm, timeNs), ns };
    }),
  );
}

function disk({ wait, waker, ns, evidence }: Sleep): Handoff | null {
  const { handoffs } = evidence;
  const isProven = wokeAs("disk", waker);
  if (!isProven && !(waker.stack === null && waker.interrupt !== false && sleptAs("disk", wait))) return null;
  const done = handoffs.lastOn(waker.cpu, waker.timeNs, "block_rq_complete", "block_bio_complete");
  const dev =
    done !== undefined && done.timeNs >= (isProven ? wait.fromNs : waker.timeNs - PROMPT_NS)
      ? done.field("dev")?.text
      : undefined;
  if (done === undefined || dev === undefined) return { link: link("disk", ns, { inferred: !isProven }) };
  const issue = handoffs
    .spansOf("request")
    .between(done.timeNs, done.timeNs)
    .find(({ end }) => end === done)?.start;
  const queuedNs = issue === undefined ? null : Math.max(0, issue.timeNs - wait.fromNs);
  // A device that takes many requests at once queues them itself.
  const behind = servedBetween(dev, wait.fromNs, done.timeNs - 1, evidence).filter((task) => task.ns >= ns / 10);
  return { link: link("disk", ns, { what: dev, behind, queuedNs, inferred: !isProven }) };
}

function lockOf({ pid, fromNs, toNs }: Wait, { handoffs }: WaitEvidence): string | null {
  const begin = handoffs
    .named("contention_begin")
    .lastBy(
      fromNs,
      (timed) => timed.pid === pid && !/^SPIN(?:\|(?:READ|WRITE))?$/.test(timed.field("flags")?.text ?? ""),
    );
  const address = begin?.field("lock_addr")?.text;
  const ends = handoffs.spansOf("contention").between(begin?.timeNs ?? fromNs, toNs ?? fromNs);
  return address === undefined || ends.some(({ start }) => start === begin) ? null : address;
}

/** The waker may be only the waiter ahead. Of those that had the lock in turn, the one that kept it longest is named. */
function lock(sleep: Sleep): Handoff | null {
  const { wait, ns, evidence } = sleep;
  const what = lockOf(wait, evidence);
  if (sleep.waker.interrupt === true || (what === null && !wokeAs("lock", sleep.waker) && !sleptAs("lock", wait)))
    return null;
  const turns: (TaskTime & NonNullable<Handoff["next"]>)[] = [];
  for (let waker: Waker | null = sleep.waker; waker?.pid && waker.timeNs > wait.fromNs; ) {
    const { pid, comm, timeNs }: Waker & { pid: number } = { ...waker, pid: waker.pid };
    const isSameLock = (its: Wait): boolean =>
      what === null ? its.path.at(-2) === wait.path.at(-2) && sleptAs("lock", its) : lockOf(its, evidence) === what;
    const its: Wait | undefined = evidence.schedule
      .waitsAround(pid, wait.fromNs, timeNs)
      .findLast((one) => !one.wasPreempted && isSameLock(one));
    const fromNs = Math.max(wait.fromNs, its?.waker?.timeNs ?? wait.fromNs);
    turns.push({ pid, comm, ns: timeNs - fromNs, fromNs, toNs: timeNs });
    waker = its?.waker && its.waker.timeNs < timeNs ? its.waker : null;
  }
  const [holder, ...others] = turns.sort((a, b) => b.ns - a.ns);
  if (holder === undefined) return { link: link("lock", ns, { what }) };
  const inferred = what === null && (others.length > 0 || !wokeAs("lock", sleep.waker));
  return {
    link: link("lock", ns, { pid: holder.pid, comm: holder.comm, what, behind: byTask(others), inferred }),
    next: holder,
  };
}

/** Whoever had the CPU when the timer fired has nothing to do with it. */
function timeout({ wait, waker, ns, evidence }: Sleep): Handoff | null {
  const timer = evidence.handoffs.lastOn(waker.cpu, waker.timeNs, "hrtimer_expire_entry", "timer_expire_entry");
  const isFromTimer = waker.stack === null ? waker.interrupt !== false : has(framesOf(waker), RUNS_TIMERS);
  const fired = isFromTimer && timer && waker.timeNs - timer.timeNs < PROMPT_NS ? functionOf(timer) : null;
  const what = [...framesOf(waker), fired ?? ""].find((name) => HANDOFFS.timeout.waker.test(name));
  if (what !== undefined) return { link: link("timeout", ns, { what }) };
  return fired === null && isFromTimer && sleptAs("timeout", wait)
    ? { link: link("timeout", ns, { inferred: true }) }
    : null;
}

/** A softirq that a task runs itself delivers what that task has sent. After an interrupt, the sender is elsewhere. */
function network(sleep: Sleep): Handoff | null {
  const { waker, ns } = sleep;
  if (!wokeAs("network", waker)) return null;
  const isSender = waker.interrupt === false && !/^(?:ksoftirqd|napi|irq\/)/.test(waker.comm ?? "");
  return isSender ? byWaker("network", sleep) : { link: link("network", ns) };
}

function work(sleep: Sleep): Handoff | null {
  const { wait, waker, evidence } = sleep;
  const { handoffs } = evidence;
  const lastOf = (name: string, timeNs: number): TimedEvent | undefined =>
    handoffs.named(name).lastBy(timeNs, ({ pid }) => pid === waker.pid);
  if (waker.interrupt === true || !(wokeAs("work", waker) || waker.comm?.startsWith("kworker"))) return null;
  let item = lastOf("workqueue_execute_start", waker.timeNs);
  if (item === undefined) return wokeAs("work", waker) || sleptAs("work", wait) ? byWaker("work", sleep) : null;
  const barrier = item;
  if (functionOf(item) === WORK_BARRIER)
    item = handoffs
      .named("workqueue_execute_start")
      .lastBy(
        item.timeNs,
        (timed) => timed.pid === waker.pid && timed.timeNs <= barrier.timeNs && functionOf(timed) !== WORK_BARRIER,
      );
  const queued =
    item &&
    handoffs
      .spansOf("queuedWork")
      .between(item.timeNs, item.timeNs)
      .find(({ end }) => end === item);
  const queuedNs = queued ? Math.max(0, queued.timeNs - Math.max(wait.fromNs, queued.start.timeNs)) : null;
  return byWaker("work", sleep, { what: functionOf(item), queuedNs });
}

export function handoffOf(wait: Wait, ns: number | null, evidence: WaitEvidence): Handoff {
  const { waker } = wait;
  if (waker === null || ns === null) {
    const kind = (["rcu", "lock", "disk"] as const).find((one) => sleptAs(one, wait));
    if (kind !== undefined)
      return {
        link: link(kind, ns, { what: kind === "lock" ? lockOf(wait, evidence) : null, inferred: kind === "disk" }),
      };
    return { link: link("unknown", ns, { what: wait.isLast ? null : "sched_waking" }) };
  }
  const sleep = { wait, waker, ns, evidence };
  for (const follow of [gracePeriod, disk, timeout, network, lock, work]) {
    const handoff = follow(sleep);
    if (handoff !== null) return handoff;
  }
  if (waker.interrupt === false) return byWaker("task", sleep);
  return {
    link: link("unknown", ns, waker.stack === null ? { what: "a stack at sched_waking" } : { path: framesOf(waker) }),
  };
}
