import { BACKGROUND_EVENTS } from "../../kernel/handoffs.ts";
import { MAX_STORED_EVENTS } from "../../model/limits.ts";
import type { Note } from "../../model/note.ts";
import type { Recording } from "../../model/recording.ts";
import type { Task } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { ScheduleLack } from "../../model/wait.ts";
import { HandoffEvents } from "./handoff-events.ts";
import { Schedule } from "./schedule.ts";

/** What all tasks did in one recording, whatever the filters. */
export class Background {
  readonly schedule: Schedule;
  readonly handoffs = new HandoffEvents();
  /** The time of its last event. */
  endNs = Number.NEGATIVE_INFINITY;

  constructor(trace: Trace, maxEvents: number) {
    this.schedule = new Schedule(trace, maxEvents);
  }
}

/** Keeps the events that explain waits, for each recording apart. */
export class Backgrounds {
  private readonly byRecording = new Map<Recording, Background>();
  private events = 0;

  /** A stream forgets the older half of the scheduler's events past `maxStreamed`, and has no use for any others. */
  constructor(
    private readonly trace: Trace,
    private readonly maxStreamed: number | null = null,
  ) {}

  of({ recording }: Task): Background {
    const background =
      this.byRecording.get(recording) ?? new Background(this.trace, this.maxStreamed ?? Number.POSITIVE_INFINITY);
    this.byRecording.set(recording, background);
    return background;
  }

  /** What the best of the recordings lacks. */
  get lack(): ScheduleLack | null {
    const lacks = [...this.byRecording.values()].map(({ schedule }) => schedule.lack);
    return lacks.includes(null) ? null : (lacks[0] ?? "switches");
  }

  get isFull(): boolean {
    return this.events >= MAX_STORED_EVENTS;
  }

  add(note: Note): void {
    const background = this.of(note.task);
    background.schedule.add(note);
    if (this.maxStreamed !== null || note.content.kind !== "event") return;
    background.endNs = Math.max(background.endNs, note.timeNs ?? background.endNs);
    background.handoffs.add(note, note.content.event, background.schedule.stacks);
    if (BACKGROUND_EVENTS.has(note.content.event.name)) this.events++;
  }
}
