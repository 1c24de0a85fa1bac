import type { Call } from "./call.ts";
import type { CallSink } from "./call-sink.ts";
import type { Note } from "./note.ts";
import type { Subtree } from "./subtree.ts";
import type { Task } from "./task.ts";

/** Feeds two sinks. */
export class Tee implements CallSink {
  constructor(
    private readonly first: CallSink,
    private readonly second: CallSink,
  ) {}

  enter(call: Call, level: number): void {
    this.first.enter(call, level);
    this.second.enter(call, level);
  }

  leave(call: Call, level: number): void {
    this.first.leave(call, level);
    this.second.leave(call, level);
  }

  leaf(call: Call, level: number): void {
    this.first.leaf(call, level);
    this.second.leaf(call, level);
  }

  subtree(tree: Subtree, level: number): void {
    this.first.subtree(tree, level);
    this.second.subtree(tree, level);
  }

  acceptsEarly(tree: Subtree, level: number): boolean {
    return this.first.acceptsEarly(tree, level) && this.second.acceptsEarly(tree, level);
  }

  note(note: Note, level: number): void {
    this.first.note(note, level);
    this.second.note(note, level);
  }

  leftCpu(task: Task): void {
    this.first.leftCpu(task);
    this.second.leftCpu(task);
  }

  flush(): void {}

  finish(): void {
    this.first.finish();
    this.second.finish();
  }
}
