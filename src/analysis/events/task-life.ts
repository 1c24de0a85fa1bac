import { isDeadState } from "../../kernel/task-states.ts";
import type { Wait, Waker } from "../../model/wait.ts";
import type { Schedule, Switch, Wakeup } from "./schedule.ts";
import { TimeList } from "./time-index.ts";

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

/** The start of one of the tasks that have had a pid. */
interface Birth {
  readonly timeNs: number;
  /** Null where the records show only that another task had the pid before. */
  readonly parent: Waker | null;
}

/** What is known of a task apart from its switches. */
export interface Sighting {
  /** A CPU that it was seen on. */
  readonly cpu: number | null;
  /** No filter, such as set_event_pid, has kept switches of this task out of the trace. */
  readonly isUnfiltered: boolean;
}

const [BEFORE_ALL, AFTER_ALL] = [Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY];

/** The states of one pid, as a row without a gap. */
export class TaskLife {
  private readonly stretches = new TimeList<Stretch>();
  private readonly births = new TimeList<Birth>();
  /** The name at the first switch of each task, and at each that has another. */
  private readonly names = new TimeList<{ readonly timeNs: number; readonly comm: string | null }>();
  private readonly exits = new TimeList<{ readonly timeNs: number }>();

  constructor(
    readonly pid: number,
    private readonly schedule: Schedule,
    private readonly sighting: Sighting,
  ) {
    let [last, sinceNs, wakeups]: [Switch | null, number, Wakeup[]] = [null, BEFORE_ALL, []];
    for (const event of schedule.eventsOf(pid)) {
      if (event.kind === "migration") continue;
      if (event.kind !== "switch") {
        if (event.isFork) {
          this.add(sinceNs, event.timeNs, "unknown");
          this.births.add({ timeNs: event.timeNs, parent: schedule.wakerOf(event) });
          [last, sinceNs, wakeups] = [null, event.timeNs, []];
        }
        wakeups.push(event);
        continue;
      }
      this.addBetween(last, sinceNs, event, wakeups);
      this.addName(event);
      const isOut = event.previous.pid === pid;
      if (isOut && isDeadState(event.state)) this.exits.add(event);
      // A waker can begin while the task is still on its way off the CPU.
      const early = isOut && wakeups.at(-1)?.kind === "waking" ? wakeups.slice(-1) : [];
      [last, sinceNs, wakeups] = [event, event.timeNs, early];
    }
    this.addBetween(last, sinceNs, null, wakeups);
  }

  /** The stretches that reach into a span, uncut. */
  between(fromNs: number, toNs: number): Stretch[] {
    const first = this.stretches.lastBy(fromNs)?.timeNs ?? fromNs;
    return this.stretches.between(first, toNs - 1).filter((stretch) => stretch.toNs > fromNs);
  }

  at(timeNs: number): Stretch | undefined {
    const stretch = this.stretches.lastBy(timeNs);
    return stretch !== undefined && stretch.toNs > timeNs ? stretch : undefined;
  }

  /** The first time that the pid had a name that `fits`, or null if it never had one. */
  firstNamedNs(fits: (comm: string) => boolean): number | null {
    return this.names.all().find(({ comm }) => comm !== null && fits(comm))?.timeNs ?? null;
  }

  /** The start of the task that had the pid just before that time. Null for one that is older than the trace. */
  birthBefore(timeNs: number): Birth | null {
    return this.births.lastBy(timeNs - 1) ?? null;
  }

  /** The last name of the task that had the pid at that time. A child has its parent's name until its exec. */
  lastName(timeNs: number): string | null {
    const name = this.names.lastBy(this.nextBirthNs(timeNs) - 1);
    return name !== undefined && name.timeNs >= (this.birthBefore(timeNs)?.timeNs ?? BEFORE_ALL) ? name.comm : null;
  }

  /** When the task that had the pid at that time exited, or else when another got its pid. Infinite if neither is seen. */
  endNs(timeNs: number): number {
    const [exit, nextNs] = [this.exits.lastBy(this.nextBirthNs(timeNs) - 1), this.nextBirthNs(timeNs)];
    return exit !== undefined && exit.timeNs >= timeNs ? exit.timeNs : nextNs;
  }

  /** The last sleep in a span that the task has come back from. A preemption is no sleep. */
  lastSleep(fromNs: number, toNs: number): Wait | null {
    const sinceNs = Math.max(fromNs, this.birthBefore(toNs)?.timeNs ?? fromNs);
    return this.between(sinceNs, toNs).findLast(({ state }) => state === "asleep")?.wait ?? null;
  }

  private nextBirthNs(timeNs: number): number {
    return this.births.get(this.births.indexAt(timeNs))?.timeNs ?? AFTER_ALL;
  }

  private addName(event: Switch): void {
    const [last, birth] = [this.names.all().at(-1), this.births.all().at(-1)];
    const comm = this.nameIn(event);
    if (last === undefined || last.comm !== comm || last.timeNs <= (birth?.timeNs ?? BEFORE_ALL))
      this.names.add({ timeNs: event.timeNs, comm });
  }

  private nameIn({ previous, next }: Switch): string | null {
    return (previous.pid === this.pid ? previous : next).comm;
  }

  /** Adds the time from one switch of the task to its next. Either is null at an end of the task's records. */
  private addBetween(start: Switch | null, fromNs: number, end: Switch | null, wakeups: readonly Wakeup[]): void {
    const [{ pid }, { losses }, toNs] = [this, this.schedule, end?.timeNs ?? AFTER_ALL];
    const [startsOnCpu, endsOnCpu] = [start?.next.pid === pid, end?.previous.pid === pid];
    // A zombie can still be preempted on its way out, and then comes back under its name.
    if (
      start !== null &&
      !startsOnCpu &&
      isDeadState(start.state) &&
      (end === null || this.nameIn(end) !== this.nameIn(start))
    ) {
      this.add(fromNs, toNs, "unknown");
      if (end !== null) this.births.add({ timeNs: fromNs + 1, parent: null });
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
      if (start !== null && end !== null && this.nameIn(start) !== this.nameIn(end))
        this.births.add({ timeNs: holeToNs, parent: null });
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

  private add(timeNs: number, toNs: number, state: TaskState, wait: Wait | null = null, isGuess = false): void {
    const inferred = state !== "unknown" && (isGuess || !this.sighting.isUnfiltered);
    if (toNs > timeNs) this.stretches.add({ timeNs, toNs, state, wait, inferred });
  }
}
