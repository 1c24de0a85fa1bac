import type { WritableCall } from "../model/call.ts";
import type { Task } from "../model/task.ts";
import type { CallLinker, NoteAtDepth } from "./call-linker.ts";

/** Must settle its placeholder with what is known so far. `full` tells the cap from the end of the input or a quiet pipe. */
export type GiveUp = (full: boolean) => void;

interface Subjects {
  enter: WritableCall;
  leave: WritableCall;
  leaf: WritableCall;
  note: NoteAtDepth;
  pause: Task;
  placeholder: GiveUp;
  nothing: null;
}

/** A place in the output. While it is a placeholder, nothing behind it can leave the queue. */
export class Step {
  kind: keyof Subjects;
  subject: Subjects[keyof Subjects];
  next: Step | null = null;

  constructor(kind: keyof Subjects, subject: Subjects[keyof Subjects]) {
    this.kind = kind;
    this.subject = subject;
  }

  get isPlaceholder(): boolean {
    return this.kind === "placeholder";
  }
}

/** Placeholders and pauses take memory too, so the steps are capped as well as the calls. */
const STEPS_PER_CALL = 4;

const countsAsCall = ({ kind }: Step): boolean => kind === "enter" || kind === "leaf" || kind === "note";

/**
 * A return whose entry is missing comes after its children, but must open before them.
 * So a nester reserves a placeholder wherever an opening may yet be needed, and all that follows queues behind it until
 * the placeholder is settled. One queue serves all tasks, which keeps their order. Without placeholders, calls pass straight through.
 */
export class ReorderQueue {
  private readonly sink: CallLinker;
  private readonly maxCalls: number;
  private head: Step | null = null;
  private tail: Step | null = null;
  private steps = 0;
  private calls = 0;

  constructor(sink: CallLinker, maxCalls: number) {
    this.sink = sink;
    this.maxCalls = maxCalls;
  }

  /** The step that was queued last, or null when nothing is held. */
  get last(): Step | null {
    return this.tail;
  }

  enter(call: WritableCall): void {
    if (this.tail === null) this.sink.enter(call);
    else this.insert(this.tail, "enter", call);
  }

  leave(call: WritableCall): void {
    if (this.tail === null) this.sink.leave(call);
    else this.insert(this.tail, "leave", call);
  }

  leaf(call: WritableCall): void {
    if (this.tail === null) this.sink.leaf(call);
    else this.insert(this.tail, "leaf", call);
  }

  note(note: NoteAtDepth): void {
    if (this.tail === null) this.sink.note(note);
    else this.insert(this.tail, "note", note);
  }

  pause(task: Task): void {
    if (this.tail === null) this.sink.pause(task);
    else this.insert(this.tail, "pause", task);
  }

  reserve(giveUp: GiveUp, after: Step | null = this.tail): Step {
    return this.insert(after, "placeholder", giveUp);
  }

  /** `after` must still be held: it is a placeholder, or stands behind one. Null is only for an empty queue. */
  insert<Kind extends keyof Subjects>(after: Step | null, kind: Kind, subject: Subjects[Kind]): Step {
    const step = new Step(kind, subject);
    this.steps++;
    if (countsAsCall(step)) this.calls++;
    if (after === null) {
      this.head = step;
    } else {
      step.next = after.next;
      after.next = step;
    }
    if (after === this.tail) this.tail = step;
    return step;
  }

  /** Empties a placeholder, or takes back a step that is still held. */
  settle(step: Step): void {
    if (countsAsCall(step)) this.calls--;
    step.kind = "nothing";
    step.subject = null;
  }

  /** Passes on all that no placeholder holds back, and gives up the oldest placeholders while the queue is over its cap. */
  release(): void {
    if (this.head !== null) this.drain(false, false);
  }

  /** Gives up every placeholder, but for one that nothing waits behind if more input may come. */
  flush(isFinal: boolean): void {
    this.drain(true, !isFinal);
  }

  private drain(forced: boolean, sparesLast: boolean): void {
    for (let step = this.head; step !== null; step = this.head) {
      if (step.isPlaceholder) {
        const full = this.calls > this.maxCalls || this.steps > this.maxCalls * STEPS_PER_CALL;
        if (!(full || forced) || (sparesLast && step === this.tail)) return;
        (step.subject as GiveUp)(full);
      }
      const { kind, subject } = step;
      this.head = step.next;
      if (this.head === null) this.tail = null;
      // A nester may keep this step, which must not keep its call, or all later steps.
      step.next = null;
      this.settle(step);
      this.steps--;
      if (kind === "leaf") this.sink.leaf(subject as WritableCall);
      else if (kind === "enter") this.sink.enter(subject as WritableCall);
      else if (kind === "leave") this.sink.leave(subject as WritableCall);
      else if (kind === "note") this.sink.note(subject as NoteAtDepth);
      else if (kind === "pause") this.sink.pause(subject as Task);
    }
  }
}
