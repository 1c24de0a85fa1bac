import { type Call, CallStage, type Note } from "../../model/call.ts";
import type { Task } from "../../model/task.ts";

/** How many lines of other tasks may wait to learn whether a call is childless. */
const MAX_WAITING_LINES = 10_000;

interface Line {
  readonly send: () => void;
  /** An entry whose task has had no record since. */
  undecided: Call | null;
  leaf: Call | null;
}

/** Keeps the input's order, but moves the return of a childless call up to its entry, so that it is still one line. */
export class TimeOrder extends CallStage {
  private lines: Line[] = [];
  private sent = 0;
  private readonly lastEntry = new Map<Task, Line>();

  override enter(call: Call): void {
    this.add(call.task, { send: () => this.next.enter(call), undecided: call, leaf: null });
  }

  override leave(call: Call): void {
    const entry = this.lastEntry.get(call.task);
    if (entry?.undecided === call) entry.leaf = call;
    this.add(call.task, entry?.leaf ? null : { send: () => this.next.leave(call), undecided: null, leaf: null });
  }

  override note(note: Note): void {
    this.add(note.task, { send: () => this.next.note(note), undecided: null, leaf: null });
  }

  override pause(task: Task): void {
    this.lines.push({ send: () => this.next.pause(task), undecided: null, leaf: null });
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
    if (entry !== undefined) entry.undecided = null;
    if (line?.undecided) this.lastEntry.set(task, line);
    else this.lastEntry.delete(task);
    if (line !== null) this.lines.push(line);
    this.send(MAX_WAITING_LINES);
  }

  private send(mayWait: number): void {
    for (; this.sent < this.lines.length; this.sent++) {
      const line = this.lines[this.sent] as Line;
      if (line.undecided !== null && this.lines.length - this.sent <= mayWait) break;
      line.undecided = null;
      line.send();
      if (line.leaf !== null) this.next.leave(line.leaf);
    }
    if (this.sent < MAX_WAITING_LINES / 10) return;
    this.lines = this.lines.slice(this.sent);
    this.sent = 0;
  }
}
