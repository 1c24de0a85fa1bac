import { type Call, restoredCall } from "../../model/call.ts";
import { type CallSink, CallTap } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import { readStack } from "../../model/recorded-stack.ts";
import type { Subtree } from "../../model/subtree.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";

/** Passes each recorded stack on as calls without times, so that trees and flame graphs count it. */
export class StackCalls extends CallTap {
  stacks = 0;
  private hasDurations = false;

  /** `counts` picks the frames that count as calls. Without it, the innermost does. */
  constructor(
    private readonly trace: Trace,
    private readonly sink: CallSink,
    next: CallSink,
    private readonly counts?: (fn: Fn) => boolean,
  ) {
    super(next);
  }

  /** Times say more than counts. */
  get isBetter(): boolean {
    return this.stacks > 0 && !this.hasDurations;
  }

  protected override see({ durationNs }: Call | Subtree): void {
    this.hasDurations ||= durationNs !== null;
  }

  override note(note: Note, level: number): void {
    const { content, task, comm, cpu, timeNs } = note;
    this.next.note(note, level);
    if (content.kind !== "event" || content.event.stack === null || (this.hasDurations && this.counts === undefined))
      return;
    const stack = readStack(content.event.stack);
    const frames = [...stack.task, ...(stack.interrupt ?? [])].map((name) => this.trace.symbols.fn(name));
    const calls: Call[] = [];
    for (const [depth, fn] of frames.entries()) {
      const entry = (this.counts?.(fn) ?? depth === frames.length - 1) ? "seen" : "inferred";
      calls.push(
        restoredCall(task, {
          fn,
          comm,
          cpu,
          depth,
          entry,
          exit: "untraced",
          startNs: timeNs,
          outer: calls.at(-1) ?? null,
        }),
      );
    }
    if (calls.some(({ entry }) => entry === "seen")) this.stacks++;
    for (const call of calls) this.sink.enter(call, call.depth);
    for (const call of calls.reverse()) this.sink.leave(call, call.depth);
  }
}
