// The main file of model/, which has the types that cross from one stage to the next. Everything behind stack/ is a
// CallSink: a stage that passes calls on, or a consumer that makes a result of them.

import type { Call } from "./call.ts";
import { expand } from "./expand.ts";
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
  /** The same as entering and leaving each of its calls. Override it only for speed. */
  subtree(tree: Subtree, level: number): void;
  /**
   * Asked before an interleaved subtree, whose calls would come ahead of other tasks' earlier ones. True says that this
   * changes nothing, and that very subtree then comes next. Otherwise its calls come in the order of the input.
   */
  acceptsEarly(tree: Subtree, level: number): boolean;
  note(note: Note, level: number): void;
  /** The task has left its CPU. */
  leftCpu(task: Task): void;
  /** A live input has gone quiet: pass on what is held. More may follow. */
  flush(): void;
  finish(): void;
}

/** A sink that ignores everything. Consumers override what they need. */
export class CallConsumer implements CallSink {
  enter(_call: Call, _level: number): void {}
  leave(_call: Call, _level: number): void {}
  leaf(call: Call, level: number): void {
    this.enter(call, level);
    this.leave(call, level);
  }
  subtree(tree: Subtree, level: number): void {
    expand(tree, level, this);
  }
  acceptsEarly(_tree: Subtree, _level: number): boolean {
    return false;
  }
  note(_note: Note, _level: number): void {}
  leftCpu(_task: Task): void {}
  flush(): void {}
  finish(): void {}
}

/** A sink that passes everything on. Stages override what they change, and see each call in `enter` and `leave`. */
export class CallStage extends CallConsumer {
  constructor(protected readonly next: CallSink) {
    super();
  }

  override enter(call: Call, level: number): void {
    this.next.enter(call, level);
  }
  override leave(call: Call, level: number): void {
    this.next.leave(call, level);
  }
  override note(note: Note, level: number): void {
    this.next.note(note, level);
  }
  override leftCpu(task: Task): void {
    this.next.leftCpu(task);
  }
  override flush(): void {
    this.next.flush();
  }
  override finish(): void {
    this.next.finish();
  }
}

/** A stage that changes no call, and so passes subtrees on whole. */
export class CallTap extends CallStage {
  /** Is shown each call as it ends, but of a subtree only the whole. */
  protected see(_ended: Call | Subtree): void {}

  override leave(call: Call, level: number): void {
    this.see(call);
    this.next.leave(call, level);
  }
  override leaf(call: Call, level: number): void {
    this.see(call);
    this.next.leaf(call, level);
  }
  override subtree(tree: Subtree, level: number): void {
    this.see(tree);
    this.next.subtree(tree, level);
  }
  override acceptsEarly(tree: Subtree, level: number): boolean {
    return this.next.acceptsEarly(tree, level);
  }
}

/** Passes on what `change` makes of each call: the call itself, or a copy that is shown differently. */
export class CallMapper extends CallStage {
  constructor(
    private readonly change: (call: Call, hasEnded: boolean) => Call,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    this.next.enter(this.change(call, false), level);
  }
  override leave(call: Call, level: number): void {
    this.next.leave(this.change(call, true), level);
  }
  override leaf(call: Call, level: number): void {
    this.next.leaf(this.change(call, true), level);
  }
}

/** Shows each note to `seeNote`. */
export class NoteTap extends CallTap {
  constructor(
    private readonly seeNote: (note: Note) => void,
    next: CallSink,
  ) {
    super(next);
  }

  override note(note: Note, level: number): void {
    this.seeNote(note);
    this.next.note(note, level);
  }
}
