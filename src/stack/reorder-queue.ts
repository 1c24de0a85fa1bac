import type { Pager } from "../base/pager.ts";
import type { WritableCall } from "../model/call.ts";
import type { QuietInput, WaitAffects } from "../model/record-sink.ts";
import { END_OF_INPUT, stopsWaiting } from "../model/record-sink.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { CallLinker, NoteAtDepth } from "./call-linker.ts";
import { HeldSubtrees } from "./held-subtrees.ts";
import { MAX_TREE_WORDS, type TreeRows, wordsOf } from "./row-slots.ts";
import { StepKind } from "./step-page.ts";
import type { Step } from "./step-store.ts";
import { NO_STEP, Placeholder, placeOf, StepStore } from "./step-store.ts";

type Subject = WritableCall | TreeRows | NoteAtDepth | null;

/** Steps that must keep their order. */
class Lane {
  head = NO_STEP;
  tail = NO_STEP;
}

/** Placeholders and pauses wait too, so `--max-held` caps the steps as well as the calls. */
const STEPS_PER_CALL = 4;

function callsIn(kind: StepKind, subject: unknown): number {
  if (kind === StepKind.Subtree) return (subject as TreeRows).calls;
  return kind <= StepKind.Leaf || kind === StepKind.Note || kind === StepKind.SentCall ? 1 : 0;
}

/** A subtree counts as the steps that its objects would be, so that the caps are met at the same record. */
const stepsIn = (kind: StepKind, subject: unknown): number =>
  kind === StepKind.Subtree ? (subject as TreeRows).last - (subject as TreeRows).first + 1 : 1;

/**
 * A return whose entry is missing comes after its children, but must open before them.
 * So a nester reserves a placeholder wherever an opening may yet be needed, and all that follows queues behind it until
 * the placeholder is settled. Without placeholders, calls pass straight through. Any number of steps can wait, as they
 * go to a temporary file.
 */
export class ReorderQueue {
  private readonly store: StepStore;
  private readonly subtrees: HeldSubtrees;
  /** One lane for all tasks keeps their order. Null once each has its own. */
  private shared: Lane | null = new Lane();
  /** Each task's own lane while it holds something, the one that has done so longest first. */
  private readonly lanes = new Map<Task, Lane>();
  /** The lanes whose first step has been settled. */
  private readonly ready: Lane[] = [];
  /** The task whose own lane was used last, and that lane. */
  private latestTask: Task | null = null;
  private latestLane: Lane | undefined;
  private steps = 0;
  private calls = 0;

  /** Once more than `maxSharedCalls` wait in the one lane, each task gets its own. */
  constructor(
    private readonly sink: CallLinker,
    pager: Pager,
    symbols: Symbols,
    private readonly maxCalls: number,
    private readonly maxSharedCalls: number,
  ) {
    this.store = new StepStore(pager, symbols);
    this.subtrees = new HeldSubtrees(this.store.rows.batch, symbols, sink);
  }

  /** The step that the task's next one would follow, or NO_STEP when nothing holds it back. */
  lastOf(task: Task): Step {
    return this.steps === 0 ? NO_STEP : ((this.shared ?? this.ownLaneOf(task))?.tail ?? NO_STEP);
  }

  enter(call: WritableCall): void {
    const last = this.lastOf(call.task);
    if (last === NO_STEP) this.sink.enter(call);
    else this.link(last, StepKind.Enter, call, call.task);
  }

  /** `call` must be the task's innermost. */
  leave(call: WritableCall): void {
    const last = this.lastOf(call.task);
    if (last === NO_STEP) this.sink.leave(call.task);
    else this.insertLeave(last, call);
  }

  leaf(call: WritableCall): void {
    const last = this.lastOf(call.task);
    if (last === NO_STEP) this.sink.leaf(call);
    else this.link(last, StepKind.Leaf, call, call.task);
  }

  /** Whether a subtree can wait as one step, and without the queue reaching a cap. */
  hasRoomFor(tree: TreeRows): boolean {
    const { calls, first, last } = tree;
    const maxCalls = this.shared === null ? this.maxCalls : Math.min(this.maxCalls, this.maxSharedCalls);
    const isWithinCaps = this.calls + calls <= maxCalls && this.steps + last - first < this.maxCalls * STEPS_PER_CALL;
    return isWithinCaps && wordsOf(tree) <= MAX_TREE_WORDS;
  }

  /** Takes a tree that it has room for. One that has entries must have a step of its task to wait behind. */
  subtree(tree: TreeRows): void {
    const last = this.lastOf(tree.task);
    if (last === NO_STEP) this.subtrees.passOn(tree);
    else this.link(last, StepKind.Subtree, tree, tree.task);
  }

  /** Counts a row of an interleaved subtree towards the caps, if it would have had to wait as an object. */
  countAlreadySent(task: Task, beginsCall: boolean): void {
    const last = this.lastOf(task);
    if (last === NO_STEP) return;
    this.link(last, beginsCall ? StepKind.SentCall : StepKind.SentRow, null, task);
    this.release();
  }

  note(note: NoteAtDepth): void {
    const last = this.lastOf(note.note.task);
    if (last === NO_STEP) this.sink.note(note);
    else this.link(last, StepKind.Note, note, note.note.task);
  }

  /** The task has left its CPU. `hasSwitched` says that it gave way to another task for certain. */
  leftCpu(task: Task, hasSwitched: boolean): void {
    const last = this.lastOf(task);
    if (last === NO_STEP) this.sink.leftCpu(task, hasSwitched);
    else this.link(last, hasSwitched ? StepKind.Switched : StepKind.LeftCpu, null, task);
  }

  /** Adds an empty step, behind which others can be inserted until the next `release`, or for as long as it must wait. */
  mark(task: Task, after = this.lastOf(task)): Step {
    const step = this.link(after, StepKind.Nothing, null, task);
    this.wakeLaneAt(step);
    return step;
  }

  /** Makes a placeholder of an empty step that has not been passed on. */
  holdAt(step: Step, giveUp: Placeholder["giveUp"], affects: WaitAffects = "place"): Placeholder {
    const placeholder = new Placeholder(step, giveUp, affects);
    this.store.pageOf(step).replace(placeOf(step), StepKind.Placeholder, placeholder);
    return placeholder;
  }

  /** Adds a placeholder behind the task's last step. */
  reserve(task: Task, giveUp: Placeholder["giveUp"], affects?: WaitAffects): Placeholder {
    return this.holdAt(this.link(this.lastOf(task), StepKind.Nothing, null, task), giveUp, affects);
  }

  /** Puts a call's entry or end right behind `after`, which must not have been passed on. */
  insert(after: Step, kind: "enter" | "leave", call: WritableCall): Step {
    return kind === "enter" ? this.link(after, StepKind.Enter, call, call.task) : this.insertLeave(after, call);
  }

  insertNote(after: Step, note: NoteAtDepth): void {
    this.link(after, StepKind.Note, note, note.note.task);
  }

  /** Lets the steps behind a placeholder go, if it is still waiting. Its own step is an empty one from then on. */
  settle(placeholder: Placeholder | null): void {
    if (!placeholder?.isWaiting) return;
    placeholder.isWaiting = false;
    this.takeBack(placeholder.step);
  }

  /** Empties an entry or a placeholder that has not been passed on. */
  takeBack(step: Step): void {
    const page = this.store.pageOf(step);
    if (page.kindAt(placeOf(step)) === StepKind.Enter) this.calls--;
    page.replace(placeOf(step), StepKind.Nothing, null);
    this.wakeLaneAt(step);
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
    for (const lane of this.shared === null ? this.lanes.values() : [this.shared]) this.drain(lane, quiet);
    this.ready.length = 0;
  }

  private get isFull(): boolean {
    return this.calls > this.maxCalls || this.steps > this.maxCalls * STEPS_PER_CALL;
  }

  /** From here on, a placeholder holds back only its own task. */
  private separateTasks(): void {
    if (this.shared === null) return;
    let step = this.shared.head;
    this.shared.head = NO_STEP;
    this.shared = null;
    while (step !== NO_STEP) {
      const page = this.store.pageOf(step);
      const next = page.nextOf(placeOf(step));
      page.setNext(placeOf(step), NO_STEP);
      const lane = this.laneOf(page.task);
      if (lane.tail === NO_STEP) {
        lane.head = step;
        this.ready.push(lane);
      } else {
        this.store.pageOf(lane.tail).setNext(placeOf(lane.tail), step);
      }
      lane.tail = step;
      step = next;
    }
  }

  private wakeLaneAt(step: Step): void {
    const lane = this.laneOf(this.store.pageOf(step).task);
    if (lane.head === step) this.ready.push(lane);
  }

  private ownLaneOf(task: Task): Lane | undefined {
    if (task !== this.latestTask) this.latestLane = this.lanes.get(task);
    this.latestTask = task;
    return this.latestLane;
  }

  private laneOf(task: Task): Lane {
    let lane = this.shared ?? this.ownLaneOf(task);
    if (lane === undefined) {
      lane = this.latestLane = new Lane();
      this.lanes.set(task, lane);
    }
    return lane;
  }

  /** Most calls have no children, and are then one step. */
  private insertLeave(after: Step, { task }: WritableCall): Step {
    const page = this.store.pageOf(after);
    if (page.task !== task || page.kindAt(placeOf(after)) !== StepKind.Enter)
      return this.link(after, StepKind.Leave, null, task);
    page.endCall(placeOf(after));
    return after;
  }

  private link(after: Step, kind: StepKind, subject: Subject, task: Task): Step {
    const { store } = this;
    const lane = this.laneOf(task);
    const next = after === lane.tail ? NO_STEP : store.pageOf(after).nextOf(placeOf(after));
    this.steps += stepsIn(kind, subject);
    this.calls += callsIn(kind, subject);
    const step = store.add(task, kind, subject, next);
    if (after === NO_STEP) lane.head = step;
    else store.pageOf(after).setNext(placeOf(after), step);
    if (after === lane.tail) lane.tail = step;
    return step;
  }

  private drain(lane: Lane, quiet: QuietInput | null): void {
    const { store, sink } = this;
    for (let step = lane.head; step !== NO_STEP; step = lane.head) {
      const page = store.pageOf(step);
      const at = placeOf(step);
      if (page.kindAt(at) === StepKind.Placeholder && !this.giveUpIfDue(step, quiet)) return;
      const kind = page.kindAt(at);
      const subject = page.subjectAt(at);
      const { task } = page;
      lane.head = page.nextOf(at);
      if (lane.head === NO_STEP) {
        lane.tail = NO_STEP;
        this.lanes.delete(task);
        this.latestTask = null;
      }
      this.steps -= stepsIn(kind, subject);
      this.calls -= callsIn(kind, subject);
      store.remove(page);
      if (kind === StepKind.Leaf) sink.leaf(subject as WritableCall);
      else if (kind === StepKind.Enter) sink.enter(subject as WritableCall);
      else if (kind === StepKind.Leave) sink.leave(task);
      else if (kind === StepKind.Subtree) this.subtrees.passOn(subject as TreeRows);
      else if (kind === StepKind.Note) sink.note(subject as NoteAtDepth);
      else if (kind === StepKind.LeftCpu || kind === StepKind.Switched) sink.leftCpu(task, kind === StepKind.Switched);
    }
  }

  /** Says whether the placeholder at the head of a lane has had to stop waiting. */
  private giveUpIfDue(step: Step, quiet: QuietInput | null): boolean {
    const page = this.store.pageOf(step);
    const placeholder = page.subjectAt(placeOf(step)) as Placeholder;
    const next = page.nextOf(placeOf(step));
    const { isFull } = this;
    const isOverdue =
      quiet === END_OF_INPUT || (quiet !== null && next !== NO_STEP && stopsWaiting(quiet, placeholder.affects));
    if (!isFull && !isOverdue) return false;
    placeholder.giveUp(isFull);
    this.settle(placeholder);
    return true;
  }
}
