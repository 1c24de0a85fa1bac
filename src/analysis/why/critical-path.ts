// The main file of analysis/why/. It accounts for a span of a task's time: each stretch of the task's life goes to what
// the records prove it was for, and a wait for another task goes on into that task's life over the same stretch.

import type { Wait } from "../../model/wait.ts";
import type { Stretch } from "../events/stretches.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import { cpuReason } from "./cpu-reasons.ts";
import { crossCallReasons } from "./cross-call-reasons.ts";
import { contentionIn, lastingHolder, spinReasons } from "./lock-reasons.ts";
import type { Facts } from "./part.ts";
import { END_OF_TRACE, FORK, LOST_EVENTS, NO_PATH, type Part, type SomeFacts } from "./part.ts";
import { placeOf } from "./paths.ts";
import type { Span } from "./reason.ts";
import { handedOn, type Reason } from "./reason.ts";
import { factsByPlace, reasonsFor } from "./sleep-reasons.ts";
import { Tally } from "./tally.ts";
import { isIdleWorker } from "./work-reasons.ts";

/** No account goes through more tasks than this. */
const MAX_LINKS = 24;

/** It names each field, as spreading objects of many shapes would take half of the time of an account. */
const merged = (own: Partial<Facts>, facts: SomeFacts): Facts => ({
  kind: facts.kind,
  state: facts.state ?? own.state ?? null,
  pid: facts.pid ?? null,
  comm: facts.comm ?? null,
  path: facts.path ?? own.path ?? NO_PATH,
  what: facts.what ?? null,
  until: facts.until ?? null,
  inferred: own.inferred === true || facts.inferred === true,
});

/** A span in which the account goes on from the task `fromPid` to the task that it waited for. */
export interface PathStep extends Span {
  readonly fromPid: number;
  readonly pid: number;
  readonly inferred: boolean;
}

export class CriticalPath {
  /** The spans in which the task that is explained was on a CPU, but only spun. */
  readonly spins: Span[] = [];
  /** The tasks from the one that is explained to the one whose life is being read. */
  private readonly chain: number[] = [];

  /** The step that is being followed rests on a guess, or one before it does. */
  private isGuessing = false;

  /** `steps` takes each step from one task to another. */
  constructor(
    readonly evidence: WaitEvidence,
    private readonly steps: PathStep[] | null = null,
  ) {}

  /** The parts of a task's time in a span. They add up to the span. */
  partsOf(pid: number, fromNs: number, toNs: number): Part[] {
    const whole = new Tally({ kind: "task" });
    this.account(whole, pid, fromNs, toNs);
    return whole.parts();
  }

  private account(tally: Tally, pid: number, fromNs: number, toNs: number): void {
    const life = this.evidence.lifeOf(pid);
    const birth = life.birthBefore(toNs);
    const bornNs = Math.max(fromNs, birth?.timeNs ?? fromNs);
    this.chain.push(pid);
    // Before its fork, a task's past is its parent's.
    const parent = birth?.parent;
    const past = parent?.pid
      ? handedOn(this, fromNs, bornNs, { kind: "task", pid: parent.pid, comm: parent.comm, until: FORK })
      : { fromNs, toNs: bornNs, facts: { kind: "unknown", state: "unknown" } as const };
    this.add(tally, past, {}, fromNs, toNs);
    for (const stretch of life.stretchesIn(bornNs, toNs))
      this.addStretch(tally, pid, stretch, Math.max(bornNs, stretch.timeNs), Math.min(toNs, stretch.toNs));
    this.chain.pop();
  }

  private addStretch(tally: Tally, pid: number, stretch: Stretch, fromNs: number, toNs: number): void {
    const { state, wait, inferred } = stretch;
    const stuck = wait === null ? this.evidence.stuck(pid) : null;
    if (state === "running") {
      this.addRunning(tally, pid, inferred, fromNs, toNs);
    } else if (stuck !== null) {
      const facts = factsByPlace(stuck.path) ?? { kind: "unknown" };
      tally.add({ ...facts, state: "asleep", path: placeOf(stuck.path), until: END_OF_TRACE }, toNs - fromNs);
    } else if (wait === null) {
      const isLost = this.evidence.schedule.losses.between(fromNs, toNs) !== null;
      const facts = { kind: "unknown", state, what: isLost ? LOST_EVENTS : "sched_switch" } as const;
      tally.add(facts, toNs - fromNs);
    } else if (state === "runnable") {
      this.add(tally, cpuReason(wait, fromNs, toNs, this.evidence), { state, inferred }, fromNs, toNs);
    } else {
      const own = { state, inferred, path: placeOf(wait.path) };
      for (const reason of this.reasonsForSleep(wait, stretch, fromNs)) this.add(tally, reason, own, fromNs, toNs);
    }
  }

  private reasonsForSleep(wait: Wait, { state, toNs }: Stretch, fromNs: number): Reason[] {
    const [{ evidence }, { waker }] = [this, wait];
    const isIdle =
      this.chain.length > 1 && isIdleWorker(wait) && evidence.nameOf(wait.pid, null, toNs)?.startsWith("kworker");
    if (isIdle) return [{ fromNs, toNs, facts: { kind: "unknown", until: "it was given work" } }];
    if (waker !== null) return reasonsFor({ wait, waker, fromNs, toNs, evidence });
    const contention = contentionIn(wait, evidence);
    const what = evidence.lockName(contention?.address ?? null);
    const byPlace = contention === null ? factsByPlace(wait.path) : ({ kind: "lock", what } as const);
    const holder =
      byPlace?.kind === "lock" && wait.isLast ? lastingHolder(wait, contention?.address ?? null, evidence) : null;
    if (holder !== null)
      return [handedOn(this, fromNs, toNs, { kind: "lock", pid: holder.pid, comm: holder.comm, what, inferred: true })];
    const hasEnded = !wait.isLast || state === "off";
    const unknown = { kind: "unknown", what: hasEnded ? "sched_waking" : null } as const;
    return [{ fromNs, toNs, facts: { ...(byPlace ?? unknown), until: wait.isLast ? END_OF_TRACE : null } }];
  }

  /** Spinning is waiting too, and only the rest is running. */
  private addRunning(tally: Tally, pid: number, inferred: boolean, fromNs: number, toNs: number): void {
    let sinceNs = fromNs;
    const runUntil = (untilNs: number): void => {
      if (untilNs > sinceNs) this.addRun(tally, pid, inferred, sinceNs, untilNs);
    };
    const spins = [
      ...spinReasons(pid, fromNs, toNs, this.evidence),
      ...crossCallReasons(pid, fromNs, toNs, this.evidence),
    ];
    for (const spin of spins.sort((a, b) => a.fromNs - b.fromNs)) {
      if (spin.toNs <= Math.max(sinceNs, spin.fromNs) || spin.fromNs >= toNs) continue;
      runUntil(spin.fromNs);
      const untilNs = Math.min(toNs, spin.toNs);
      this.add(tally, spin, { state: "running", inferred }, sinceNs, untilNs);
      if (this.chain.length === 1) this.spins.push({ fromNs: spin.fromNs, toNs: untilNs });
      sinceNs = untilNs;
    }
    runUntil(toNs);
  }

  private addRun(tally: Tally, pid: number, inferred: boolean, fromNs: number, toNs: number): void {
    const comm = this.evidence.nameOf(pid, null, toNs);
    tally
      .add({ kind: "running", state: "running", pid, comm, inferred }, toNs - fromNs)
      .addSamples(this.evidence.handoffs.samplesOf(pid).between(fromNs, toNs - 1));
  }

  /** Adds as much of a reason as lies in a span. `own` is what is known of the waiting task itself. */
  private add(tally: Tally, reason: Reason, own: Partial<SomeFacts>, sinceNs: number, untilNs: number): void {
    const [fromNs, toNs] = [Math.max(sinceNs, reason.fromNs), Math.min(untilNs, reason.toNs)];
    if (toNs <= fromNs) return;
    const { facts, next, begunNs = null } = reason;
    const queuedNs = begunNs === null ? null : Math.max(0, Math.min(toNs, begunNs) - fromNs);
    const inner = tally.add(merged(own, facts), toNs - fromNs, queuedNs);
    const [{ pid }, wasGuessing] = [facts, this.isGuessing];
    this.isGuessing ||= own.inferred === true || facts.inferred === true;
    if (typeof next === "object") {
      for (const finer of next) this.add(inner, finer, { state: own.state ?? null }, fromNs, toNs);
    } else if (pid && (next === "samples" || (next === "account" && this.canFollow(pid)))) {
      this.steps?.push({ fromPid: this.chain.at(-1) ?? pid, pid, fromNs, toNs, inferred: this.isGuessing });
      if (next === "samples") this.addRun(inner, pid, false, fromNs, toNs);
      else this.account(inner, pid, fromNs, toNs);
    }
    this.isGuessing = wasGuessing;
  }

  private canFollow(pid: number): boolean {
    return !this.chain.includes(pid) && this.chain.length < MAX_LINKS;
  }
}
