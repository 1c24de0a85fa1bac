import { type Call, type CallSink, CallStage, type Note } from "../../model/call.ts";
import { PerTask } from "../../model/task.ts";

/** The filters that can judge a call at its entry. */
export interface Rules {
  /** These calls go, with everything beneath them. `level` is where the call would be drawn. */
  readonly drops?: (call: Call, level: number) => boolean;
  /** Only these calls stay, with everything beneath them. */
  readonly selects?: ((call: Call) => boolean) | undefined;
  /** These frames go, and their children move up. */
  readonly hides?: (call: Call) => boolean;
  readonly keepsNote?: (note: Note, level: number) => boolean;
}

interface Frame {
  readonly state: "dropped" | "unselected" | "hidden" | "shown";
  /** How many levels the calls inside it move up. */
  readonly shift: number;
}

const DROPPED: Frame = { state: "dropped", shift: 0 };
const UNSELECTED: Frame = { state: "unselected", shift: 0 };

export class Selection extends CallStage {
  private readonly rules: Rules;
  private readonly top: Frame;
  private readonly stacks = new PerTask<Frame[]>(() => []);

  constructor(rules: Rules, next: CallSink) {
    super(next);
    this.rules = rules;
    this.top = rules.selects === undefined ? { state: "hidden", shift: 0 } : UNSELECTED;
  }

  override enter(call: Call): void {
    const stack = this.stacks.get(call.task);
    const frame = this.judge(call, stack.at(-1) ?? this.top);
    stack.push(frame);
    if (frame.state !== "shown") return;
    call.level -= frame.shift;
    this.next.enter(call);
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    if (stack.pop()?.state === "shown") this.next.leave(call);
    if (stack.length === 0) this.stacks.delete(call.task);
  }

  override note(note: Note): void {
    const { state, shift } = this.stacks.peek(note.task)?.at(-1) ?? this.top;
    const isInside = state === "shown" || state === "hidden";
    const level = isInside ? Math.max(0, note.level - shift) : 0;
    // A loss may have held what the filter is looking for.
    if ((!isInside && note.kind !== "loss") || this.rules.keepsNote?.(note, level) === false) return;
    note.level = level;
    this.next.note(note);
  }

  private judge(call: Call, outer: Frame): Frame {
    const { drops, selects, hides } = this.rules;
    const shift = outer === UNSELECTED ? call.level : outer.shift;
    if (outer === DROPPED || drops?.(call, call.level - shift)) return DROPPED;
    if (outer === UNSELECTED && !selects?.(call)) return UNSELECTED;
    return hides?.(call) ? { state: "hidden", shift: shift + 1 } : { state: "shown", shift };
  }
}
