import { Arena } from "../base/arena.ts";
import { ENTRY, EXIT, HAS_RETVAL, IN_IRQ, LEAF, NONE, RecordBatch, UNTRACED_ENTRY } from "../model/record-batch.ts";
import { type RowPairing, rowPairing } from "../model/row-pairing.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import type { HeldSubtree, HeldSubtrees, TreeRows } from "./held-subtrees.ts";
import { screenPairs } from "./subtree-finder.ts";
import type { TimeSplit } from "./time-split.ts";

// What is kept of each return, at these offsets.
const FN = 0;
const DEPTH = 1;
const FLAGS = 2;
const DURATION_NS = 3;
const TIME_NS = 4;
const RETVAL_HIGH = 5;
const RETVAL_LOW = 6;
const FIELDS = 7;

/** The most calls of one tree. A larger one is taken child by child. */
export const MAX_TREE_CALLS = 2048;

/** A tree of returns alone, out of its batch. Most are small, and a plain array is made far sooner than typed ones. */
class HeldReturns implements HeldSubtree {
  readonly task: Task;
  readonly calls: number;
  readonly cpu: number;
  readonly comm: number;
  readonly returns: number[];

  constructor(
    { batch, task, first, calls }: TreeRows,
    private readonly entries: RebuiltEntries,
  ) {
    const { fn, depth, flags, durationNs, timeNs, retvalHigh, retvalLow } = batch;
    const returns = new Array<number>(FIELDS * calls);
    for (let row = first, at = 0; at < returns.length; row++, at += FIELDS) {
      returns[at + TIME_NS] = timeNs[row] as number;
      returns[at + FN] = fn[row] as number;
      returns[at + DEPTH] = depth[row] as number;
      returns[at + FLAGS] = (flags[row] as number) & (IN_IRQ | HAS_RETVAL);
      returns[at + DURATION_NS] = durationNs[row] as number;
      returns[at + RETVAL_HIGH] = retvalHigh[row] as number;
      returns[at + RETVAL_LOW] = retvalLow[row] as number;
    }
    this.task = task;
    this.calls = calls;
    this.cpu = batch.cpu[first] as number;
    this.comm = batch.comm[first] as number;
    this.returns = returns;
  }

  get rows(): number {
    return this.calls;
  }

  passOn(): void {
    this.entries.passOn(this);
  }
}

/** Gives a tree of returns the rows of its entries, so that every later stage can take it as an ordinary subtree. */
export class RebuiltEntries {
  private readonly batch = Arena.allocate((arena) => new RecordBatch(2 * MAX_TREE_CALLS, arena));
  private readonly pair: RowPairing = rowPairing(this.batch);
  /** The rows of the returns whose entries are yet to be written. */
  private readonly open = new Int32Array(MAX_TREE_CALLS);

  constructor(
    private readonly symbols: Symbols,
    private readonly split: TimeSplit,
    private readonly subtrees: HeldSubtrees,
  ) {
    this.batch.pid.fill(NONE);
  }

  hold(tree: TreeRows): HeldSubtree {
    return new HeldReturns(tree, this);
  }

  passOn(held: HeldReturns): void {
    const { batch } = this;
    const end = 2 * held.calls;
    const first = this.writeBackwards(held, end);
    this.pair(first, end);
    screenPairs(batch, first, end, this.split, this.symbols);
    this.subtrees.passOn(held.task, batch, first, end);
  }

  /** Writes the rows that end before `end`, and gives the first. Read backwards, each return comes before its children. */
  private writeBackwards({ returns, cpu: sameCpu, comm: sameComm }: HeldReturns, end: number): number {
    const { kind, cpu, comm, fn, depth, flags, durationNs, timeNs, leafEndNs, retvalHigh, retvalLow } = this.batch;
    const { open } = this;
    let opened = 0;
    let row = end;
    for (let at = returns.length - FIELDS; at >= 0; at -= FIELDS) {
      const level = returns[at + DEPTH] as number;
      const earlierLevel = at === 0 ? NONE : (returns[at - FIELDS + DEPTH] as number);
      const isLeaf = earlierLevel <= level;
      row--;
      kind[row] = isLeaf ? LEAF : EXIT;
      cpu[row] = sameCpu;
      comm[row] = sameComm;
      fn[row] = returns[at + FN] as number;
      depth[row] = level;
      flags[row] = (returns[at + FLAGS] as number) | UNTRACED_ENTRY;
      durationNs[row] = returns[at + DURATION_NS] as number;
      timeNs[row] = isLeaf ? Number.NaN : (returns[at + TIME_NS] as number);
      leafEndNs[row] = returns[at + TIME_NS] as number;
      retvalHigh[row] = returns[at + RETVAL_HIGH] as number;
      retvalLow[row] = returns[at + RETVAL_LOW] as number;
      if (!isLeaf) open[opened++] = row;
      while (opened > 0 && (depth[open[opened - 1] as number] as number) >= earlierLevel) {
        const exit = open[--opened] as number;
        row--;
        kind[row] = ENTRY;
        cpu[row] = sameCpu;
        comm[row] = sameComm;
        fn[row] = fn[exit] as number;
        depth[row] = depth[exit] as number;
        flags[row] = (flags[exit] as number) & ~HAS_RETVAL;
        timeNs[row] = Number.NaN;
      }
    }
    return row;
  }
}
