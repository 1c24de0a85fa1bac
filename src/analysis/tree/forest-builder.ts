import type { Call } from "../../model/call.ts";
import { CallStage } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import { PerTask } from "../../model/task.ts";
import type { TreeItem } from "./call-node.ts";
import { CallNode } from "./call-node.ts";

/** Builds a tree of `CallNode`s for each outermost call. What becomes of the trees is up to a subclass. */
export abstract class ForestBuilder extends CallStage {
  /** Each task's open calls, from the outermost. */
  private readonly stacks = new PerTask<CallNode[]>(() => []);

  /** `item` has become the last of `parent`'s items. Without a parent, it is in no call. */
  protected added(_item: TreeItem, _parent: CallNode | undefined): void {}

  /** The call of `node` has ended, and has all its items. */
  protected ended(_node: CallNode, _parent: CallNode | undefined): void {}

  /** The calls that have not ended, each after its caller. */
  protected openNodes(): CallNode[] {
    return this.stacks.values().flat();
  }

  override enter(call: Call, level: number): void {
    const [stack, node] = [this.stacks.get(call.task), new CallNode(call, level)];
    stack.push(node);
    this.add(node, stack.at(-2));
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    const node = stack.pop() as CallNode;
    node.call = call;
    if (stack.length === 0) this.stacks.delete(call.task);
    this.ended(node, stack.at(-1));
  }

  override leaf(call: Call, level: number): void {
    const [parent, node] = [this.stacks.peek(call.task)?.at(-1), new CallNode(call, level)];
    this.add(node, parent);
    this.ended(node, parent);
  }

  override note(note: Note, level: number): void {
    this.add({ note, level }, this.stacks.peek(note.task)?.at(-1));
  }

  private add(item: TreeItem, parent: CallNode | undefined): void {
    parent?.items.push(item);
    this.added(item, parent);
  }
}
