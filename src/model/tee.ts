import type { Call } from "./call.ts";
import type { CallSink } from "./call-sink.ts";
import type { Note } from "./note.ts";
import type { Subtree } from "./subtree.ts";
import type { Task } from "./task.ts";

/** Feeds several sinks. */
export class Tee implements CallSink {
  private readonly sinks: readonly CallSink[];

  constructor(...sinks: CallSink[]) {
    this.sinks = sinks;
  }

  enter(call: Call, level: number): void {
    for (const sink of this.sinks) sink.enter(call, level);
  }

  leave(call: Call, level: number): void {
    for (const sink of this.sinks) sink.leave(call, level);
  }

  leaf(call: Call, level: number): void {
    for (const sink of this.sinks) sink.leaf(call, level);
  }

  subtree(tree: Subtree, level: number): void {
    for (const sink of this.sinks) sink.subtree(tree, level);
  }

  acceptsEarly(tree: Subtree, level: number): boolean {
    return this.sinks.every((sink) => sink.acceptsEarly(tree, level));
  }

  note(note: Note, level: number): void {
    for (const sink of this.sinks) sink.note(note, level);
  }

  leftCpu(task: Task): void {
    for (const sink of this.sinks) sink.leftCpu(task);
  }

  flush(): void {}

  finish(): void {
    for (const sink of this.sinks) sink.finish();
  }
}
