import type { WritableCall } from "../model/call.ts";
import { callAt, returnedAt } from "../model/expand.ts";
import { ENTRY, EXIT, type RecordBatch } from "../model/record-batch.ts";
import { type RowPairing, rowPairing } from "../model/row-pairing.ts";
import { Subtree } from "../model/subtree.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { CallLinker } from "./call-linker.ts";
import { rebuildEntries } from "./return-trees.ts";
import type { TreeRows } from "./row-slots.ts";
import { beginsSubtree, screenPairs } from "./subtree-finder.ts";

/** Passes on the trees that the queue lets go: whole where the linker can take them so, and otherwise call by call. */
export class HeldSubtrees {
  private readonly pair: RowPairing;

  /** `batch` is the one that the queue reads its trees into. */
  constructor(
    private readonly batch: RecordBatch,
    private readonly symbols: Symbols,
    private readonly linker: CallLinker,
  ) {
    this.pair = rowPairing(batch);
  }

  /** Only a tree of returns alone may be in another batch. */
  passOn(tree: TreeRows): void {
    const { batch } = this;
    const hasEntries = tree.batch.kind[tree.first] !== EXIT;
    const from = hasEntries ? tree.first : rebuildEntries(tree, batch);
    const to = hasEntries ? tree.last + 1 : batch.capacity;
    this.pair(from, to);
    screenPairs(batch, from, to, this.linker.split.usualCalls(this.symbols));
    this.link(tree.task, from, to);
  }

  private link(task: Task, from: number, to: number): void {
    const { batch, linker, symbols } = this;
    for (let row = from; row < to; row++) {
      const outer = linker.innermostOf(task);
      if (batch.kind[row] === EXIT) {
        returnedAt(batch, row, outer as WritableCall);
        linker.leave(task);
        continue;
      }
      const isWhole = batch.depth[row] === (outer?.depth ?? -1) + 1 && beginsSubtree(batch, row, to, outer);
      const tree = isWhole && new Subtree(batch, symbols, task, outer, row);
      if (tree && linker.trySubtree(tree)) row = tree.last;
      else if (batch.kind[row] === ENTRY) linker.enter(callAt(batch, row, task, symbols));
      else linker.leaf(returnedAt(batch, row, callAt(batch, row, task, symbols)));
    }
  }
}
