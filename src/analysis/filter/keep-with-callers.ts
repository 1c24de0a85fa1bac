import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { expand, expandOutermost } from "../../model/expand.ts";
import type { Note } from "../../model/note.ts";
import type { Subtree } from "../../model/subtree.ts";
import { PerTask, type Task } from "../../model/task.ts";
import { DeferredStack } from "./deferred-stack.ts";

interface KeepRules {
  /** Judges a call that has returned. */
  readonly keeps: (call: Call) => boolean;
  /** Without it, no note is kept. */
  readonly keepsNote?: (note: Note) => boolean;
  /** Says that `keeps` holds for none of a subtree's calls, which saves making objects of them. */
  readonly dropsSubtree?: (tree: Subtree) => boolean;
}

/**
 * Keeps the calls that qualify, and the paths that lead to them. An entry is held until its call or one beneath it
 * has qualified, so the memory is that of the open calls.
 */
export class KeepWithCallers extends CallStage {
  private readonly stacks = new PerTask(() => new DeferredStack());

  constructor(
    private readonly rules: KeepRules,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    this.stacks.get(call.task).push(call, level);
  }

  override leave(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    if (this.rules.keeps(call)) stack.reveal(this.next);
    stack.pop(this.next, call, level);
  }

  override subtree(tree: Subtree, level: number): void {
    if (this.rules.dropsSubtree === undefined) expand(tree, level, this);
    else if (!this.rules.dropsSubtree(tree)) expandOutermost(tree, level, this);
  }

  override acceptsEarly(tree: Subtree): boolean {
    return this.rules.dropsSubtree?.(tree) === true;
  }

  override note(note: Note, level: number): void {
    if (!this.rules.keepsNote?.(note)) return;
    this.stacks.peek(note.task)?.reveal(this.next);
    this.next.note(note, level);
  }

  override leftCpu(task: Task): void {
    if (this.stacks.peek(task)?.calls.length === 0) this.stacks.delete(task);
    this.next.leftCpu(task);
  }
}
