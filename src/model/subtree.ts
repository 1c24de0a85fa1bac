import { MAX_ERRNO } from "../kernel/errno.ts";
import type { Call } from "./call.ts";
import type { RecordBatch } from "./record-batch.ts";
import { HAS_RETVAL, INTERLEAVED, NONE } from "./record-batch.ts";
import type { Fn, Symbols } from "./symbols.ts";
import type { Task } from "./task.ts";

/** A call that takes this long by itself may have slept, if the trace would not show that. */
export const SUSPECT_SELF_NS = 1_000_000;

/** What is known of a call as soon as it is entered. A subtree has no `args`, as it leaves them in its batch. */
export type CallHead = Pick<Call, "fn" | "task" | "comm" | "cpu" | "inIrq"> & Partial<Pick<Call, "args">>;

/**
 * A call and all beneath it, as rows of a batch and without objects. Nearly all calls travel so. Each of them has a name
 * and a duration, ran on one CPU without sleep or interrupt, and has no return address but its parent.
 * The batch is filled anew afterwards, so a sink may keep nothing of it. Other tasks can have rows in between:
 *
 *     row  task  record       next  matchingRow
 *      7    a    f() {          9       10        <- first
 *      8    b    h();          11        8
 *      9    a      g();        10        9
 *     10    a    }             12        7        <- last
 */
export class Subtree implements CallHead {
  /** The row of the outermost call's return. For a leaf it is `first`. */
  readonly last: number;
  readonly cpu: number;
  readonly inIrq: boolean;
  readonly durationNs: number;
  /** The outermost call and all its descendants. */
  readonly calls: number;
  /** The flags of all its rows together. */
  readonly flags: number;

  constructor(
    readonly batch: RecordBatch,
    readonly symbols: Symbols,
    readonly task: Task,
    /** The call exactly one level up, or null at depth 0. */
    readonly outer: Call | null,
    /** The row of the outermost call's entry. */
    readonly first: number,
  ) {
    this.last = batch.matchingRow[first] as number;
    this.cpu = batch.cpu[first] as number;
    this.inIrq = outer?.inIrq === true;
    this.durationNs = (batch.durationNs[this.last] as number) | 0;
    this.calls = 1 + (batch.descendants[first] as number);
    // A marker on the line before can have put the first row into an interrupt since it was paired.
    this.flags = (batch.flags[first] as number) | (batch.flagsWithin[first] as number);
  }

  /** Other tasks have rows among its own, so a sink would get its calls earlier than those. */
  get isInterleaved(): boolean {
    return (this.flags & INTERLEAVED) !== 0;
  }

  /** One of its calls returned an error. */
  get hasError(): boolean {
    if ((this.flags & HAS_RETVAL) === 0) return false;
    const { batch, last } = this;
    const { next, retvalLow } = batch;
    for (let row = this.first; row <= last; row = next[row] as number) {
      const low = retvalLow[row] as number;
      if (low < 0 && low >= -MAX_ERRNO && (batch.retvalOf(row)?.errno ?? null) !== null) return true;
    }
    return false;
  }

  get netNs(): number | null {
    const ns = this.batch.netNs[this.first] as number;
    return ns === NONE ? null : ns;
  }

  get fn(): Fn {
    return this.fnAt(this.first);
  }

  get comm(): string | null {
    return this.symbols.wordWithId(this.batch.comm[this.first] as number);
  }

  fnAt(row: number): Fn {
    return this.symbols.fnWithId(this.batch.fn[row] as number) as Fn;
  }
}
