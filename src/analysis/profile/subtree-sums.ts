import { grown } from "../../base/grown.ts";
import type { Subtree } from "../../model/subtree.ts";
import type { Tally } from "./tally.ts";

// Each function has FIELDS numbers in the table, at these offsets. The first two count its open calls: those that are
// objects, in all tasks, and those in the current subtree.
const OPEN = 0;
const OPEN_ROWS = 1;
/** How many more durations fit. It is 0 before the function's first too, so that one check finds both. */
const ROOM = 2;
const CHILD_NS = 3;
const NET_SELF_NS = 4;
/** The calls that are in another call of the function, and their time. */
const INNER = 5;
const INNER_NS = 6;
/** IRQ_NS and NET_NS are of the calls that are in no other call of the function. */
const IRQ_NS = 7;
const NET_NS = 8;
/** The start of the list of durations, which is filled from its end. */
const DURATIONS = 9;
const FIELDS = 112;

/** The calls of subtrees, added up in one table. Going to a function's tally for each would miss the processor's cache. */
export class SubtreeSums {
  private sums = new Int32Array(0);

  makeRoomFor(functions: number): void {
    if (this.sums.length < FIELDS * functions) this.sums = grown(this.sums, FIELDS * functions);
  }

  /** Notes how many calls of a function are open as objects. The function must have had `begin`. */
  setOpenCalls(fnId: number, calls: number): void {
    this.sums[FIELDS * fnId + OPEN] = calls;
  }

  isFull(fnId: number): boolean {
    return this.sums[FIELDS * fnId + ROOM] === 0;
  }

  /** Whether the function is open as an object, in some task, and not in the current subtree. */
  mayBeInObject(fnId: number): boolean {
    return this.sums[FIELDS * fnId + OPEN] !== 0 && this.sums[FIELDS * fnId + OPEN_ROWS] === 0;
  }

  /**
   * Adds the calls from the row `from` on, and gives the row of the first that `isFull` or `mayBeInObject`. It does not stop
   * at the row `known`, of which `isInObject` tells. The loop calls nothing, and so runs without most checks.
   */
  addRows({ batch, last, inIrq }: Subtree, from: number, known: number, isInObject: boolean): number {
    const { next, matchingRow, childNs, netNs, netSelfNs, fn, durationNs } = batch;
    const { sums } = this;
    let row = from | 0;
    for (; row <= last; row = next[row] as number) {
      const end = matchingRow[row] as number;
      const at = FIELDS * (fn[Math.min(row, end)] as number);
      const openRows = sums[at + OPEN_ROWS] as number;
      const ns = (durationNs[end] as number) | 0;
      if (end < row) {
        sums[at + OPEN_ROWS] = openRows - 1;
        continue;
      }
      const room = sums[at + ROOM] as number;
      if ((room === 0 || (sums[at + OPEN] !== 0 && openRows === 0)) && row !== known) break;
      sums[at + ROOM] = room - 1;
      sums[at + DURATIONS + room - 1] = ns;
      const isInner = openRows !== 0 || (row === known && isInObject);
      if (isInner) {
        (sums[at + INNER] as number)++;
        (sums[at + INNER_NS] as number) += ns;
      } else {
        (sums[at + NET_NS] as number) += netNs[row] as number;
        if (inIrq) (sums[at + IRQ_NS] as number) += ns;
      }
      (sums[at + NET_SELF_NS] as number) += netSelfNs[row] as number;
      if (end === row) continue;
      sums[at + OPEN_ROWS] = openRows + 1;
      (sums[at + CHILD_NS] as number) += childNs[row] as number;
    }
    return row;
  }

  /** Gives a function its place in the table, once it has a tally. */
  begin(fnId: number): void {
    this.makeRoomFor(fnId + 1);
    this.sums[FIELDS * fnId + ROOM] = FIELDS - DURATIONS;
  }

  /** Moves what a function has in the table to its tally. `hasNet` holds for all of those calls, or for none. */
  moveTo(tally: Tally, fnId: number, hasNet: boolean): void {
    const { sums } = this;
    const at = FIELDS * fnId;
    const first = at + DURATIONS + (sums[at + ROOM] as number);
    const calls = at + FIELDS - first;
    if (calls === 0) return;
    const ns = tally.durations.addAll(sums, first, at + FIELDS);
    tally.selfNs.add(ns - (sums[at + CHILD_NS] as number));
    tally.selfOnCpuNs.add(ns - (sums[at + CHILD_NS] as number));
    tally.netSelfNs.add(hasNet ? (sums[at + NET_SELF_NS] as number) : null);
    if (sums[at + INNER] !== calls)
      tally.totals.addRunningCalls(
        ns - (sums[at + INNER_NS] as number),
        sums[at + IRQ_NS] as number,
        hasNet ? (sums[at + NET_NS] as number) : null,
      );
    for (let field = CHILD_NS; field < DURATIONS; field++) sums[at + field] = 0;
    sums[at + ROOM] = FIELDS - DURATIONS;
  }
}
