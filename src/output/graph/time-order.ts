import type { Call } from "../../model/call.ts";
import { CallStage } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import type { Task } from "../../model/task.ts";

/** How many lines of other tasks may wait to learn whether a call is childless. */
const MAX_WAITING_LINES = 10_000;

interface Line {
  send: () => void;
  /** An entry whose task has had no record since. */
  isUndecided: boolean;
}

/** Keeps the input's order, but moves the return of a childless call up to its entry, so that it is still one line. */
export class TimeOrder extends CallStage {
  private lines: Line[] = [];
  private sent = 0;
  private readonly lastEntry = new Map<Task, Line>();

  override enter(call: Call, level: number): void {
    this.add(call.task, { send: () => this.next.enter(call, level), isUndecided: true });
  }

  override leave(call: Call, level: number): void {
    const entry = this.lastEntry.get(call.task);
    if (entry?.isUndecided) entry.send = () => this.next.leaf(call, level);
    this.add(call.task, entry?.isUndecided ? null : { send: () => this.next.leave(call, level), isUndecided: false });
  }

  override note(note: Note, level: number): void {
    this.add(note.task, { send: () => this.next.note(note, level), isUndecided: false });
  }

  override pause(task: Task): void {
    this.lines.push({ send: () => this.next.pause(task), isUndecided: false });
  }

  override flush(): void {
    this.send(0);
    this.next.flush();
  }

  override finish(): void {
    this.send(0);
    this.next.finish();
  }

  private add(task: Task, line: Line | null): void {
    const entry = this.lastEntry.get(task);
    if (entry !== undefined) entry.isUndecided = false;
    if (line?.isUndecided) this.lastEntry.set(task, line);
    else this.lastEntry.delete(task);
    if (line !== null) this.lines.push(line);
    this.send(MAX_WAITING_LINES);
  }

  private send(mayWait: number): void {
    for (; this.sent < this.lines.length; this.sent++) {
      const line = this.lines[this.sent] as Line;
      if (line.isUndecided && this.lines.length - this.sent <= mayWait) break;
      line.isUndecided = false;
      line.send();
    }
    if (this.sent < MAX_WAITING_LINES / 10) return;
    this.lines = this.lines.slice(this.sent);
    this.sent = 0;
  }
}
