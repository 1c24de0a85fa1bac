import type { Call } from "./call.ts";
import type { Note } from "./note.ts";
import type { Subtree } from "./subtree.ts";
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
   * The same as all the calls of the subtree, inside the task's open call, or at level 0 in none. False asks for its
   * outermost calls one by one, and for a single one as an object.
   */
  subtree(tree: Subtree, level: number): boolean;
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
  subtree(_tree: Subtree, _level: number): boolean {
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

/** A stage that only looks at what passes, and need not see the subtrees. */
export class CallTap extends CallStage {
  override leaf(call: Call, level: number): void {
    this.next.leaf(call, level);
  }

  override subtree(tree: Subtree, level: number): boolean {
    return this.next.subtree(tree, level);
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
  subtree(_tree: Subtree, _level: number): boolean {
    return false;
  }

  note(_note: Note, _level: number): void {}
  leftCpu(_task: Task): void {}
  flush(): void {}
  finish(): void {}
}
