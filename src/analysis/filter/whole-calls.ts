import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { tooManyHeld } from "../../model/limits.ts";
import type { Note } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import { CallNode, type TreeItem } from "../tree/call-node.ts";

/** Collects each outermost call with its tree, for a filter that judges the call and keeps or drops all of it. */
export abstract class WholeCalls extends CallStage {
  private readonly growing = new PerTask(() => ({ open: [] as CallNode[], items: 0 }));
  private held = 0;

  constructor(
    protected readonly maxHeld: number,
    next: CallSink,
  ) {
    super(next);
  }

  /** `items` is the size of the tree. */
  protected abstract offer(tree: CallNode, items: number): void;

  override enter(call: Call, level: number): void {
    const node = new CallNode(call, level);
    const growing = this.growing.get(call.task);
    // The open calls are still ended after a refusal.
    try {
      this.add(growing, node);
    } finally {
      growing.open.push(node);
    }
  }

  override leaf(call: Call, level: number): void {
    const growing = this.growing.peek(call.task);
    if (growing === undefined) super.leaf(call, level);
    else this.add(growing, new CallNode(call, level));
  }

  override leave(call: Call, _level: number): void {
    const { open, items } = this.growing.get(call.task);
    const node = open.pop() as CallNode;
    node.call = call;
    if (open.length > 0) return;
    this.growing.delete(call.task);
    this.held -= items;
    this.offer(node, items);
  }

  override note(note: Note, level: number): void {
    const growing = this.growing.peek(note.task);
    if (growing !== undefined) this.add(growing, { note, level });
  }

  override leftCpu(): void {}

  private add(growing: { readonly open: CallNode[]; items: number }, item: TreeItem): void {
    growing.open.at(-1)?.items.push(item);
    growing.items++;
    if (++this.held > this.maxHeld)
      throw tooManyHeld("calls are inside calls that a filter has yet to judge", this.maxHeld);
  }
}

/** A frame without a time is not ranked. The calls directly in it are, if they are `rivals` of the outermost ones. */
export const timedTrees = (tree: CallNode, isRival: (call: Call) => boolean): CallNode[] =>
  tree.call.durationNs !== null
    ? [tree]
    : tree
        .children()
        .flatMap((child) => timedTrees(child, isRival))
        .filter(({ call }) => isRival(call));
