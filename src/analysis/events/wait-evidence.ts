import { lazy } from "../../base/lazy.ts";
import { SYSTEM_WIDE_EVENTS } from "../../kernel/handoffs.ts";
import type { TraceEvent } from "../../model/event.ts";
import { MAX_STORED_EVENTS } from "../../model/limits.ts";
import { mayBeMarker, stackMarkerIn, tracedTaskIn } from "../../model/markers.ts";
import type { Note } from "../../model/note.ts";
import type { Recording, Task, TaskName } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { ScheduleLack } from "../../model/wait.ts";
import { Contentions } from "./contentions.ts";
import { DiskRequests } from "./disk-requests.ts";
import { HandoffEvents } from "./handoff-events.ts";
import { OpenCalls } from "./open-calls.ts";
import { Schedule } from "./schedule.ts";
import type { Sighting } from "./stretches.ts";
import type { TaskEvent } from "./task-events.ts";
import { TaskLife } from "./task-life.ts";
import { workItemsIn } from "./work-items.ts";

export interface StuckTask extends TaskName {
  /** Its stack, from the outermost frame. */
  readonly path: readonly string[];
}

/** What all tasks did in one recording, whatever the filters. */
export class WaitEvidence {
  readonly schedule: Schedule;
  readonly handoffs = new HandoffEvents();
  /** The times of the recording's first and last event. */
  startNs = Number.POSITIVE_INFINITY;
  endNs = Number.NEGATIVE_INFINITY;

  /** The task that `fgraph record` has noted as the one that the recording is about. */
  tracedTask: number | "all" | null = null;
  /** The first task that has a call, and the locks that the open calls of each task have taken. */
  readonly calls = new OpenCalls();

  /** These are worked out on first use, once the whole trace has been read, as most questions need few of them. */
  readonly workItems = lazy(() => workItemsIn(this.handoffs.of("workqueue").all()));
  readonly requests = lazy(() => new DiskRequests(this.handoffs.of("block").all()));
  readonly contentions = lazy(() => new Contentions(this.handoffs.of("contention").all()));
  /** By pid, the stack that was noted last. */
  private readonly marked = new Map<number, StuckTask>();
  private readonly lives = new Map<number, TaskLife>();
  private readonly seenOn = new Map<number | null, number | null>();
  /** The tasks with a record that set_event_pid keeps only for those in its list. The idle task is in no such list. */
  private readonly unfiltered = new Set<number | null>();

  constructor(
    private readonly trace: Trace,
    maxEvents: number,
  ) {
    this.schedule = new Schedule(trace, maxEvents);
  }

  /** Takes an event that the schedule has been given too. */
  keep(note: Note, event: TraceEvent): void {
    const { task, cpu, timeNs, outer } = note;
    this.startNs = Math.min(this.startNs, timeNs ?? this.startNs);
    this.endNs = Math.max(this.endNs, timeNs ?? this.endNs);
    this.handoffs.add(note, event, this.schedule.stacks);
    this.seenOn.set(task.pid, cpu);
    if (mayBeMarker(event)) this.readMarker(event);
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

  /** The tasks whose stacks were noted, and that never ran. */
  stuckTasks(): StuckTask[] {
    return [...this.marked.keys()].flatMap((pid) => this.stuck(pid) ?? []);
  }

  hasStackOf(pid: number): boolean {
    return this.marked.has(pid);
  }

  stuck(pid: number): StuckTask | null {
    const task = this.marked.get(pid);
    const mayHaveRun = task === undefined || this.seenOn.has(pid) || this.schedule.eventsOf(pid).length > 0;
    return mayHaveRun ? null : task;
  }

  /** A lock's name where it is a variable of the kernel, and otherwise its address. */
  lockName(address: string | null): string | null {
    return address && (this.trace.machine.variableAt(BigInt(`0x${address.replace(/^0x/, "")}`)) ?? address);
  }

  private readMarker(event: TraceEvent): void {
    this.tracedTask ??= tracedTaskIn(event);
    const marker = stackMarkerIn(event);
    if (marker === null) return;
    const { pid, comm, frames } = marker;
    this.marked.set(pid, { pid, comm, path: this.schedule.stacks.of(frames.split(",")).task });
  }

  private sightingOf(pid: number): Sighting {
    const isWithIdle = (event: TaskEvent): boolean =>
      event.kind === "switch" && (event.previous.pid === 0 || event.next.pid === 0);
    const isUnfiltered =
      this.unfiltered.has(0) || this.unfiltered.has(pid) || this.schedule.eventsOf(pid).hasAny(isWithIdle);
    return { cpu: this.seenOn.get(pid) ?? null, isUnfiltered };
  }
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

  of({ recording }: Pick<Task, "recording">): WaitEvidence {
    const evidence =
      this.byRecording.get(recording) ?? new WaitEvidence(this.trace, this.maxStreamed ?? Number.POSITIVE_INFINITY);
    this.byRecording.set(recording, evidence);
    return evidence;
  }

  all(): WaitEvidence[] {
    return [...this.byRecording.values()];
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
