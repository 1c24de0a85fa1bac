import type { WritableCall } from "../model/call.ts";
import { callAt, returnedAt } from "../model/expand.ts";
import { ENTRY, EXIT, LEAST_SLICE, type RecordBatch } from "../model/record-batch.ts";
import { Subtree } from "../model/subtree.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { CallLinker } from "./call-linker.ts";
import { beginsSubtree } from "./subtree-finder.ts";

/** A call and all beneath it, which wait in the queue as one step. */
export interface HeldSubtree {
  readonly task: Task;
  readonly rows: number;
  readonly calls: number;
  passOn(): void;
}

/** Adjacent rows of one task, from `first` to `last`, that are one call and all beneath it. */
export type TreeRows = Pick<Subtree, "batch" | "task" | "first" | "last" | "calls">;

/** Keeps the subtrees that must outlive their batch, and passes them on when the queue lets them go. */
export class HeldSubtrees {
  /** The rows from `from` up to `to` are one task's, and were looked at last. `copy` has them if they are enough. */
  private from = 0;
  private to = 0;
  private copy: RecordBatch | null = null;

  constructor(
    private readonly symbols: Symbols,
    private readonly linker: CallLinker,
  ) {}

  /** Forgets the latest copy, as the rows of another batch are coming. */
  begin(): void {
    this.to = 0;
    this.copy = null;
  }

  /**
   * Copies a subtree, or gives null where objects are cheaper. The task's next rows beneath `awaitedDepth`, up to `to`,
   * are likely to wait as well, so one copy serves them all.
   */
  hold({ batch, task, first, last, calls }: TreeRows, to: number, awaitedDepth: number): HeldSubtree | null {
    if (last >= this.to) {
      this.from = first;
      this.to = last + 1;
      while (this.to < to && batch.next[this.to - 1] === this.to && (batch.depth[this.to] as number) > awaitedDepth)
        this.to++;
      this.copy = this.to - first < LEAST_SLICE ? null : batch.slice(first, this.to);
    }
    const { copy, from } = this;
    const passOn = (): void => this.passOn(task, copy as RecordBatch, first - from, last + 1 - from);
    return copy && { task, rows: last - first + 1, calls, passOn };
  }

  /** Passes on the rows of one call and all beneath it: whole where the linker can take it so, and otherwise call by call. */
  passOn(task: Task, batch: RecordBatch, from: number, to: number): void {
    const { linker, symbols } = this;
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
