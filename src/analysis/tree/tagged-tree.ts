import type { Call } from "../../model/call.ts";
import type { RecordBatch } from "../../model/record-batch.ts";
import type { Fn } from "../../model/symbols.ts";
import { type PathTotals, PathTree } from "./path-tree.ts";

/** A path tree that also knows which errors each path returned. */
export class TaggedTree extends PathTree {
  readonly errnos = new Map<PathTotals, Set<number>>();

  override leave(call: Call): void {
    const path = this.stacks.get(call.task);
    if (call.retval?.errno) tag(this.errnos, path.at(-1) as PathTotals, call.retval.errno);
    super.leave(call);
  }

  override leafRow(batch: RecordBatch, row: number, fn: Fn, outer: Call): boolean {
    const errno = batch.retvalOf(row)?.errno;
    if (errno) tag(this.errnos, (this.stacks.get(outer.task).at(-1) as PathTotals).child(fn), errno);
    return super.leafRow(batch, row, fn, outer);
  }
}

function tag<Tag>(tags: Map<PathTotals, Set<Tag>>, node: PathTotals, value: Tag): void {
  const set = tags.get(node) ?? new Set();
  tags.set(node, set.add(value));
}
