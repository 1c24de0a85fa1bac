import { HANDOFFS, RELEASES_SHARED_LOCK } from "../../kernel/handoffs.ts";
import type { Wait, Waker } from "../../model/wait.ts";
import type { Contention } from "../events/contentions.ts";
import type { HeldLock } from "../events/open-calls.ts";
import type { Stretch } from "../events/stretches.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import { framesOf, has, pathKey, placeOf } from "./paths.ts";
import { handedOn, type Reason, type Sleep } from "./reason.ts";

/** Who let go of a lock, and when. */
interface Release extends Pick<Waker, "pid" | "comm" | "timeNs"> {
  /** That this task was the holder is only a guess. */
  readonly inferred: boolean;
}

/** A task's wait for a lock, from its events or else from its sleep. */
interface LockWait {
  readonly address: string | null;
  /** Null where it only spun. */
  readonly wait: Wait | null;
  readonly contention: Contention | null;
}

const releaseBy = (waker: Waker): Release => ({ ...waker, inferred: has(framesOf(waker), RELEASES_SHARED_LOCK) });

/** The wait for a lock that a sleep lies in. */
export function contentionIn(wait: Wait, evidence: WaitEvidence): Contention | null {
  const contention = evidence.contentions().byPid.of(wait.pid).lastBy(wait.fromNs);
  if (contention === undefined || contention.onlySpins || (contention.endNs ?? Number.POSITIVE_INFINITY) <= wait.fromNs)
    return null;
  if (evidence.schedule.losses.between(contention.timeNs, wait.fromNs) !== null) return null;
  // Without its end, the task may have got the lock long before.
  const isProven = contention.endNs !== null || (wait.toNs === null && evidence.handoffs.has("contention_end"));
  const isSeen = has(wait.path, HANDOFFS.lock.sleeper) || (wait.waker !== null && isUnlock(wait.waker));
  const isFirstSleep = (): boolean => evidence.lifeOf(wait.pid).lastSleep(contention.timeNs, wait.fromNs) === null;
  return isProven || (isSeen && isFirstSleep()) ? contention : null;
}

const isUnlock = (waker: Waker): boolean => waker.interrupt !== true && has(framesOf(waker), HANDOFFS.lock.waker);

/** Who released the lock last while this task waited for it. A waiter is woken even if it only spins. */
function releaseIn(pid: number, contention: Contention, evidence: WaitEvidence): Release | null {
  const { timeNs, endNs } = contention;
  if (endNs === null || evidence.schedule.losses.between(timeNs, endNs) !== null) return null;
  const logged = evidence.contentions().lastRelease(contention, endNs);
  if (logged !== null) return { pid: logged.pid, comm: logged.comm, timeNs: logged.timeNs, inferred: false };
  const waker = evidence.schedule.lastWakerOf(pid, timeNs, endNs);
  const isRelease = waker !== null && (waker.stack === null ? waker.interrupt !== true : isUnlock(waker));
  return isRelease && contention.result === 0 ? releaseBy(waker) : null;
}

/** A holder's own waits for locks in a span, the latest first. */
function lockWaitsOf(
  pid: number,
  fromNs: number,
  toNs: number,
  evidence: WaitEvidence,
): (LockWait & { endNs: number })[] {
  const contentions = evidence.contentions().byPid.of(pid);
  const sleeps = evidence
    .lifeOf(pid)
    .between(fromNs, toNs)
    .flatMap(({ state, wait, toNs: endNs }) => {
      const isLock = wait !== null && (has(wait.path, HANDOFFS.lock.sleeper) || (wait.waker && isUnlock(wait.waker)));
      return state !== "runnable" && isLock ? { wait, endNs, contention: contentionIn(wait, evidence) } : [];
    });
  const slept = new Set(sleeps.map(({ contention }) => contention));
  const spins = contentions
    .between(contentions.lastBy(fromNs)?.timeNs ?? fromNs, toNs)
    .flatMap((contention) =>
      slept.has(contention) || contention.endNs === null ? [] : { wait: null, endNs: contention.endNs, contention },
    );
  return [...sleeps, ...spins]
    .filter(({ endNs }) => endNs > fromNs && endNs <= toNs)
    .map((one) => ({ ...one, address: one.contention?.address ?? null }))
    .sort((a, b) => b.endNs - a.endNs);
}

/** Without addresses, two sleeps in the same function are taken to be for the same lock. */
function isSameLock(one: LockWait, other: LockWait): boolean {
  if (one.address !== null && other.address !== null) return one.address === other.address;
  const [place, otherPlace] = [one, other].map(({ wait }) => pathKey(placeOf(wait?.path ?? []).slice(-1)));
  return place === otherPlace;
}

/**
 * The tasks that held a lock in turn, back from its last release. The one that wakes a waiter may itself have been only
 * the waiter ahead.
 */
function holders(lock: LockWait, last: Release, fromNs: number, toNs: number, evidence: WaitEvidence): Reason[] {
  const reasons: Reason[] = [];
  const what = evidence.lockName(lock.address);
  let [release, untilNs, inferred]: [Release | null, number, boolean] = [last, toNs, false];
  while (release?.pid && untilNs > fromNs) {
    const { pid, comm }: Release & { pid: number } = { ...release, pid: release.pid };
    const own = lockWaitsOf(pid, fromNs, release.timeNs, evidence);
    const earlier = own.find((one) => isSameLock(lock, one));
    const isBlind = !showsLockWaits(pid, fromNs, release.timeNs, evidence);
    inferred ||= release.inferred || isBlind || own.some(({ address }) => address === null || what === null);
    const before: Release | null =
      (earlier?.contention && releaseIn(pid, earlier.contention, evidence)) ??
      (earlier?.wait?.waker?.interrupt === false ? releaseBy(earlier.wait.waker) : null);
    const isEarlier: boolean = before !== null && before.timeNs < release.timeNs;
    const sinceNs = Math.max(fromNs, (isEarlier ? before?.timeNs : earlier?.endNs) ?? fromNs);
    reasons.push(handedOn({ evidence }, sinceNs, untilNs, { kind: "lock", pid, comm, what, inferred }));
    [release, untilNs] = [isEarlier ? before : null, sinceNs];
  }
  return [{ fromNs, toNs: untilNs, facts: { kind: "lock", what } }, ...reasons.reverse()];
}

/** Whether the trace would show it if this task had waited for the lock too. */
function showsLockWaits(pid: number, fromNs: number, toNs: number, evidence: WaitEvidence): boolean {
  const { handoffs, schedule } = evidence;
  if (schedule.losses.between(fromNs, toNs) !== null) return false;
  const hasEvents = handoffs.has("contention_begin") && handoffs.has("contention_end");
  const isShown = ({ state, wait, inferred }: Stretch): boolean =>
    !inferred &&
    state !== "unknown" &&
    (wait === null || state === "runnable" || Boolean(wait.waker?.stack) || (hasEvents && wait.state !== null));
  return evidence.lifeOf(pid).between(fromNs, toNs).every(isShown);
}

/** For a sleep that a task has ended. Null where it was not for a lock. */
export function lockReasons({ wait, waker, fromNs, toNs, evidence }: Sleep): Reason[] | null {
  const contention = contentionIn(wait, evidence);
  if (contention === null && !isUnlock(waker) && !has(wait.path, HANDOFFS.lock.sleeper)) return null;
  const lock = { address: contention?.address ?? null, wait, contention };
  // Without a stack or the wait's result, the wakeup may have been a signal.
  const isProven = isUnlock(waker) || (waker.stack === null && contention?.result === 0);
  return holders(lock, { ...releaseBy(waker), ...(!isProven && { inferred: true }) }, fromNs, toNs, evidence);
}

/** For the spans in which a task that is on a CPU spins for a lock. */
export function spinReasons(pid: number, fromNs: number, toNs: number, evidence: WaitEvidence): Reason[] {
  const contentions = evidence.contentions().byPid.of(pid);
  if (contentions.length === 0) return [];
  return contentions.between(contentions.lastBy(fromNs)?.timeNs ?? fromNs, toNs).flatMap((contention) => {
    const { timeNs, endNs, address } = contention;
    if (endNs === null || endNs <= fromNs || evidence.schedule.losses.between(timeNs, endNs) !== null) return [];
    const release = releaseIn(pid, contention, evidence);
    const [sinceNs, untilNs] = [Math.max(fromNs, timeNs), Math.min(toNs, release?.timeNs ?? endNs)];
    if (untilNs <= sinceNs) return [];
    // A waiter that has slept was woken before, by holders that are not known here.
    const hasSlept = release !== null && evidence.lifeOf(pid).lastSleep(sinceNs, release.timeNs) !== null;
    return release === null || hasSlept
      ? { fromNs: sinceNs, toNs: untilNs, facts: { kind: "lock", what: evidence.lockName(address) } as const }
      : holders({ address, wait: null, contention }, release, sinceNs, release.timeNs, evidence);
  });
}

/**
 * For a wait for a lock that lasts until the trace ends: the one task whose open calls had taken such a lock by then,
 * and have not released it. Without an address, a task's own locks are taken to be other ones.
 */
export function lastingHolder(wait: Wait, address: string | null, evidence: WaitEvidence): HeldLock | null {
  const family = has(wait.path, /mutex_lock/) ? "mutex" : has(wait.path, /^rwsem_down_/) ? "rwsem" : null;
  const wanted = address === null ? null : BigInt(`0x${address.replace(/^0x/, "")}`);
  const [first, ...others] = evidence.calls.heldLocks().filter((lock) => {
    if (lock.family !== family || (lock.takenNs ?? wait.fromNs) > wait.fromNs) return false;
    return wanted === null || lock.address === null ? lock.pid !== wait.pid : lock.address === wanted;
  });
  return others.every(({ pid }) => pid === first?.pid) ? (first ?? null) : null;
}
