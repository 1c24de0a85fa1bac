import { type Call, restoredCall } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { Clock } from "../../model/clock.ts";
import { mayBeMarker, stackMarkerIn } from "../../model/markers.ts";
import type { Note } from "../../model/note.ts";
import type { Symbols } from "../../model/symbols.ts";
import { Task } from "../../model/task.ts";
import { type Instant, resolveInstant } from "../filter/time-range.ts";

interface OpenFrame {
  readonly call: Call;
  readonly level: number;
}

interface OpenStack {
  readonly task: Task;
  /** The outermost first. */
  readonly frames: readonly OpenFrame[];
  /** The tracer records no returns, so this is the path to the task's last call, which may have ended. */
  readonly isLastCall: boolean;
  /** The frames' start is when the task was first seen there, and it may have been there for longer. */
  readonly isOlder?: true;
}

/** Finds where each task was when the trace ended. */
export class OpenStacks extends CallConsumer {
  /** The latest timestamp of the trace. */
  endNs: number | null = null;
  /** The innermost first. */
  private readonly unreturned = new Map<Task, OpenFrame[]>();

  /** By pid, the stack that `record -p` has noted last, and since when it has been the same. */
  private readonly marked = new Map<number, { task: Task; frames: string; startNs: number | null }>();

  constructor(private readonly symbols: Symbols) {
    super();
  }

  override enter(call: Call): void {
    if (this.unreturned.size > 0) this.unreturned.delete(call.task);
    this.seeTime(call.startNs);
  }

  override leave(call: Call, level: number): void {
    this.seeTime(call.endNs);
    if (call.exit !== "open" && call.exit !== "untraced") {
      this.unreturned.delete(call.task);
      return;
    }
    const calls = this.unreturned.get(call.task) ?? [];
    // A frame that is only a name says nothing by itself, and a lone entry probe nothing about the frames around it.
    if (call.exit === "open" && calls[0]?.call.exit === "untraced") calls.length = 0;
    if (calls.length === 0 && call.entry === "inferred") return;
    calls.push({ call, level });
    this.unreturned.set(call.task, calls);
  }

  override note(note: Note): void {
    this.seeTime(note.timeNs);
    const marker =
      note.content.kind === "event" && mayBeMarker(note.content.event) ? stackMarkerIn(note.content.event) : null;
    if (marker === null) return;
    const { pid, comm, frames } = marker;
    const earlier = this.marked.get(pid);
    const task = Object.assign(new Task(-1, pid, note.task.recording), { comm });
    this.marked.set(pid, { task, frames, startNs: earlier?.frames === frames ? earlier.startNs : note.timeNs });
  }

  stacks(): OpenStack[] {
    const traced = [...this.unreturned].map(([task, calls]) => ({
      task,
      frames: calls.toReversed(),
      isLastCall: calls[0]?.call.exit === "untraced",
    }));
    // Without a single call, the entries of timers that `record` takes for `why` would pass for last calls.
    const open = this.marked.size > 0 ? traced.filter(({ isLastCall }) => !isLastCall) : traced;
    const stuck = [...this.marked.values()].filter(({ task }) => !open.some((stack) => stack.task.pid === task.pid));
    const framesOf = ({ task, frames, startNs }: (typeof stuck)[number]): OpenFrame[] =>
      frames
        .split(",")
        .reverse()
        .map((name, depth) => ({
          call: restoredCall(task, { fn: this.symbols.fn(name), depth, startNs }),
          level: depth,
        }));
    return [
      ...open,
      ...stuck.map((mark) => ({ task: mark.task, frames: framesOf(mark), isLastCall: false, isOlder: true as const })),
    ];
  }

  private seeTime(ns: number | null): void {
    if (ns !== null && (this.endNs === null || ns > this.endNs)) this.endNs = ns;
  }
}

/** Finds where each task was at one moment. */
export class StacksAt extends CallConsumer {
  /** The moment that was asked for, once the trace has shown a time. */
  endNs: number | null = null;

  /** The innermost first. */
  private readonly frames = new Map<Task, OpenFrame[]>();

  constructor(
    private readonly instant: Instant,
    private readonly clock: Clock,
  ) {
    super();
  }

  override leave(call: Call, level: number): void {
    const { placedStartNs: startNs, exit, task } = call;
    if (startNs === null) return;
    this.endNs ??= resolveInstant(this.instant, this.clock);
    const untilNs = exit === "open" ? Number.POSITIVE_INFINITY : (call.endNs ?? startNs + call.leastNs);
    const frames = this.frames.get(task) ?? [];
    // Cut timestamps can make two siblings both seem to run at that moment.
    if (startNs > this.endNs || untilNs < this.endNs || level >= (frames.at(-1)?.level ?? level + 1)) return;
    frames.push({ call, level });
    this.frames.set(task, frames);
  }

  stacks(): OpenStack[] {
    return [...this.frames]
      .sort(([a], [b]) => a.index - b.index)
      .map(([task, frames]) => ({ task, frames: frames.toReversed(), isLastCall: false }));
  }
}
