import type { Call } from "./call.ts";
import type { Note } from "./note.ts";
import type { RecordBatch } from "./record-batch.ts";
import type { Fn } from "./symbols.ts";
import type { Task } from "./task.ts";

/**
 * Takes calls. Tasks interleave, but within a task `enter` and `leave` always balance.
 * `level` is the depth to draw at. It starts as the recorded depth, and filters change it.
 */
export interface CallSink {
  enter(call: Call, level: number): void;
  leave(call: Call, level: number): void;
  /** The same as `enter` and then `leave`. Most calls have no children, so a sink may have a quicker way for them. */
  leaf(call: Call, level: number): void;
  /**
   * The same as `leaf`, without an object, for a call that has a name and a duration, is inside another, did not sleep,
   * is no interrupt of its own, and has no arguments or return address. False asks for the object after all.
   */
  leafRow(batch: RecordBatch, row: number, fn: Fn, outer: Call): boolean;
  note(note: Note, level: number): void;
  /** The task has left its CPU. */
  leftCpu(task: Task): void;
  /** A live input has gone quiet: pass on what is held. More may follow. */
  flush(): void;
  finish(): void;
}

/** A sink that passes everything on. Stages override what they change. */
export class CallStage implements CallSink {
  constructor(protected readonly next: CallSink) {}

  enter(call: Call, level: number): void {
    this.next.enter(call, level);
  }
  leave(call: Call, level: number): void {
    this.next.leave(call, level);
  }
  leaf(call: Call, level: number): void {
    this.enter(call, level);
    this.leave(call, level);
  }
  leafRow(_batch: RecordBatch, _row: number, _fn: Fn, _outer: Call): boolean {
    return false;
  }

  note(note: Note, level: number): void {
    this.next.note(note, level);
  }
  leftCpu(task: Task): void {
    this.next.leftCpu(task);
  }
  flush(): void {
    this.next.flush();
  }
  finish(): void {
    this.next.finish();
  }
}

/** A stage that only looks at what passes, and need not see the short leaves. */
export class CallTap extends CallStage {
  override leaf(call: Call, level: number): void {
    this.next.leaf(call, level);
  }

  override leafRow(batch: RecordBatch, row: number, fn: Fn, outer: Call): boolean {
    return this.next.leafRow(batch, row, fn, outer);
  }
}

/** Shows each note to `see`. */
export class NoteTap extends CallTap {
  constructor(
    private readonly see: (note: Note) => void,
    next: CallSink,
  ) {
    super(next);
  }

  override note(note: Note, level: number): void {
    this.see(note);
    this.next.note(note, level);
  }
}

/** A sink that ignores everything. Consumers override what they need. */
export class CallConsumer implements CallSink {
  enter(_call: Call, _level: number): void {}
  leave(_call: Call, _level: number): void {}
  leaf(call: Call, level: number): void {
    this.enter(call, level);
    this.leave(call, level);
  }
  leafRow(_batch: RecordBatch, _row: number, _fn: Fn, _outer: Call): boolean {
    return false;
  }

  note(_note: Note, _level: number): void {}
  leftCpu(_task: Task): void {}
  flush(): void {}
  finish(): void {}
}
