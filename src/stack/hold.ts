import type { Call, CallSink, Note } from "../model/call.ts";
import type { Task } from "../model/task.ts";

type Action =
  | { readonly kind: "enter" | "leave"; readonly call: Call }
  | { readonly kind: "note"; readonly note: Note }
  | { readonly kind: "pause"; readonly task: Task };

/** Must settle its blank with what is known so far. `full` tells the cap from the end of the input or a quiet pipe. */
export type GiveUp = (full: boolean) => void;

/** A place in the output. While it is a blank, it has no action yet, and nothing behind it can leave the hold. */
export class Step {
  action: Action | null;
  giveUp: GiveUp | null;
  next: Step | null = null;

  constructor(action: Action | null, giveUp: GiveUp | null) {
    this.action = action;
    this.giveUp = giveUp;
  }

  get isBlank(): boolean {
    return this.giveUp !== null;
  }
}

/** Blanks and pauses take memory too, so the steps are capped as well as the calls. */
const STEPS_PER_CALL = 4;

/**
 * The reverse-stack buffer. A return whose entry is missing comes after its children, but must open before them.
 * So a nester reserves a blank wherever an opening may yet be needed, and all that follows queues behind it until
 * the blank is settled. One queue serves all tasks, which keeps their order. Without blanks, calls pass straight through.
 */
export class Hold {
  private readonly sink: CallSink;
  private readonly maxCalls: number;
  private head: Step | null = null;
  private tail: Step | null = null;
  private steps = 0;
  private calls = 0;

  constructor(sink: CallSink, maxCalls: number) {
    this.sink = sink;
    this.maxCalls = maxCalls;
  }

  /** The step that was queued last, or null when nothing is held. */
  get last(): Step | null {
    return this.tail;
  }

  enter(call: Call): void {
    if (this.tail === null) this.sink.enter(call);
    else this.insert(this.tail, { kind: "enter", call });
  }

  leave(call: Call): void {
    if (this.tail === null) this.sink.leave(call);
    else this.insert(this.tail, { kind: "leave", call });
  }

  leaf(call: Call): void {
    if (this.tail === null) this.sink.leaf(call);
    else this.insert(this.insert(this.tail, { kind: "enter", call }), { kind: "leave", call });
  }

  note(note: Note): void {
    if (this.tail === null) this.sink.note(note);
    else this.insert(this.tail, { kind: "note", note });
  }

  pause(task: Task): void {
    if (this.tail === null) this.sink.pause(task);
    else this.insert(this.tail, { kind: "pause", task });
  }

  reserve(giveUp: GiveUp, after: Step | null = this.tail): Step {
    return this.link(after, new Step(null, giveUp));
  }

  /** `after` must still be held: it is a blank, or stands behind one. */
  insert(after: Step, action: Action): Step {
    if (action.kind === "enter" || action.kind === "note") this.calls++;
    return this.link(after, new Step(action, null));
  }

  settle(blank: Step): void {
    blank.giveUp = null;
  }

  /** Passes on all that no blank holds back, and gives up the oldest blanks while the hold is over its cap. */
  release(): void {
    if (this.head !== null) this.drain(false);
  }

  /** Gives up every blank, but for one that nothing waits behind if more input may come. */
  flush(isFinal: boolean): void {
    this.drain(true, !isFinal);
  }

  private drain(forced: boolean, spareLast = false): void {
    for (let step = this.head; step !== null; step = this.head) {
      if (step.giveUp !== null) {
        const full = this.calls > this.maxCalls || this.steps > this.maxCalls * STEPS_PER_CALL;
        if (!(full || forced) || (spareLast && step === this.tail)) return;
        step.giveUp(full);
      }
      this.head = step.next;
      if (this.head === null) this.tail = null;
      // A nester may keep this step, which must not keep all later ones.
      step.next = null;
      this.steps--;
      if (step.action !== null) this.perform(step.action);
    }
  }

  private perform(action: Action): void {
    if (action.kind === "enter" || action.kind === "note") this.calls--;
    if (action.kind === "note") this.sink.note(action.note);
    else if (action.kind === "pause") this.sink.pause(action.task);
    else if (action.kind === "enter") this.sink.enter(action.call);
    else this.sink.leave(action.call);
  }

  private link(after: Step | null, step: Step): Step {
    this.steps++;
    if (after === null) {
      this.head = step;
    } else {
      step.next = after.next;
      after.next = step;
    }
    if (after === this.tail) this.tail = step;
    return step;
  }

  /** Moves a held step to just after `after`. */
  move(step: Step, after: Step): void {
    if (step.action !== null) this.link(after, new Step(step.action, null));
    step.action = null;
  }
}
