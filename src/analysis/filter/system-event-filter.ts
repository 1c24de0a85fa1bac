import { SYSTEM_WIDE_EVENTS } from "../../kernel/handoffs.ts";
import type { Call } from "../../model/call.ts";
import { type CallSink, CallTap } from "../../model/call-sink.ts";
import type { TraceEvent } from "../../model/event.ts";
import { mayBeMarker, tracedTaskIn } from "../../model/markers.ts";
import type { Note } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";

/** Among calls, leaves out all stacks, and the events that are recorded of every task where they are in no call that is drawn. */
export class SystemEventFilter extends CallTap {
  private readonly open = new PerTask(() => ({ calls: 0 }));
  private left = 0;

  constructor(
    private readonly trace: Trace,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    this.open.get(call.task).calls++;
    this.next.enter(call, level);
  }

  override leave(call: Call, level: number): void {
    if (--this.open.get(call.task).calls === 0) this.open.delete(call.task);
    this.next.leave(call, level);
  }

  override note(note: Note, level: number): void {
    const event = note.content.kind === "event" && this.trace.hasGraph ? note.content.event : null;
    const isRecorders = (one: TraceEvent): boolean =>
      SYSTEM_WIDE_EVENTS.has(one.name) || (mayBeMarker(one) && tracedTaskIn(one) !== null);
    if (event !== null && (event.stack !== null || (isRecorders(event) && !this.open.peek(note.task)))) this.left++;
    else this.next.note(note, level);
  }

  override finish(): void {
    if (this.left > 0) this.trace.diagnostics.notice("eventsLeftOut", this.left);
    if (this.trace.profile.size > 0) this.trace.diagnostics.notice("onlyProfile");
    this.next.finish();
  }
}
