import type { Call } from "./call.ts";
import type { CallSink } from "./call-sink.ts";
import type { Note } from "./note.ts";
import type { RecordBatch } from "./record-batch.ts";
import type { Fn } from "./symbols.ts";
import type { Task } from "./task.ts";

/** Feeds several sinks. If the first takes a leaf as a row, all the others must. */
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

  leafRow(batch: RecordBatch, row: number, fn: Fn, outer: Call): boolean {
    for (const sink of this.sinks) if (!sink.leafRow(batch, row, fn, outer)) return false;
    return true;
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
