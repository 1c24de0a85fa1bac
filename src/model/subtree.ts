import type { Call } from "./call.ts";
import type { RecordBatch } from "./record-batch.ts";
import type { Fn, Symbols } from "./symbols.ts";

/** A call that takes this long by itself may have slept, if the trace would not show that. */
export const SUSPECT_SELF_NS = 1_000_000;

/** What is known of a call as soon as it is entered. A subtree leaves its arguments in the batch. */
export type CallHead = Pick<Call, "fn" | "task" | "comm" | "cpu" | "inIrq"> & Partial<Pick<Call, "args">>;

/**
 * A call, or several side by side, and all beneath them, as rows of a batch and without objects. Nearly all calls travel
 * so. Each of them has a name and a duration, ran on the one CPU without sleep or interrupt, and has no return address
 * but its parent. A sink walks it so, and may keep nothing of it:
 *
 *     for (let row = first; row <= last; row = batch.next[row])
 */
export interface Subtree extends CallHead {
  /** That of the first call. */
  readonly fn: Fn;
  /** The function exactly one level up. */
  readonly parent: Fn | null;
  readonly batch: RecordBatch;
  readonly symbols: Symbols;
  /** The entry of the first outermost call, and the return of the last. For a lone leaf they are one row. */
  readonly first: number;
  readonly last: number;
  readonly outermostCalls: number;
  /** Of those together. */
  readonly durationNs: number;
  readonly calls: number;
  /** The flags of all its rows together. */
  readonly flags: number;
  /** Other tasks have rows among its own, so it comes ahead of those. */
  readonly isInterleaved: boolean;
}

export const fnOfRow = ({ symbols, batch }: Subtree, row: number): Fn =>
  symbols.fnWithId(batch.fn[row] as number) as Fn;
