import { isInHardInterrupt, isInterruptEntry, isTracerEntry } from "../kernel/roles.ts";

/** A stack that the kernel recorded, as names from the outermost, without the tracer's own frames. */
export interface RecordedStack {
  /** What the task itself was in. Empty for an interrupt that hit user mode. */
  readonly task: readonly string[];
  /** The innermost hard interrupt with its softirqs, or null where there was none. */
  readonly interrupt: readonly string[] | null;
}

function withoutTracer(frames: readonly string[]): string[] {
  const end = frames.findIndex(isTracerEntry);
  return frames
    .slice(0, end < 0 ? undefined : end)
    .filter((name) => name !== "return_to_handler" && !/^(?:0x|\[|[\da-f]{8,16}$)/.test(name));
}

/** Splits a stack into the task's part and the interrupt's. `labels` are as recorded, the innermost first. */
export function readStack(labels: readonly string[]): RecordedStack {
  const frames = labels.map((label) => label.replace(/(?<=.) \[.*/, "")).reverse();
  const known = frames.findLastIndex(isInterruptEntry);
  // Where this machine's first frame is not known, the task that was interrupted must still not pass for the waker.
  const entry = known < 0 ? frames.findIndex(isInHardInterrupt) : known;
  if (entry < 0) return { task: withoutTracer(frames), interrupt: null };
  return { task: withoutTracer(frames.slice(0, entry)), interrupt: withoutTracer(frames.slice(entry)) };
}

/** Gives one object for each distinct stack, as millions are recorded from the same few places. */
export class StackTable {
  private readonly stacks = new Map<string, RecordedStack>();

  of(labels: readonly string[]): RecordedStack {
    const key = labels.join();
    const stack = this.stacks.get(key) ?? readStack(labels);
    this.stacks.set(key, stack);
    return stack;
  }
}
