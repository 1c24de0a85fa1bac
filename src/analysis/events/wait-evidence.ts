import { SYSTEM_WIDE_EVENTS } from "../../kernel/handoffs.ts";
import { MAX_STORED_EVENTS } from "../../model/limits.ts";
import type { Note } from "../../model/note.ts";
import type { Recording, Task } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { ScheduleLack } from "../../model/wait.ts";
import { HandoffEvents } from "./handoff-events.ts";
import { Schedule } from "./schedule.ts";

/** What all tasks did in one recording, whatever the filters. */
export class WaitEvidence {
  readonly schedule: Schedule;
  readonly handoffs = new HandoffEvents();
  /** The time of the recording's last event. */
  endNs = Number.NEGATIVE_INFINITY;

  constructor(trace: Trace, maxEvents: number) {
    this.schedule = new Schedule(trace, maxEvents);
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
    evidence.endNs = Math.max(evidence.endNs, note.timeNs ?? evidence.endNs);
    evidence.handoffs.add(note, note.content.event, evidence.schedule.stacks);
    if (SYSTEM_WIDE_EVENTS.has(note.content.event.name)) this.events++;
  }
}
