import { SYSTEM_WIDE_EVENTS } from "../../kernel/handoffs.ts";
import type { TraceEvent } from "../../model/event.ts";
import { MAX_STORED_EVENTS } from "../../model/limits.ts";
import type { Note } from "../../model/note.ts";
import type { Recording, Task } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { ScheduleLack } from "../../model/wait.ts";
import { Contentions } from "./contentions.ts";
import { DiskRequests } from "./disk-requests.ts";
import { HandoffEvents } from "./handoff-events.ts";
import type { TaskEvent } from "./schedule.ts";
import { Schedule } from "./schedule.ts";
import type { Sighting } from "./task-life.ts";
import { TaskLife } from "./task-life.ts";
import { workItemsIn } from "./work-items.ts";

/** What all tasks did in one recording, whatever the filters. */
export class WaitEvidence {
  readonly schedule: Schedule;
  readonly handoffs = new HandoffEvents();
  /** The times of the recording's first and last event. */
  startNs = Number.POSITIVE_INFINITY;
  endNs = Number.NEGATIVE_INFINITY;

  /** These are worked out on first use, once the whole trace has been read, as most questions need few of them. */
  readonly workItems = lazy(() => workItemsIn(this.handoffs.of("workqueue").all()));
  readonly requests = lazy(() => new DiskRequests(this.handoffs.of("block").all()));
  readonly contentions = lazy(() => new Contentions(this.handoffs.of("contention").all()));
  private readonly lives = new Map<number, TaskLife>();
  private readonly seenOn = new Map<number | null, number | null>();
  /** The tasks with a record that set_event_pid keeps only for those in its list. The idle task is in no such list. */
  private readonly unfiltered = new Set<number | null>();

  constructor(trace: Trace, maxEvents: number) {
    this.schedule = new Schedule(trace, maxEvents);
  }

  /** Takes an event that the schedule has been given too. */
  keep(note: Note, event: TraceEvent): void {
    const { task, cpu, timeNs, outer } = note;
    this.startNs = Math.min(this.startNs, timeNs ?? this.startNs);
    this.endNs = Math.max(this.endNs, timeNs ?? this.endNs);
    this.handoffs.add(note, event, this.schedule.stacks);
    this.seenOn.set(task.pid, cpu);
    if (outer !== null || (SYSTEM_WIDE_EVENTS.has(event.name) && !event.name.startsWith("sched_")))
      this.unfiltered.add(task.pid);
  }

  lifeOf(pid: number): TaskLife {
    const life = this.lives.get(pid) ?? new TaskLife(pid, this.schedule, this.sightingOf(pid));
    this.lives.set(pid, life);
    return life;
  }

  /** Until when the trace shows the task that had a pid at that time. A call that never returned has lasted so long. */
  lastSeenNs(pid: number | null, timeNs: number | null): number {
    return pid && timeNs !== null ? Math.min(this.endNs, this.lifeOf(pid).endNs(timeNs)) : this.endNs;
  }

  /** The last name of the task that had a pid at that time. `comm` is its name in a record, which may be cut short. */
  nameOf(pid: number | null, comm: string | null, timeNs: number): string | null {
    return (pid ? this.lifeOf(pid).lastName(timeNs) : null) ?? comm;
  }

  private sightingOf(pid: number): Sighting {
    const isWithIdle = (event: TaskEvent): boolean =>
      event.kind === "switch" && (event.previous.pid === 0 || event.next.pid === 0);
    const isUnfiltered =
      this.unfiltered.has(0) || this.unfiltered.has(pid) || this.schedule.eventsOf(pid).some(isWithIdle);
    return { cpu: this.seenOn.get(pid) ?? null, isUnfiltered };
  }
}

function lazy<Result>(make: () => Result): () => Result {
  let made: Result | undefined;
  return () => {
    made ??= make();
    return made;
  };
}

/** Keeps the events that explain waits, for each recording apart. */
export class WaitEvidenceByRecording {
  private readonly byRecording = new Map<Recording, WaitEvidence>();
  private events = 0;

  /** A stream forgets the older half of the scheduler's events past `maxStreamed`, and has no use for any others. */
  constructor(
    private readonly trace: Trace,
    private readonly maxStreamed: number | null = null,
  ) {}

  of({ recording }: Task): WaitEvidence {
    const evidence =
      this.byRecording.get(recording) ?? new WaitEvidence(this.trace, this.maxStreamed ?? Number.POSITIVE_INFINITY);
    this.byRecording.set(recording, evidence);
    return evidence;
  }

  /** What even the best of the recordings lacks for its waits to be explained. */
  get lack(): ScheduleLack | null {
    const lacks = [...this.byRecording.values()].map(({ schedule }) => schedule.lack);
    return lacks.includes(null) ? null : (lacks[0] ?? "switches");
  }

  get isFull(): boolean {
    return this.events >= MAX_STORED_EVENTS;
  }

  add(note: Note): void {
    const evidence = this.of(note.task);
    evidence.schedule.add(note);
    if (this.maxStreamed !== null || note.content.kind !== "event") return;
    evidence.keep(note, note.content.event);
    if (SYSTEM_WIDE_EVENTS.has(note.content.event.name)) this.events++;
  }
}
