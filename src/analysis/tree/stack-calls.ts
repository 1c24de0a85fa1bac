import { type Call, restoredCall } from "../../model/call.ts";
import { type CallSink, CallStage, CallTap } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import { readStack } from "../../model/recorded-stack.ts";
import type { Subtree } from "../../model/subtree.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";

/** Marks the frames of a stack that count as calls. It stands behind the filters, which may cut the innermost off. */
class CountedFrames extends CallStage {
  stacks = 0;
  private isInnermost = false;
  private isCounted = false;

  constructor(
    private readonly counts: ((fn: Fn | null) => boolean) | undefined,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    if (!this.isInnermost) this.isCounted = false;
    this.isInnermost = true;
    this.next.enter(call, level);
  }

  override leave(call: Call, level: number): void {
    const counts = this.counts?.(call.fn) ?? this.isInnermost;
    if (counts && !this.isCounted) this.stacks++;
    this.isCounted ||= counts;
    this.isInnermost = false;
    this.next.leave(counts ? call.with({ entry: "seen" }) : call, level);
  }
}

/**
 * Makes calls without times of the recorded stacks, so that trees and flame graphs count them. As a stage it stands behind
 * the filters of the trace's own calls, to see whether those have times.
 */
export class StackCalls extends CallTap {
  /** Takes the calls of the stacks, once they have been through filters of their own. */
  readonly frames: CountedFrames;
  private hasDurations = false;

  /** `counts` picks the frames that count as calls. Without it, the innermost does. */
  constructor(
    private readonly trace: Trace,
    sink: CallSink,
    next: CallSink,
    private readonly counts?: (fn: Fn | null) => boolean,
  ) {
    super(next);
    this.frames = new CountedFrames(counts, sink);
  }

  /** Times say more than counts. */
  get isBetter(): boolean {
    return this.frames.stacks > 0 && !this.hasDurations;
  }

  /** Says that the result is made of the stacks, whatever the filters have left of the calls. */
  noticeUse(): void {
    this.trace.diagnostics.withdraw("noMatch");
    this.trace.diagnostics.notice("countedStacks", this.frames.stacks);
  }

  /** Gives `sink` the calls of a note that is a stack. */
  send({ content, task, comm, cpu, timeNs }: Note, sink: CallSink): void {
    if (content.kind !== "event" || content.event.stack === null) return;
    if (this.hasDurations && this.counts === undefined) return;
    const stack = readStack(content.event.stack);
    const calls: Call[] = [];
    for (const [depth, name] of [...stack.task, ...(stack.interrupt ?? [])].entries()) {
      const [fn, outer, inIrq] = [this.trace.symbols.fn(name), calls.at(-1) ?? null, depth >= stack.task.length];
      calls.push(
        restoredCall(task, {
          fn,
          comm,
          cpu,
          depth,
          entry: "inferred",
          exit: "untraced",
          startNs: timeNs,
          outer,
          inIrq,
        }),
      );
    }
    for (const call of calls) sink.enter(call, call.depth);
    for (const call of calls.reverse()) sink.leave(call, call.depth);
  }

  protected override see({ durationNs }: Call | Subtree): void {
    this.hasDurations ||= durationNs !== null;
  }
}
