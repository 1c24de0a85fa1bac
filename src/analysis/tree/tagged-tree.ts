import type { Call } from "../../model/call.ts";
import { type PathTotals, PathTree } from "./path-tree.ts";

/** A path tree that also knows which errors each path returned. */
export class TaggedTree extends PathTree {
  readonly errnos = new Map<PathTotals, Set<number>>();

  protected override count(node: PathTotals, call: Call, isOutermost: boolean): void {
    const errno = call.retval?.errno;
    if (errno) this.errnos.set(node, (this.errnos.get(node) ?? new Set<number>()).add(errno));
    super.count(node, call, isOutermost);
  }
}
