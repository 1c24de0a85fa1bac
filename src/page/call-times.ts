import { HAS_TIMES } from "../analysis/store/row-columns.ts";
import type { PackedTrace } from "./packed-trace.ts";
import { BEGINS } from "./unpack-calls.ts";

/** The room of a call that has neither a time nor a duration. */
const UNTIMED_NS = 1000;

/** Where each call stands on the timeline. */
export class CallTimes {
  readonly from: Float64Array;
  readonly to: Float64Array;
  /** The trace has no timestamps, so each call begins where the one before it ends. */
  readonly isEndToEnd: boolean;
  readonly hasDurations: boolean;

  constructor(private readonly packed: PackedTrace) {
    const { table, lines } = packed;
    this.from = new Float64Array(table.rows);
    this.to = new Float64Array(table.rows);
    this.isEndToEnd = table.rows > 0 && !table.flags.some((flags) => flags & HAS_TIMES);
    this.hasDurations = table.durationNs.some((ns) => ns >= 0);
    let nowNs = 0;
    const byTask = packed.tasks.map(() => Number.NEGATIVE_INFINITY);
    for (const line of lines) {
      const row = line >> 2;
      if ((line & 3) !== BEGINS || table.parent[row] !== -1) continue;
      const task = table.task[row] as number;
      nowNs = byTask[task] = this.place(row, this.isEndToEnd ? nowNs : (byTask[task] as number));
    }
  }

  /**
   * Places a subtree, and gives its end. Timestamps in text are cut to microseconds, so several calls can have one. No
   * call is put before `earliestNs`, so that those of one level never overlap.
   */
  private place(root: number, earliestNs: number): number {
    const { from, to, isEndToEnd } = this;
    const { table } = this.packed;
    const { flags, startNs, durationNs, parent, size } = table;
    let nowNs = earliestNs;
    let open = -1;
    const close = (): void => {
      const ns = durationNs[open] as number;
      const ownNs = ns >= 0 ? (from[open] as number) + ns : this.unknownEnd(open);
      nowNs = to[open] = Math.max(nowNs, ownNs);
      open = open === root ? -1 : (parent[open] as number);
    };
    for (let row = root; row < root + (size[root] as number); row++) {
      while (open !== -1 && open !== parent[row]) close();
      const stamped = (flags[row] as number) & HAS_TIMES || isEndToEnd ? row : this.firstStamped(row);
      if (!isEndToEnd && stamped >= 0) nowNs = Math.max(nowNs, startNs[stamped] as number);
      if (!Number.isFinite(nowNs)) nowNs = this.packed.trace.clock.firstNs ?? 0;
      from[row] = nowNs;
      open = row;
    }
    while (open !== -1) close();
    return nowNs;
  }

  /** A caller that has no record of its own begins with the first call in it that has. */
  private firstStamped(row: number): number {
    const { table } = this.packed;
    for (let inner = row; inner < table.endOf(row); inner++)
      if ((table.flags[inner] as number) & HAS_TIMES) return inner;
    return -1;
  }

  private unknownEnd(row: number): number {
    const [{ packed }, fromNs] = [this, this.from[row] as number];
    if (packed.table.isNote(row)) return fromNs;
    if (this.isEndToEnd) return fromNs + (this.hasDurations ? 0 : UNTIMED_NS);
    const { calls, row: own } = packed.storedAt(row);
    return (
      fromNs +
      (calls.isOpen(own) ? calls.lastedNs(own, packed.evidence().of(calls.task).lastSeenNs(calls.task.pid, fromNs)) : 0)
    );
  }
}
