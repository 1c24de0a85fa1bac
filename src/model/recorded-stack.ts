import { isEntryCode } from "../kernel/places.ts";
import { isBeforeInterruptEntry, isInHardInterrupt, isInterruptEntry, isTracerEntry, roleOf } from "../kernel/roles.ts";
import { baseNameOf } from "./symbols.ts";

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
  let entry = known < 0 ? frames.findIndex(isInHardInterrupt) : known;
  if (entry < 0) return { task: withoutTracer(frames), interrupt: null };
  while (isBeforeInterruptEntry(frames[entry - 1] ?? "")) entry--;
  return { task: withoutTracer(frames.slice(0, entry)), interrupt: withoutTracer(frames.slice(entry)) };
}

function joined(path: readonly string[], frames: readonly string[]): readonly string[] {
  if (path.some((name) => roleOf(baseNameOf(name)) === "scheduler")) return path;
  // A tail call leaves no frame, so the graph's last calls may be missing from the stack.
  const shared = path.findLast((name) => frames.includes(name));
  const below =
    shared === undefined
      ? frames.filter((name) => !isEntryCode(baseNameOf(name)))
      : frames.slice(frames.lastIndexOf(shared) + 1);
  return [...path, ...below];
}

/** Gives one object for each distinct stack, as millions are recorded from the same few places. */
export class StackTable {
  private readonly stacks = new Map<string, RecordedStack>();
  private readonly answers = new Map<unknown, boolean>();
  private readonly extended = new Map<readonly string[], Map<readonly string[], readonly string[]>>();

  of(labels: readonly string[]): RecordedStack {
    const key = labels.join();
    const stack = this.stacks.get(key) ?? readStack(labels);
    this.stacks.set(key, stack);
    return stack;
  }

  /** Whether any stack so far `fits`. The answer is kept, so ask only once all have been read. */
  hasAny(fits: (frames: readonly string[]) => boolean): boolean {
    const found =
      this.answers.get(fits) ??
      [...this.stacks.values()].some(({ task, interrupt }) => fits(task) || fits(interrupt ?? []));
    this.answers.set(fits, found);
    return found;
  }

  /**
   * Where a task left its CPU: the graph's `path`, and then the stack's frames below it, which `--only` or a limit on
   * the depth keeps out of the graph.
   */
  extend(path: readonly string[], stack: RecordedStack | null, wasPreempted: boolean): readonly string[] {
    if (stack === null) return path;
    // A task can also sleep on its way from an interrupt back to user mode.
    const frames = stack.task.length === 0 && !wasPreempted ? (stack.interrupt ?? stack.task) : stack.task;
    if (path.length === 0) return frames;
    const known = this.extended.get(path) ?? new Map<readonly string[], readonly string[]>();
    const whole = known.get(frames) ?? joined(path, frames);
    this.extended.set(path, known.set(frames, whole));
    return whole;
  }
}
