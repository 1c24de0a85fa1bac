import { isDeadState } from "../../kernel/task-states.ts";
import type { Wait } from "../../model/wait.ts";
import type { Schedule } from "./schedule.ts";
import type { Switch, Wakeup } from "./task-events.ts";

/** `off` is asleep or runnable, where the records do not say from when on it was the latter. */
export type TaskState = "running" | "runnable" | "asleep" | "off" | "unknown";

/** A stretch of time that a task spent in one state. */
export interface Stretch {
  /** When it began. */
  readonly timeNs: number;
  readonly toNs: number;
  readonly state: TaskState;
  /** The time off the CPU that it is a part of. */
  readonly wait: Wait | null;
  /** The records suggest the state, and do not prove it. */
  readonly inferred: boolean;
}

/** What is known of a task apart from its switches. */
export interface Sighting {
  /** A CPU that it was seen on. */
  readonly cpu: number | null;
  /** No filter, such as set_event_pid, has kept switches of this task out of the trace. */
  readonly isUnfiltered: boolean;
}

/** The time from one switch of a task to its next. Either is null at an end of the task's records. */
export interface Passage {
  readonly start: Switch | null;
  readonly fromNs: number;
  readonly end: Switch | null;
  readonly wakeups: readonly Wakeup[];
}

export const AFTER_ALL = Number.POSITIVE_INFINITY;

export const nameIn = ({ previous, next }: Switch, pid: number): string | null =>
  (previous.pid === pid ? previous : next).comm;

/** Works out the states of a task from its switches and wakeups, and from what was lost between them. */
export class Stretches {
  readonly all: Stretch[] = [];
  /** Since when another task has had the pid, where the name has changed in a way that shows one. */
  newTaskNs: number | null = null;

  constructor(
    private readonly pid: number,
    private readonly schedule: Schedule,
    private readonly sighting: Sighting,
  ) {}

  addBetween({ start, fromNs, end, wakeups }: Passage): void {
    const [{ pid }, { losses }, toNs] = [this, this.schedule, end?.timeNs ?? AFTER_ALL];
    const [startsOnCpu, endsOnCpu] = [start?.next.pid === pid, end?.previous.pid === pid];
    // A zombie can still be preempted on its way out, and then comes back under its name.
    if (
      start !== null &&
      !startsOnCpu &&
      isDeadState(start.state) &&
      (end === null || nameIn(end, pid) !== nameIn(start, pid))
    ) {
      this.add(fromNs, toNs, "unknown");
      if (end !== null) this.newTaskNs = fromNs + 1;
      return;
    }
    // What is lost on another CPU cannot touch a task that is running.
    const firstLoss = start && losses.between(fromNs, toNs, startsOnCpu ? start.cpu : null);
    const lastLoss = losses.between(fromNs, toNs, endsOnCpu ? (end?.cpu ?? null) : null);
    const agree =
      start === null || end === null || (startsOnCpu === endsOnCpu && (!startsOnCpu || start.cpu === end.cpu));
    if (agree && firstLoss === null && (lastLoss === null || (end === null && startsOnCpu))) {
      this.addWhole(start, fromNs, end, toNs, wakeups);
    } else if (agree && start !== null && !startsOnCpu && start.path.length > 0) {
      // The graph has the task in the same call before and after, so it has probably not run meanwhile.
      const seen = wakeups.filter(({ timeNs }) => timeNs >= (lastLoss?.toNs ?? fromNs));
      this.addOffCpu(start, fromNs, end, toNs, seen, true);
    } else {
      const holeFromNs = Math.max(fromNs, firstLoss?.fromNs ?? fromNs);
      const holeToNs = end === null ? toNs : Math.max(holeFromNs, Math.min(toNs, lastLoss?.toNs ?? toNs));
      const [before, after] = [
        wakeups.filter(({ timeNs }) => timeNs <= holeFromNs),
        wakeups.filter(({ timeNs }) => timeNs >= holeToNs),
      ];
      if (start !== null) this.addWhole(start, fromNs, null, holeFromNs, before);
      this.add(holeFromNs, holeToNs, "unknown");
      if (end !== null) this.addWhole(null, holeToNs, end, toNs, after);
      // An exit and a fork may be among what is missing.
      if (start !== null && end !== null && nameIn(start, pid) !== nameIn(end, pid)) this.newTaskNs = holeToNs;
    }
  }

  /** Adds a time in which no event of the task was lost. */
  private addWhole(
    start: Switch | null,
    fromNs: number,
    end: Switch | null,
    toNs: number,
    wakeups: readonly Wakeup[],
  ): void {
    const { pid, schedule, sighting } = this;
    const isBare = start === null && end === null && wakeups.length === 0;
    if (start?.next.pid !== pid && end?.previous.pid !== pid && !isBare) {
      this.addOffCpu(start, fromNs, end, toNs, wakeups, false);
      return;
    }
    const cpu = (start ?? end ?? sighting).cpu;
    const others = schedule.switchesOn(cpu);
    const hasKeptCpu = others.indexAt(toNs) <= others.indexAt(fromNs + 1);
    const isShown = !isBare || (sighting.isUnfiltered && cpu !== null && schedule.cpus.length > 0);
    this.add(fromNs, toNs, hasKeptCpu && isShown ? "running" : "unknown");
  }

  private addOffCpu(
    out: Switch | null,
    fromNs: number,
    back: Switch | null,
    toNs: number,
    wakeups: readonly Wakeup[],
    hasLoss: boolean,
  ): void {
    const { eventNames } = this.schedule;
    const wait = this.schedule.waitOf({ pid: this.pid, fromNs, out, wakeups, back, isLast: toNs === AFTER_ALL });
    const showsWakeups = eventNames.has("sched_waking") || eventNames.has("sched_wakeup");
    if (wait.wasPreempted) {
      this.add(fromNs, toNs, "runnable", wait, hasLoss);
    } else if (wait.waker !== null) {
      const wokenNs = Math.max(fromNs, wait.waker.timeNs);
      this.add(fromNs, wokenNs, "asleep", wait, hasLoss);
      // Without a switch, there is no telling whether it got a CPU.
      if (this.schedule.cpus.length === 0) this.add(wokenNs, toNs, "unknown");
      else this.add(wokenNs, toNs, "runnable", wait);
    } else if (out !== null) {
      this.add(fromNs, toNs, back === null && showsWakeups ? "asleep" : "off", wait, hasLoss);
    } else if (showsWakeups && back?.previous.pid) {
      // Nothing woke it and its CPU was busy, so it wanted that all along, unless its wakeup is missing.
      this.add(fromNs, toNs, "runnable", wait, true);
    } else {
      this.add(fromNs, toNs, "unknown");
    }
  }

  add(timeNs: number, toNs: number, state: TaskState, wait: Wait | null = null, isGuess = false): void {
    const inferred = state !== "unknown" && (isGuess || !this.sighting.isUnfiltered);
    if (toNs > timeNs) this.all.push({ timeNs, toNs, state, wait, inferred });
  }
}
