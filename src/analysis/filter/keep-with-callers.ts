import { type Call, type CallSink, CallStage, type Note } from "../../model/call.ts";
import { PerTask, type Task } from "../../model/task.ts";

/** One task's open calls, of which the outer `shown` have been passed on. */
export class DeferredStack {
  readonly calls: Call[] = [];
  shown = 0;

  /** Passes on the entries that were held back. */
  reveal(sink: CallSink): void {
    while (this.shown < this.calls.length) sink.enter(this.calls[this.shown++] as Call);
  }

  /** Ends the innermost call. Says whether it had been passed on. */
  pop(sink: CallSink): boolean {
    const call = this.calls.pop();
    if (call === undefined || this.shown <= this.calls.length) return false;
    this.shown--;
    sink.leave(call);
    return true;
  }
}

/**
 * Keeps the calls that qualify, and the paths that lead to them. An entry is held until its call or one beneath it
 * has qualified, so the memory is that of the open calls.
 */
export class KeepWithCallers extends CallStage {
  private readonly qualifies: (call: Call) => boolean;
  private readonly keepsNote: (note: Note) => boolean;
  private readonly stacks = new PerTask(() => new DeferredStack());

  constructor(qualifies: (call: Call) => boolean, keepsNote: (note: Note) => boolean, next: CallSink) {
    super(next);
    this.qualifies = qualifies;
    this.keepsNote = keepsNote;
  }

  override enter(call: Call): void {
    this.stacks.get(call.task).calls.push(call);
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    if (this.qualifies(call)) stack.reveal(this.next);
    stack.pop(this.next);
  }

  override note(note: Note): void {
    if (!this.keepsNote(note)) return;
    this.stacks.peek(note.task)?.reveal(this.next);
    this.next.note(note);
  }

  override pause(task: Task): void {
    if (this.stacks.peek(task)?.calls.length === 0) this.stacks.delete(task);
    this.next.pause(task);
  }
}
