import type { Call } from "../../model/call.ts";
import { CallStage } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import type { Subtree } from "../../model/subtree.ts";
import { PerTask, type Task } from "../../model/task.ts";

/** How many lines of other tasks may wait to learn whether a call is childless. */
const MAX_WAITING_LINES = 10_000;

interface Line {
  /** An entry is `undecided` while its task has had no record since. */
  kind: "undecided" | "enter" | "leave" | "leaf" | "note" | "leftCpu";
  subject: Call | Note | Task;
  readonly level: number;
  next: Line | null;
}

/** Keeps the input's order, but moves the return of a childless call up to its entry, so that it is still one line. */
export class TimeOrder extends CallStage {
  private head: Line | null = null;
  private tail: Line | null = null;
  private waiting = 0;
  private readonly tasks = new PerTask<{ entry: Line | null }>(() => ({ entry: null }));

  override enter(call: Call, level: number): void {
    this.decide(call.task);
    this.tasks.get(call.task).entry = this.add("undecided", call, level);
  }

  override leave(call: Call, level: number): void {
    const entry = this.tasks.peek(call.task)?.entry;
    if (entry?.kind === "undecided") {
      entry.kind = "leaf";
      entry.subject = call;
      this.send(MAX_WAITING_LINES);
    } else if (this.head === null) {
      this.next.leave(call, level);
    } else {
      this.add("leave", call, level);
    }
  }

  override leaf(call: Call, level: number): void {
    this.decide(call.task);
    if (this.head === null) this.next.leaf(call, level);
    else this.add("leaf", call, level);
  }

  override subtree(tree: Subtree, level: number): void {
    this.decide(tree.task);
    if (this.head === null) this.next.subtree(tree, level);
    else super.subtree(tree, level);
  }

  override note(note: Note, level: number): void {
    this.decide(note.task);
    this.add("note", note, level);
  }

  override leftCpu(task: Task): void {
    if (this.tasks.peek(task)?.entry?.kind !== "undecided") this.tasks.delete(task);
    this.add("leftCpu", task, 0);
  }

  override flush(): void {
    this.send(0);
    this.next.flush();
  }

  override finish(): void {
    this.send(0);
    this.next.finish();
  }

  /** Lets the task's last entry go on as an opening, as it has turned out to have children. */
  private decide(task: Task): void {
    const entry = this.tasks.peek(task)?.entry;
    if (entry?.kind !== "undecided") return;
    entry.kind = "enter";
    this.send(MAX_WAITING_LINES);
  }

  private add(kind: Line["kind"], subject: Line["subject"], level: number): Line {
    const line: Line = { kind, subject, level, next: null };
    if (this.tail === null) this.head = line;
    else this.tail.next = line;
    this.tail = line;
    this.waiting++;
    this.send(MAX_WAITING_LINES);
    return line;
  }

  private send(mayWait: number): void {
    for (let line = this.head; line !== null; line = this.head) {
      if (line.kind === "undecided" && this.waiting <= mayWait) return;
      if (line.kind === "undecided") line.kind = "enter";
      this.head = line.next;
      line.next = null;
      if (--this.waiting === 0) this.tail = null;
      const { kind, subject, level } = line;
      if (kind === "enter") this.next.enter(subject as Call, level);
      else if (kind === "leaf") this.next.leaf(subject as Call, level);
      else if (kind === "leave") this.next.leave(subject as Call, level);
      else if (kind === "note") this.next.note(subject as Note, level);
      else this.next.leftCpu(subject as Task);
    }
  }
}
