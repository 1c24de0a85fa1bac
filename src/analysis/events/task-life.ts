import { firstIndexWhere } from "../../base/search.ts";
import { isDeadState } from "../../kernel/task-states.ts";
import type { Wait, Waker } from "../../model/wait.ts";
import type { Schedule } from "./schedule.ts";
import { AFTER_ALL, nameIn, type Passage, type Sighting, type Stretch, Stretches } from "./stretches.ts";
import type { Switch, TaskEvent, Wakeup } from "./task-events.ts";
import { TimeList } from "./time-index.ts";

/** The start of one of the tasks that have had a pid. */
interface Birth {
  readonly timeNs: number;
  /** Null where the records show only that another task had the pid before. */
  readonly parent: Waker | null;
}

/** Some of a life, from the switch at `index` among the task's events on. The first has no switch, and the index -1. */
interface Chapter {
  readonly index: number;
  readonly timeNs: number;
  /** The wakeups from before that switch that count after it. */
  readonly early: readonly Wakeup[];
  /** Null until they are asked for, and again once others have been. */
  stretches: readonly Stretch[] | null;
}

const BEFORE_ALL = Number.NEGATIVE_INFINITY;
/** The stretches of a long life would take more memory than its events, so only some are kept. */
const CHAPTER_EVENTS = 64;
const KEPT_CHAPTERS = 32;

/** The states of one pid, as a row without a gap. */
export class TaskLife {
  private readonly events: TimeList<TaskEvent>;
  private readonly chapters = new TimeList<Chapter>();
  /** The chapters that have their stretches, the oldest first. */
  private readonly kept: Chapter[] = [];
  private readonly births = new TimeList<Birth>();
  /** The name at the first switch of each task, and at each that has another. */
  private readonly names = new TimeList<{ readonly timeNs: number; readonly comm: string | null }>();
  private readonly exits = new TimeList<{ readonly timeNs: number }>();

  constructor(
    readonly pid: number,
    private readonly schedule: Schedule,
    private readonly sighting: Sighting,
  ) {
    this.events = schedule.eventsOf(pid);
    let chapter: Chapter = { index: -1, timeNs: BEFORE_ALL, early: [], stretches: null };
    this.chapters.add(chapter);
    this.walk(
      chapter,
      this.events.length,
      (_, fork) => this.births.add({ timeNs: fork.timeNs, parent: schedule.wakerOf(fork) }),
      (passage, index, early) => {
        if (passage.end === null) return;
        this.noteSwitch(passage, passage.end);
        if (index < chapter.index + CHAPTER_EVENTS) return;
        chapter = { index, timeNs: passage.end.timeNs, early: [...early], stretches: null };
        this.chapters.add(chapter);
      },
    );
  }

  /** The stretches that reach into a span, uncut. */
  *stretchesIn(fromNs: number, toNs: number): Generator<Stretch> {
    const { chapters } = this;
    for (let at = Math.max(0, chapters.indexAt(fromNs + 1) - 1); (chapters.get(at)?.timeNs ?? toNs) < toNs; at++) {
      const stretches = this.stretchesOf(at);
      const first = firstIndexWhere(stretches.length, (index) => (stretches[index] as Stretch).toNs > fromNs);
      for (let index = first; index < stretches.length && (stretches[index] as Stretch).timeNs < toNs; index++)
        yield stretches[index] as Stretch;
    }
  }

  between(fromNs: number, toNs: number): Stretch[] {
    return [...this.stretchesIn(fromNs, toNs)];
  }

  at(timeNs: number): Stretch | undefined {
    return this.stretchesIn(timeNs, timeNs + 1).next().value;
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

  /**
   * Goes through the events behind a chapter's first switch, up to and with the one at the index `last`. Each switch ends a
   * passage, and so does the end of the events.
   */
  private walk(
    { index: first, timeNs, early }: Chapter,
    last: number,
    onFork: (sinceNs: number, fork: Wakeup) => void,
    onPassage: (passage: Passage, index: number, early: readonly Wakeup[]) => void,
  ): void {
    const { events, pid } = this;
    let start = first < 0 ? null : (events.get(first) as Switch);
    let fromNs = timeNs;
    let wakeups = [...early];
    for (let index = first + 1; index <= last; index++) {
      const event = events.get(index) ?? null;
      if (event === null || event.kind === "switch") {
        // A waker can begin while the task is still on its way off the CPU.
        const next = event?.previous.pid === pid && wakeups.at(-1)?.kind === "waking" ? wakeups.slice(-1) : [];
        onPassage({ start, fromNs, end: event, wakeups }, index, next);
        start = event;
        fromNs = event?.timeNs ?? AFTER_ALL;
        wakeups = next;
      } else if (event.kind !== "migration") {
        if (event.isFork) {
          onFork(fromNs, event);
          [start, fromNs, wakeups] = [null, event.timeNs, []];
        }
        wakeups.push(event);
      }
    }
  }

  private stretchesOf(at: number): readonly Stretch[] {
    const chapter = this.chapters.get(at) as Chapter;
    if (chapter.stretches !== null) return chapter.stretches;
    const stretches = new Stretches(this.pid, this.schedule, this.sighting);
    this.walk(
      chapter,
      this.chapters.get(at + 1)?.index ?? this.events.length,
      (sinceNs, fork) => stretches.add(sinceNs, fork.timeNs, "unknown"),
      (passage) => stretches.addBetween(passage),
    );
    if (this.kept.push(chapter) > KEPT_CHAPTERS) (this.kept.shift() as Chapter).stretches = null;
    chapter.stretches = stretches.all;
    return stretches.all;
  }

  private noteSwitch(passage: Passage, event: Switch): void {
    const { pid } = this;
    const comm = nameIn(event, pid);
    if (passage.start !== null && nameIn(passage.start, pid) !== comm) {
      const stretches = new Stretches(pid, this.schedule, this.sighting);
      stretches.addBetween(passage);
      if (stretches.newTaskNs !== null) this.births.add({ timeNs: stretches.newTaskNs, parent: null });
    }
    const [last, birth] = [this.names.last, this.births.last];
    if (last === undefined || last.comm !== comm || last.timeNs <= (birth?.timeNs ?? BEFORE_ALL))
      this.names.add({ timeNs: event.timeNs, comm });
    if (event.previous.pid === pid && isDeadState(event.state)) this.exits.add(event);
  }
}
