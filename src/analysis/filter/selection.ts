import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { expandOutermost } from "../../model/expand.ts";
import { isLoss, type Note } from "../../model/note.ts";
import { EXIT } from "../../model/record-batch.ts";
import type { CallHead, Subtree } from "../../model/subtree.ts";
import { PerTask } from "../../model/task.ts";

/** The filters that can judge a call at its entry. */
export interface SelectionRules {
  /** Picks calls that go, with everything beneath them. `level` is where the call would be drawn. */
  readonly drops?: ((call: CallHead, level: number) => boolean) | undefined;
  /** Picks the only calls that stay, with everything beneath them. */
  readonly selects?: ((call: CallHead) => boolean) | undefined;
  /** Picks calls that go by themselves, so that their children move up. */
  readonly hides?: ((call: CallHead, level: number) => boolean) | undefined;
  readonly hidesNote?: ((note: Note, level: number) => boolean) | undefined;
}

/** The rules of two filters as those of one stage. Only one of them may select. */
export function bothRules(a: SelectionRules, b: SelectionRules): SelectionRules {
  const either = <Subject>(
    first: ((subject: Subject, level: number) => boolean) | undefined,
    second: typeof first,
  ): typeof first =>
    first && second ? (subject, level) => first(subject, level) || second(subject, level) : (first ?? second);
  return {
    drops: either(a.drops, b.drops),
    selects: a.selects ?? b.selects,
    hides: either(a.hides, b.hides),
    hidesNote: either(a.hidesNote, b.hidesNote),
  };
}

interface Verdict {
  readonly state: "dropped" | "unselected" | "hidden" | "shown";
  /** How many levels the calls inside the judged one move up. */
  readonly shift: number;
}

const DROPPED: Verdict = { state: "dropped", shift: 0 };
const UNSELECTED: Verdict = { state: "unselected", shift: 0 };

export class Selection extends CallStage {
  private readonly top: Verdict;
  private readonly stacks = new PerTask<Verdict[]>(() => []);

  constructor(
    private readonly rules: SelectionRules,
    next: CallSink,
  ) {
    super(next);
    this.top = rules.selects === undefined ? { state: "hidden", shift: 0 } : UNSELECTED;
  }

  override enter(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const frame = this.judge(call, level, stack.at(-1) ?? this.top);
    stack.push(frame);
    if (frame.state === "shown") this.next.enter(call, level - frame.shift);
  }

  override leave(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const frame = stack.pop();
    if (frame?.state === "shown") this.next.leave(call, level - frame.shift);
    if (stack.length === 0) this.stacks.delete(call.task);
  }

  override leaf(call: Call, level: number): void {
    const { state, shift } = this.judge(call, level, this.stacks.peek(call.task)?.at(-1) ?? this.top);
    if (state === "shown") this.next.leaf(call, level - shift);
  }

  override subtree(tree: Subtree, level: number): void {
    const frame = this.judgeAll(tree, level);
    if (frame === null) expandOutermost(tree, level, this);
    else if (frame.state === "shown") this.next.subtree(tree, level - frame.shift);
  }

  override acceptsEarly(tree: Subtree, level: number): boolean {
    const frame = this.judgeAll(tree, level);
    return frame !== null && (frame.state !== "shown" || this.next.acceptsEarly(tree, level - frame.shift));
  }

  override note(note: Note, outerLevel: number): void {
    const { state, shift } = this.stacks.peek(note.task)?.at(-1) ?? this.top;
    const isInside = state === "shown" || state === "hidden";
    const level = isInside ? Math.max(0, outerLevel - shift) : 0;
    // A loss may have held what the filter is looking for.
    if ((!isInside && !isLoss(note)) || this.rules.hidesNote?.(note, level)) return;
    this.next.note(note, level);
  }

  /** The verdict on the outermost call of a subtree, or null where another of its calls gets a different one. */
  private judgeAll(tree: Subtree, level: number): Verdict | null {
    const { batch, first, last, task, comm, cpu, inIrq } = tree;
    const frame = this.judge(tree, level, this.stacks.peek(task)?.at(-1) ?? this.top);
    if (frame === DROPPED) return frame;
    const head = { fn: tree.fn, task, comm, cpu, inIrq };
    for (let row = batch.next[first] as number; row < last; row = batch.next[row] as number) {
      if (batch.kind[row] === EXIT) continue;
      head.fn = tree.fnAt(row);
      const rowLevel = level + (batch.depth[row] as number) - (batch.depth[first] as number);
      if (this.judge(head, rowLevel, frame).state !== frame.state) return null;
    }
    return frame;
  }

  private judge(call: CallHead, level: number, outer: Verdict): Verdict {
    const { drops, selects, hides } = this.rules;
    const shift = outer === UNSELECTED ? level : outer.shift;
    if (outer === DROPPED || drops?.(call, level - shift)) return DROPPED;
    if (outer === UNSELECTED && !selects?.(call)) return UNSELECTED;
    return hides?.(call, level - shift) ? { state: "hidden", shift: shift + 1 } : { state: "shown", shift };
  }
}
