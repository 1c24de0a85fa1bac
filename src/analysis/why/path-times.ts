import { Distribution } from "../../base/distribution.ts";
import type { Fn } from "../../model/symbols.ts";
import { StoredCall } from "../store/stored-call.ts";
import type { TaskCalls } from "../store/task-calls.ts";
import { PathNode } from "../tree/path-node.ts";

/** One figure of one path, in the chosen call and in the others. */
export class Figure {
  own = 0;
  /** While another call is being added. */
  pending = 0;
  private readonly others = new Distribution();

  commit(): void {
    this.others.add(this.pending);
    this.pending = 0;
  }

  /** The median of `count` other calls, where those that lack the path have 0. */
  typical(count: number): number {
    const rank = Math.ceil(count / 2) - (count - this.others.count);
    return rank < 1 ? 0 : this.others.valueOfRank(rank);
  }
}

/** A path of the chosen call. Its times leave out interrupts. */
export class PathTimes extends PathNode<PathTimes> {
  readonly totalNs = new Figure();
  readonly selfNs = new Figure();
  readonly calls = new Figure();
  sleptNs = 0;
  /** The chosen call's longest call on this path. */
  longest: StoredCall | null = null;
  /** How many of the other calls have this path. */
  seenIn = 0;

  get weightNs(): number {
    return this.totalNs.own;
  }

  protected create(fn: Fn | null): PathTimes {
    return new PathTimes(fn);
  }
}

/** Sets the paths of one call against the same paths in others. */
export class PathComparison {
  readonly root: PathTimes;
  readonly interruptNs = new Figure();
  /** In the chosen call, by handler. */
  readonly handlers = new Map<Fn | null, number>();
  interruptedOthers = 0;
  readonly others: number;
  private touched: PathTimes[] = [];

  constructor(chosen: StoredCall, others: readonly StoredCall[]) {
    this.root = new PathTimes(chosen.fn);
    this.others = others.length;
    this.add(chosen.calls, chosen.row, this.root, "own");
    for (const { calls, row } of others) {
      this.add(calls, row, this.root, "pending");
      for (const path of this.touched) {
        path.seenIn++;
        path.totalNs.commit();
        path.selfNs.commit();
        path.calls.commit();
      }
      this.touched = [];
      if (this.interruptNs.pending > 0) this.interruptedOthers++;
      this.interruptNs.commit();
    }
  }

  /** Gives the time of the interrupts inside the call. `path` is undefined where the chosen call lacks it. */
  private add(calls: TaskCalls, row: number, path: PathTimes | undefined, side: "own" | "pending"): number {
    const isInIrq = calls.isInIrq(row);
    let childNs = 0;
    let irqNs = 0;
    for (let child = row + 1, end = calls.endOf(row); child < end; child = calls.endOf(child)) {
      if (calls.isNote(child)) continue;
      const fn = calls.fnAt(child);
      const ns = calls.leastNs(child);
      childNs += ns;
      if (!isInIrq && calls.isInIrq(child)) {
        irqNs += ns;
        this.interruptNs[side] += ns;
        if (side === "own") this.handlers.set(fn, (this.handlers.get(fn) ?? 0) + ns);
      } else {
        irqNs += this.add(calls, child, side === "own" ? path?.child(fn) : path?.find(fn), side);
      }
    }
    if (path === undefined) return irqNs;
    const ns = calls.leastNs(row);
    if (side === "pending" && path.calls.pending === 0) this.touched.push(path);
    path.calls[side]++;
    path.totalNs[side] += Math.max(0, ns - irqNs);
    path.selfNs[side] += Math.max(0, ns - childNs);
    if (side === "pending") return irqNs;
    path.sleptNs += calls.partAt("sleptNs", row) ?? 0;
    if (path.longest === null || ns > path.longest.weightNs) path.longest = new StoredCall(calls, row);
    return irqNs;
  }
}
