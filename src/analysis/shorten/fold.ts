import { addKnown, type Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { type Note, remarkAt } from "../../model/note.ts";
import { PerTask, type Task } from "../../model/task.ts";
import { CallSum } from "./call-sum.ts";

/** The longest sequence of siblings whose repeats are found. */
const MAX_PERIOD = 8;
/** A call with more lines than this, once folded, is printed as it goes and is not compared with its siblings. */
const MAX_HELD_ITEMS = 2000;

/** A call with its children, a sequence of calls that repeats, or a note. Items that are alike have the same hash. */
interface Item {
  readonly call: Call | null;
  readonly note: Note | null;
  readonly level: number;
  /** The total of all calls that it stands for. Null until another has been folded into `call`. */
  sum: CallSum | null;
  readonly items: Item[];
  repeats: number;
  hash: number;
  readonly size: number;
}

interface OpenItem {
  readonly call: Call | null;
  readonly level: number;
  readonly items: Item[];
}

class FoldStack {
  /** The task's open calls. The first frame has no call, and stands for the level of the outermost ones. */
  readonly frames: OpenItem[] = [{ call: null, level: 0, items: [] }];
  /** How many frames have been passed on. */
  opened = 1;
  size = 0;
}

const NO_ITEMS: Item[] = [];

function makeItem(call: Call | null, note: Note | null, level: number, items: Item[]): Item {
  let hash = call?.fn?.id ?? -1;
  let size = 1;
  for (const item of items) {
    hash = (Math.imul(hash, 31) + item.hash + item.repeats) & 0x3fffffff;
    size += item.size;
  }
  return { call, note, level, sum: null, items, repeats: 1, hash, size };
}

function stretchesAlike(
  a: readonly Item[],
  aStart: number,
  b: readonly Item[],
  bStart: number,
  length: number,
): boolean {
  for (let index = 0; index < length; index++) if (!alike(a[aStart + index], b[bStart + index])) return false;
  return true;
}

function alike(a: Item | undefined, b: Item | undefined): boolean {
  if (a === undefined || b === undefined || a.hash !== b.hash || a.repeats !== b.repeats) return false;
  if (a.note !== null || b.note !== null || a.level !== b.level || a.items.length !== b.items.length) return false;
  const [x, y] = [a.call, b.call];
  if (x === null || y === null ? x !== y : !callsAlike(x, y)) return false;
  return stretchesAlike(a.items, 0, b.items, 0, a.items.length);
}

function callsAlike(a: Call, b: Call): boolean {
  const sameEnds = a.entry === b.entry && a.exit === b.exit && (a.durationNs === null) === (b.durationNs === null);
  return (
    a.fn !== null &&
    a.fn === b.fn &&
    a.waits === null &&
    b.waits === null &&
    sameEnds &&
    (a.retval?.errno ?? 0) === (b.retval?.errno ?? 0)
  );
}

function merge(into: Item, item: Item): void {
  if (into.call !== null && item.call !== null) {
    into.sum ??= new CallSum(into.call);
    into.sum.add(item.sum ?? item.call);
  }
  mergeAll(into.items, item.items);
}

function mergeAll(into: readonly Item[], items: readonly Item[]): void {
  for (let index = 0; index < into.length; index++) merge(into[index] as Item, items[index] as Item);
}

/** Folds the end of `items` into what it repeats, if it does. Gives how many items that has done away with. */
function foldTail(items: Item[]): number {
  for (let period = 1; period <= MAX_PERIOD && period < items.length; period++) {
    const start = items.length - period;
    const before = items[start - 1] as Item;
    const isSequence = before.call === null && before.items.length === period;
    const extendsSequence = isSequence && stretchesAlike(before.items, 0, items, start, period);
    if (!extendsSequence && (start < period || !stretchesAlike(items, start, items, start - period, period))) continue;
    const tail = items.splice(start);
    const sequence = extendsSequence ? before : makeItem(null, null, 0, items.splice(start - period));
    if (!extendsSequence) items.push(sequence);
    sequence.repeats++;
    mergeAll(sequence.items, tail);
    return tail.reduce((sum, { size }) => sum + size, extendsSequence ? 0 : -1) + foldTail(items);
  }
  return 0;
}

const callsIn = (item: Item): Item[] => (item.call === null ? item.items.flatMap(callsIn) : [item]);

/** Makes one of repeated siblings, and of repeated sequences of them, with their count and their total time. */
export class Fold extends CallStage {
  private readonly stacks = new PerTask(() => new FoldStack());

  constructor(
    private readonly foldsOutermost: boolean,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    this.stacks.get(call.task).frames.push({ call, level, items: [] });
  }

  override leave(call: Call, level: number): void {
    const stack = this.stacks.get(call.task);
    const { items } = stack.frames.pop() as OpenItem;
    if (stack.opened <= stack.frames.length) {
      this.add(stack, makeItem(call, null, level, items));
      return;
    }
    stack.opened--;
    this.emitAll(stack, items);
    this.next.leave(call, level);
  }

  override leaf(call: Call, level: number): void {
    this.add(this.stacks.get(call.task), makeItem(call, null, level, NO_ITEMS));
  }

  override note(note: Note, level: number): void {
    this.add(this.stacks.get(note.task), makeItem(null, note, level, []));
  }

  override leftCpu(task: Task): void {
    const stack = this.stacks.peek(task);
    if (stack !== undefined) this.emitAll(stack, (stack.frames[stack.opened - 1] as OpenItem).items);
    if (stack?.frames.length === 1) this.stacks.delete(task);
    this.next.leftCpu(task);
  }

  override flush(): void {
    for (const stack of this.stacks.values()) this.spill(stack);
    this.next.flush();
  }

  override finish(): void {
    for (const stack of this.stacks.values()) this.spill(stack);
    this.next.finish();
  }

  private add(stack: FoldStack, item: Item): void {
    const { items } = stack.frames[stack.frames.length - 1] as OpenItem;
    items.push(item);
    stack.size += 1 - foldTail(items);
    if (stack.frames.length === 1 && (!this.foldsOutermost || item.note !== null)) this.emitAll(stack, items);
    else if (stack.size > MAX_HELD_ITEMS) this.spill(stack);
  }

  private spill(stack: FoldStack): void {
    for (const [index, { call, level, items }] of stack.frames.entries()) {
      if (index === stack.opened && call !== null) {
        this.next.enter(call, level);
        stack.opened++;
      }
      this.emitAll(stack, items);
    }
    stack.size = 0;
  }

  private emitAll(stack: FoldStack, items: Item[]): void {
    for (const item of items.splice(0)) {
      stack.size -= item.size;
      this.emit(item);
    }
  }

  private emit(item: Item): void {
    const { note, level, sum, items, repeats } = item;
    const call = sum === null ? item.call : (item.call as Call).with(sum);
    if (note !== null) this.next.note(note, level);
    else if (call !== null && items.length === 0) this.next.leaf(call, level);
    else if (call !== null) this.next.enter(call, level);
    else if (items.length > 1) {
      const calls = callsIn(item);
      const ns = calls.map((one) => (one.sum ?? (one.call as Call)).durationNs).reduce(addKnown);
      const first = calls[0] as Item;
      const remark = { kind: "sequence", calls: calls.length, times: repeats, ns } as const;
      this.next.note(remarkAt(first.call as Call, remark), first.level);
    }
    for (const child of items) this.emit(child);
    if (call !== null && items.length > 0) this.next.leave(call, level);
  }
}
