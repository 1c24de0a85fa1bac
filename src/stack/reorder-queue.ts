import type { WritableCall } from "../model/call.ts";
import type { QuietInput, WaitAffects } from "../model/record-sink.ts";
import { END_OF_INPUT, stopsWaiting } from "../model/record-sink.ts";
import type { Subtree } from "../model/subtree.ts";
import type { Task } from "../model/task.ts";
import type { CallLinker, NoteAtDepth } from "./call-linker.ts";
import type { HeldSubtree } from "./held-subtrees.ts";

/** Must settle its placeholder with what is known so far. `full` tells the cap from the end of the input or a quiet pipe. */
type GiveUp = (full: boolean) => void;

interface Placeholder {
  readonly giveUp: GiveUp;
  readonly affects: WaitAffects;
}

interface Subjects {
  enter: WritableCall;
  leave: WritableCall;
  leaf: WritableCall;
  subtree: HeldSubtree;
  note: NoteAtDepth;
  leftCpu: boolean;
  placeholder: Placeholder;
  /** A row that was sent early in its subtree, and only counts towards the caps. True where it begins a call. */
  alreadySent: boolean;
  nothing: null;
}

/** A place in the output. While it is a placeholder, nothing behind it can leave its lane. */
export class Step {
  next: Step | null = null;

  constructor(
    public kind: keyof Subjects,
    public subject: Subjects[keyof Subjects],
    readonly task: Task,
    public lane: Lane,
  ) {}

  get isPlaceholder(): boolean {
    return this.kind === "placeholder";
  }
}

/** Steps that must keep their order. */
class Lane {
  head: Step | null = null;
  tail: Step | null = null;
}

/** Placeholders and pauses take memory too, so the steps are capped as well as the calls. */
const STEPS_PER_CALL = 4;

function callsIn({ kind, subject }: Step): number {
  if (kind === "subtree") return (subject as HeldSubtree).calls;
  if (kind === "alreadySent") return Number(subject);
  return kind === "enter" || kind === "leaf" || kind === "note" ? 1 : 0;
}

/** A subtree counts as the steps that its objects would be, so that the caps are met at the same record. */
const stepsIn = ({ kind, subject }: Step): number => (kind === "subtree" ? (subject as HeldSubtree).rows : 1);

/**
 * A return whose entry is missing comes after its children, but must open before them.
 * So a nester reserves a placeholder wherever an opening may yet be needed, and all that follows queues behind it until
 * the placeholder is settled. Without placeholders, calls pass straight through.
 */
export class ReorderQueue {
  /** One lane for all tasks keeps their order. Null once each has its own. */
  private shared: Lane | null = new Lane();
  /** Each task's own lane while it holds something, the one that has done so longest first. */
  private readonly lanes = new Map<Task, Lane>();
  /** The lanes whose first step has been settled. */
  private readonly ready: Lane[] = [];
  private steps = 0;
  private calls = 0;

  /** Once more than `maxSharedCalls` wait in the one lane, each task gets its own. */
  constructor(
    private readonly sink: CallLinker,
    private readonly maxCalls: number,
    private readonly maxSharedCalls: number,
  ) {}

  /** The step that the task's next one would follow, or null when nothing holds it back. */
  lastOf(task: Task): Step | null {
    return this.steps === 0 ? null : ((this.shared ?? this.lanes.get(task))?.tail ?? null);
  }

  enter(call: WritableCall): void {
    const last = this.lastOf(call.task);
    if (last === null) this.sink.enter(call);
    else this.link(last, "enter", call, call.task);
  }

  leave(call: WritableCall): void {
    const last = this.lastOf(call.task);
    if (last === null) this.sink.leave(call);
    else this.link(last, "leave", call, call.task);
  }

  leaf(call: WritableCall): void {
    const last = this.lastOf(call.task);
    if (last === null) this.sink.leaf(call);
    else this.link(last, "leaf", call, call.task);
  }

  /** Whether a subtree can wait without the queue reaching a cap. */
  hasRoomFor({ calls, first, last }: Subtree): boolean {
    const maxCalls = this.shared === null ? this.maxCalls : Math.min(this.maxCalls, this.maxSharedCalls);
    return this.calls + calls <= maxCalls && this.steps + last - first < this.maxCalls * STEPS_PER_CALL;
  }

  /** Queues a subtree behind the steps that its task has waiting, of which there must be one. */
  addHeld(held: HeldSubtree): void {
    this.link(this.lastOf(held.task), "subtree", held, held.task);
  }

  /** Counts a row of an interleaved subtree towards the caps, if it would have had to wait as an object. */
  countAlreadySent(task: Task, beginsCall: boolean): void {
    const last = this.lastOf(task);
    if (last === null) return;
    this.link(last, "alreadySent", beginsCall, task);
    this.release();
  }

  note(note: NoteAtDepth): void {
    const last = this.lastOf(note.note.task);
    if (last === null) this.sink.note(note);
    else this.link(last, "note", note, note.note.task);
  }

  /** The task has left its CPU. `hasSwitched` says that it gave way to another task for certain. */
  leftCpu(task: Task, hasSwitched: boolean): void {
    const last = this.lastOf(task);
    if (last === null) this.sink.leftCpu(task, hasSwitched);
    else this.link(last, "leftCpu", hasSwitched, task);
  }

  reserve(task: Task, giveUp: GiveUp, affects: WaitAffects = "place", after = this.lastOf(task)): Step {
    return this.link(after, "placeholder", { giveUp, affects }, task);
  }

  /** Puts a call's entry or end right behind `after`, which must be a placeholder or stand behind one. */
  insert(after: Step, kind: "enter" | "leave", call: WritableCall): Step {
    return this.link(after, kind, call, call.task);
  }

  insertNote(after: Step, note: NoteAtDepth): void {
    this.link(after, "note", note, note.note.task);
  }

  /** Empties a placeholder, or takes back a step that is still held. */
  settle(step: Step): void {
    if (step === step.lane.head && step.kind !== "nothing") this.ready.push(step.lane);
    this.empty(step);
  }

  /** From here on, a placeholder holds back only its own task. */
  separateTasks(): void {
    if (this.shared === null) return;
    let step = this.shared.head;
    this.shared.head = null;
    this.shared = null;
    while (step !== null) {
      const { next } = step;
      const lane = this.laneOf(step.task);
      step.lane = lane;
      step.next = null;
      if (lane.tail === null) this.ready.push(lane);
      else lane.tail.next = step;
      lane.head ??= step;
      lane.tail = step;
      step = next;
    }
  }

  /** Passes on all that no placeholder holds back, and gives up the oldest placeholders while the queue is over its cap. */
  release(): void {
    if (this.steps === 0) return;
    if (this.shared !== null && this.calls > this.maxSharedCalls) this.separateTasks();
    if (this.ready.length === 0 && !this.isFull) return;
    if (this.shared !== null) this.drain(this.shared, null);
    else for (const lane of this.ready) this.drain(lane, null);
    this.ready.length = 0;
    for (const lane of this.isFull ? this.lanes.values() : []) {
      this.drain(lane, null);
      if (!this.isFull) break;
    }
  }

  /** Gives up the placeholders that need not outwait a pause. */
  flush(quiet: QuietInput): void {
    // Someone is waiting for each line now, which counts for more than the order among tasks.
    if (quiet !== END_OF_INPUT) this.separateTasks();
    for (const lane of this.shared === null ? this.lanes.values() : [this.shared]) {
      this.drain(lane, quiet);
    }
    this.ready.length = 0;
  }

  private get isFull(): boolean {
    return this.calls > this.maxCalls || this.steps > this.maxCalls * STEPS_PER_CALL;
  }

  private isOverdue(step: Step, quiet: QuietInput): boolean {
    return quiet === END_OF_INPUT || (step.next !== null && stopsWaiting(quiet, (step.subject as Placeholder).affects));
  }

  private laneOf(task: Task): Lane {
    const lane = this.shared ?? this.lanes.get(task) ?? new Lane();
    if (this.shared === null) this.lanes.set(task, lane);
    return lane;
  }

  private link<Kind extends keyof Subjects>(after: Step | null, kind: Kind, subject: Subjects[Kind], task: Task): Step {
    const lane = after === null ? this.laneOf(task) : after.lane;
    const step = new Step(kind, subject, task, lane);
    this.steps += stepsIn(step);
    this.calls += callsIn(step);
    if (after === null) {
      lane.head = step;
    } else {
      step.next = after.next;
      after.next = step;
    }
    if (after === lane.tail) lane.tail = step;
    return step;
  }

  private empty(step: Step): void {
    this.calls -= callsIn(step);
    step.kind = "nothing";
    step.subject = null;
  }

  private drain(lane: Lane, quiet: QuietInput | null): void {
    for (let step = lane.head; step !== null; step = lane.head) {
      if (step.isPlaceholder) {
        const { isFull } = this;
        if (!isFull && (quiet === null || !this.isOverdue(step, quiet))) return;
        (step.subject as Placeholder).giveUp(isFull);
      }
      const { kind, subject, task } = step;
      lane.head = step.next;
      if (lane.head === null) {
        lane.tail = null;
        this.lanes.delete(task);
      }
      // A nester may keep this step, which must not keep its call, or all later steps.
      step.next = null;
      this.steps -= stepsIn(step);
      this.empty(step);
      if (kind === "leaf") this.sink.leaf(subject as WritableCall);
      else if (kind === "enter") this.sink.enter(subject as WritableCall);
      else if (kind === "leave") this.sink.leave(subject as WritableCall);
      else if (kind === "subtree") (subject as HeldSubtree).keeper.passOn(subject as HeldSubtree);
      else if (kind === "note") this.sink.note(subject as NoteAtDepth);
      else if (kind === "leftCpu") this.sink.leftCpu(task, subject as boolean);
    }
  }
}
