import type { Call } from "../../model/call.ts";
import type { Subtree } from "../../model/subtree.ts";
import { type PathTotals, PathTree } from "./path-tree.ts";

/** A path tree that also knows which errors each path returned. */
export class TaggedTree extends PathTree {
  readonly errnos = new Map<PathTotals, Set<number>>();

  override leave(call: Call): void {
    const path = this.stacks.get(call.task);
    if (call.retval?.errno) tag(this.errnos, path.at(-1) as PathTotals, call.retval.errno);
    super.leave(call);
  }

  protected override addRow(node: PathTotals, tree: Subtree, entry: number): void {
    const errno = tree.batch.retvalOf(tree.batch.mate[entry] as number)?.errno;
    if (errno) tag(this.errnos, node, errno);
    super.addRow(node, tree, entry);
  }
}

function tag<Tag>(tags: Map<PathTotals, Set<Tag>>, node: PathTotals, value: Tag): void {
  const set = tags.get(node) ?? new Set();
  tags.set(node, set.add(value));
}
