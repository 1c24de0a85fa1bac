import type { PagedList } from "../../base/pager.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { CallStage } from "../../model/call-sink.ts";
import { tooManyHeld } from "../../model/limits.ts";
import type { Note } from "../../model/note.ts";
import type { Task } from "../../model/task.ts";
import { PerTask } from "../../model/task.ts";
import type { FilterContext } from "./filter.ts";
import type { HeldItem } from "./held-tree.ts";
import { HeldTree, newHeldItems } from "./held-tree.ts";

/** One task's outermost call, as far as it has come. */
interface Growing {
  readonly items: PagedList<HeldItem>;
  /** The indexes of the calls that are open, from the outermost. */
  readonly open: number[];
}

/** Collects each outermost call with its tree, for a filter that can judge the call only when it has ended. */
export abstract class WholeCalls extends CallStage {
  private readonly growing = new PerTask<Growing>(() => ({ items: newHeldItems(this.context.pager), open: [] }));
  /** The items of all tasks. */
  private held = 0;

  constructor(
    protected readonly context: FilterContext,
    next: CallSink,
  ) {
    super(next);
  }

  /** Takes an outermost call that has ended. The tree is dropped afterwards, so whatever is to stay must be copied. */
  protected abstract offer(tree: HeldTree): void;

  /** Of a call that has just ended and the items in it, `size` in all, how many are to stay: all, only the call, or none. */
  protected keptSize(_call: Call, size: number): number {
    return size;
  }

  override enter(call: Call, level: number): void {
    const { items, open } = this.growing.get(call.task);
    open.push(items.push({ subject: call, level, size: 0 }));
    this.countItem();
  }

  override leave(call: Call): void {
    const { items, open } = this.growing.get(call.task);
    const index = open.pop() as number;
    const size = this.keptSize(call, items.length - index);
    const item = items.edit(index);
    item.subject = call;
    item.size = size;
    if (open.length === 0) this.growing.delete(call.task);
    if (open.length === 0 && size > 0) this.offer(new HeldTree(items, index));
    const length = open.length === 0 ? 0 : index + size;
    this.held -= items.length - length;
    items.truncate(length);
  }

  override note(note: Note, level: number): void {
    const growing = this.growing.peek(note.task);
    if (growing === undefined) return;
    growing.items.push({ subject: note, level, size: 1 });
    this.countItem();
  }

  override leftCpu(_task: Task): void {}

  private countItem(): void {
    const { maxHeld } = this.context;
    if (++this.held > maxHeld) throw tooManyHeld("calls are inside calls that a filter has yet to judge", maxHeld);
  }
}

/** The trees to rank: `tree` itself or, for a frame without a time, the timed calls in it that `isRival` picks. */
export function* timedTrees(tree: HeldTree, isRival: (call: Call) => boolean): Generator<HeldTree> {
  if (tree.call.durationNs !== null) {
    yield tree;
    return;
  }
  for (const child of tree.children())
    for (const timed of timedTrees(child, isRival)) if (isRival(timed.call)) yield timed;
}
