import { Distribution } from "../../base/distribution.ts";
import { firstIndexWhere } from "../../base/search.ts";
import { isInterruptPlumbing } from "../../kernel/roles.ts";
import type { Note } from "../../model/note.ts";
import type { Fn } from "../../model/symbols.ts";
import { StoredCall } from "../store/stored-call.ts";
import type { TaskRows } from "../store/task-rows.ts";
import { PathNode } from "../tree/path-node.ts";
import type { Span } from "./reason.ts";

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
  /** The same two without the tracer's cost. */
  readonly netNs = new Figure();
  readonly netSelfNs = new Figure();
  readonly offCpuNs = new Figure();
  readonly calls = new Figure();
  /** The parts of the chosen call's self time here in which it slept, spun, or may have done either without a sign. */
  sleptNs = 0;
  spunNs = 0;
  unsureNs = 0;
  /** A switch was recorded in that last part, but not how long the task was away. */
  hasLeftCpu = false;
  /** How many of the other calls have this path. */
  seenIn = 0;

  get weightNs(): number {
    return this.netNs.own;
  }

  protected create(fn: Fn | null): PathTimes {
    return new PathTimes(fn);
  }
}

/** The part of a call's self time that it was off the CPU. In the scheduler that is all of it, even if records are missing. */
export function sleptIn(calls: TaskRows, row: number): number | null {
  const sleptNs = calls.partAt("sleptNs", row);
  const role = sleptNs === null ? calls.fnAt(row)?.role : null;
  if (role !== "scheduler" && role !== "sleeper") return sleptNs;
  return Math.max(0, calls.leastNs(row) - (calls.partAt("childNs", row) ?? 0));
}

const isSwitch = ({ content }: Note): boolean => content.kind === "event" && content.event.name === "sched_switch";

/** Sets the paths of one call against the same paths in others. */
export class PathComparison {
  readonly root: PathTimes;
  readonly interruptNs = new Figure();
  readonly interruptOverhead = new Figure();
  /** In the chosen call, by handler. */
  readonly handlers = new Map<Fn | null, { ns: number; count: number }>();
  interruptedOthers = 0;
  readonly others: number;
  private touched: PathTimes[] = [];

  /** The tracer's cost in the call that `add` has just left. */
  private overheadNs = 0;

  /**
   * A call that never returned has lasted until `endNs`, and was asleep then if it `endsAsleep`. `spins` are the spans,
   * in order, in which the chosen call only spun.
   */
  constructor(
    chosen: StoredCall,
    others: readonly StoredCall[],
    private readonly endNs: number,
    private readonly endsAsleep: boolean,
    private readonly spins: readonly Span[],
  ) {
    this.root = new PathTimes(chosen.fn);
    this.others = others.length;
    this.interruptNs.own = this.add(chosen.calls, chosen.row, this.root, "own");
    for (const { calls, row } of others) {
      this.interruptNs.pending = this.add(calls, row, this.root, "pending");
      for (const path of this.touched) {
        path.offCpuNs.commit();
        path.seenIn++;
        path.totalNs.commit();
        path.selfNs.commit();
        path.netNs.commit();
        path.netSelfNs.commit();
        path.calls.commit();
      }
      this.touched = [];
      if (this.interruptNs.pending > 0) this.interruptedOthers++;
      this.interruptNs.commit();
      this.interruptOverhead.commit();
    }
  }

  /** Gives the time of the interrupts inside the call. `path` is undefined where the chosen call lacks it. */
  private add(calls: TaskRows, row: number, path: PathTimes | undefined, side: "own" | "pending"): number {
    const isInIrq = calls.isInIrq(row);
    let [childNs, irqNs, overheadNs, hasOpenChild] = [calls.partAt("childNs", row) ?? 0, 0, 0, false];
    for (let child = row + 1, end = calls.endOf(row); child < end; child = calls.endOf(child)) {
      if (calls.isNote(child)) {
        if (side === "own" && path !== undefined) path.hasLeftCpu ||= isSwitch(calls.noteAt(child));
        continue;
      }
      const fn = calls.fnAt(child);
      if (side === "own" && calls.isOpen(child)) {
        childNs += calls.lastedNs(child, this.endNs) - calls.leastNs(child);
        hasOpenChild = true;
      }
      if (!isInIrq && calls.isInIrq(child)) {
        irqNs += calls.leastNs(child);
        this.interruptOverhead[side] += new StoredCall(calls, child).overheadNs ?? 0;
        if (side === "own" && !this.isSpin(calls, child)) this.addHandlers(new StoredCall(calls, child));
      } else {
        irqNs += this.add(calls, child, side === "own" ? path?.child(fn) : path?.find(fn), side);
        overheadNs += this.overheadNs;
      }
    }
    // An interrupt that a filter has hidden is still not the work of the call that it hit.
    if (!isInIrq) irqNs = Math.max(irqNs, calls.partAt("irqNs", row) ?? 0);
    const ns = side === "own" ? calls.lastedNs(row, this.endNs) : calls.leastNs(row);
    const selfNs = Math.max(0, ns - childNs);
    const isLastSleep = side === "own" && this.endsAsleep && calls.isOpen(row) && !hasOpenChild;
    const knownSleptNs = isLastSleep ? selfNs : sleptIn(calls, row);
    const sleptNs = knownSleptNs ?? 0;
    const netSelfNs = calls.timeAt("netSelfNs", row);
    const ownNs = netSelfNs === null ? 0 : selfNs - sleptNs - netSelfNs;
    this.overheadNs = overheadNs + Math.round(ownNs);
    if (path === undefined) return irqNs;
    if (side === "pending" && path.calls.pending === 0) this.touched.push(path);
    path.calls[side]++;
    path.totalNs[side] += Math.max(0, ns - irqNs);
    path.netNs[side] += Math.max(0, ns - irqNs - this.overheadNs);
    path.selfNs[side] += selfNs;
    path.netSelfNs[side] += selfNs - Math.round(ownNs);
    path.offCpuNs[side] += calls.partAt("offCpuNs", row) ?? 0;
    if (side === "pending") return irqNs;
    path.sleptNs += sleptNs;
    if (this.isSpin(calls, row)) path.spunNs += selfNs - sleptNs;
    else if (knownSleptNs === null) path.unsureNs += selfNs;
    return irqNs;
  }

  /** Whether the task spun for most of this call's time. */
  private isSpin(calls: TaskRows, row: number): boolean {
    const { spins } = this;
    const fromNs = spins.length === 0 ? null : calls.timeAt("startNs", row);
    if (fromNs === null) return false;
    const toNs = fromNs + calls.lastedNs(row, this.endNs);
    let spunNs = 0;
    let index = firstIndexWhere(spins.length, (at) => (spins[at] as Span).toNs > fromNs);
    for (let spin = spins[index]; spin !== undefined && spin.fromNs < toNs; spin = spins[++index])
      spunNs += Math.min(toNs, spin.toNs) - Math.max(fromNs, spin.fromNs);
    return 2 * spunNs > toNs - fromNs;
  }

  /** Gives an interrupt's time to the handlers that its entry code leads to. What that code takes itself stays with it. */
  private addHandlers(call: StoredCall): void {
    const inner = call.fn !== null && isInterruptPlumbing(call.fn.baseName) ? call.children() : interruptsIn(call);
    const ownNs = inner.reduce((ns, { weightNs }) => ns - weightNs, call.weightNs);
    const { ns = 0, count = 0 } = this.handlers.get(call.fn) ?? {};
    this.handlers.set(call.fn, { ns: ns + Math.max(0, ownNs), count: count + 1 });
    for (const child of inner) this.addHandlers(child);
  }
}

/** A softirq's handler can itself be interrupted. */
const interruptsIn = (call: StoredCall): StoredCall[] =>
  call.children().flatMap((child) => (child.fn?.role === "interrupt" ? child : interruptsIn(child)));
