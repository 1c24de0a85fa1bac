import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { CallStage } from "../../model/call-sink.ts";
import { expandOutermost } from "../../model/expand.ts";
import type { Note } from "../../model/note.ts";
import { ENTRY } from "../../model/record-batch.ts";
import type { Subtree } from "../../model/subtree.ts";

const POWERS_OF_TEN = Float64Array.from({ length: 16 }, (_, power) => 10 ** power);

/** A duration's class is its first two digits and its power of ten, so that a threshold is a round time. */
function classOf(ns: number): number {
  let powers = 0;
  while (ns >= 100 * (POWERS_OF_TEN[powers] as number)) powers++;
  return 90 * powers + Math.floor(ns / (POWERS_OF_TEN[powers] as number));
}

const leastOfClass = (index: number): number => {
  const powers = Math.max(0, Math.floor((index - 10) / 90));
  return (index - 90 * powers) * 10 ** powers;
};

/**
 * Counts the calls by their duration, to find the time below which they must be left out. Once it has seen `mostCalls`
 * longer ones, a call has no chance of a place in the page, and is not passed on.
 */
export class CallLengths extends CallStage {
  /** The calls that were passed on and that have a duration, and all other rows. */
  timed = 0;
  untimed = 0;
  /** Shorter calls are not passed on. */
  leastNs = 0;
  private readonly counts = new Float64Array(classOf(Number.MAX_SAFE_INTEGER) + 1);

  constructor(
    private readonly mostCalls: number,
    next: CallSink,
  ) {
    super(next);
  }

  /** The time that at most this many calls reach. */
  thresholdFor(calls: number): number {
    let longer = 0;
    const index = this.counts.findLastIndex((count) => {
      longer += count;
      return longer > calls;
    });
    return Math.max(this.leastNs, leastOfClass(index + 1));
  }

  /** How many rows there are without the calls below a time that `thresholdFor` has given. */
  countFrom(leastNs: number): number {
    return this.counts.subarray(classOf(leastNs)).reduce((sum, count) => sum + count, this.untimed);
  }

  override leave(call: Call, level: number): void {
    this.count(call.durationNs);
    this.next.leave(call, level);
  }

  override leaf(call: Call, level: number): void {
    if ((call.durationNs ?? this.leastNs) < this.leastNs) return;
    this.count(call.durationNs);
    this.next.leaf(call, level);
  }

  override subtree(tree: Subtree, level: number): void {
    if (this.leastNs > 0) {
      if (tree.durationNs >= this.leastNs) expandOutermost(tree, level, this);
      return;
    }
    const { kind, next, durationNs } = tree.batch;
    for (let row = tree.first; row <= tree.last; row = next[row] as number)
      if (kind[row] !== ENTRY) this.count(durationNs[row] as number);
    this.next.subtree(tree, level);
  }

  override acceptsEarly(tree: Subtree, level: number): boolean {
    return this.leastNs === 0 ? this.next.acceptsEarly(tree, level) : tree.durationNs < this.leastNs;
  }

  override note(note: Note, level: number): void {
    this.untimed++;
    this.next.note(note, level);
  }

  private count(ns: number | null): void {
    if (ns === null) {
      this.untimed++;
      return;
    }
    (this.counts[classOf(ns)] as number)++;
    if (++this.timed % 65_536 === 0) this.leastNs = this.thresholdFor(this.mostCalls);
  }
}
