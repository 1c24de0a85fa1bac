// The main file of analysis/diff/, which finds what changed between two sides, each of one or several traces.

import type { Edge, Samples, Side, Usage } from "./side.ts";

/** A smaller ratio of two times is within what two recordings of the same kernel differ by. */
const SLOWER_RATIO = 1.25;
const MORE_OFTEN_RATIO = 2;
/** A change is listed from this share of the longer side's time on. */
const LEAST_SHARE = 0.005;
/** Fewer calls than this can be chance, unless at least every fourth outermost call has one. */
const LEAST_CALLS = 8;
const USUAL_RATE = 0.25;
/** A rare function that only one side has is listed if it takes this much of the time. */
const RARE_SHARE = 0.05;
/** With this many calls, the slowest tenth is more than a few outliers. */
const TAIL_CALLS = 100;

export const CHANGES = ["slower", "faster", "appeared", "vanished", "more often", "less often", "wrapper"] as const;

export type Change = (typeof CHANGES)[number];

export interface DiffRow {
  change: Change;
  name: string;
  /** The caller under which it changed most. */
  caller: string | null;
  countA: number;
  countB: number;
  /** Mean self time for what both have, and total time for what only one has. Null where it is not there or not known. */
  timeANs: number | null;
  timeBNs: number | null;
  /** What the change adds up to in as many outermost calls as B has. The rows are sorted by its size. */
  deltaNs: number | null;
  /** Median self time under that caller. */
  p50ANs: number | null;
  p50BNs: number | null;
}

interface EdgeChange {
  readonly caller: Usage | null;
  readonly a: Edge | undefined;
  readonly b: Edge | undefined;
  readonly ns: number;
}

const medianSelfNs = (edge: Edge | undefined): number | null =>
  edge?.selfTimes.all.count ? edge.selfTimes.all.median : null;
const meanOf = ({ selfTimes }: Usage): number | null => selfTimes.summary().meanNs;
const isUsual = (count: number, side: Side): boolean =>
  count >= Math.min(LEAST_CALLS, USUAL_RATE * side.outermostCalls);

/** By how much a typical call of `slow` is slower, or 0 where the two distributions overlap. */
function excessNs(slow: Samples, fast: Samples): number {
  const [slowLow, slowMedian, slowTail] = slow.all.percentiles(25, 50, 90);
  const [fastMedian, fastHigh, fastTail] = fast.all.percentiles(50, 75, 99);
  const isInEveryTrace = Math.min(...slow.traceMedians()) > Math.max(...fast.traceMedians());
  if (slowMedian > SLOWER_RATIO * fastMedian && slowLow > fastHigh && isInEveryTrace) return slowMedian - fastMedian;
  return Math.min(slow.all.count, fast.all.count) >= TAIL_CALLS && slowTail > 2 * fastTail
    ? (slowTail - fastTail) / 10
    : 0;
}

class Comparison {
  /** A longer recording has more of everything. This puts A's figures on B's scale. */
  private readonly scale: number;
  private readonly wholeNs: number;

  constructor(
    private readonly a: Side,
    private readonly b: Side,
  ) {
    this.scale = b.outermostCalls === 0 ? 1 : b.outermostCalls / Math.max(1, a.outermostCalls);
    this.wholeNs = Math.max(a.totalNs * this.scale, b.totalNs);
  }

  changedRow(a: Usage, b: Usage): DiffRow | null {
    const edgesA = new Map([...a.callers].map(([caller, edge]) => [caller?.key, { caller, edge }]));
    const edges = [...b.callers].map(([caller, edge]) => ({
      caller,
      a: edgesA.get(caller?.key)?.edge,
      b: edge as Edge | undefined,
    }));
    for (const { caller } of edges) edgesA.delete(caller?.key);
    const gone = [...edgesA.values()].map(({ caller, edge }) => ({ caller, a: edge, b: undefined }));
    // A wrapper that came or went changes a function's caller, but not its work.
    const [from, to] = [gone[0], edges.filter((edge) => edge.a === undefined)];
    if (from !== undefined && gone.length === 1 && to.length === 1 && to[0] !== undefined) to[0].a = gone.pop()?.a;
    const all = [...edges, ...gone];

    const inTime = all.map((edge) => ({ ...edge, ns: this.timeEffect(edge.a, edge.b) }));
    const expected = a.count * this.scale;
    const isOftener =
      Math.max(expected, b.count) >= MORE_OFTEN_RATIO * Math.min(expected, b.count) &&
      (isUsual(a.count, this.a) || isUsual(b.count, this.b));
    // Without durations, the number of calls is all that there is to weigh.
    const eachNs = b.selfTimes.count > 0 ? b.selfTimes.median : 1;
    const inCount = all.map((edge) => ({
      ...edge,
      ns: isOftener ? ((edge.b?.count ?? 0) - (edge.a?.count ?? 0) * this.scale) * eachNs : 0,
    }));
    const [timeNs, countNs] = [inTime, inCount].map((changes) => changes.reduce((sum, { ns }) => sum + ns, 0)) as [
      number,
      number,
    ];
    const isTime = Math.abs(timeNs) >= Math.abs(countNs);
    const ns = isTime ? timeNs : countNs;
    if (ns === 0 || Math.abs(ns) < LEAST_SHARE * this.wholeNs) return null;
    const most = (isTime ? inTime : inCount).reduce((best: EdgeChange, edge) =>
      edge.ns * ns > best.ns * ns ? edge : best,
    );
    return {
      change: isTime ? (ns > 0 ? "slower" : "faster") : ns > 0 ? "more often" : "less often",
      name: b.shownName,
      caller: most.caller?.shownName ?? null,
      countA: a.count,
      countB: b.count,
      timeANs: meanOf(a),
      timeBNs: meanOf(b),
      deltaNs: b.selfTimes.count > 0 ? Math.round(ns) || 0 : null,
      p50ANs: medianSelfNs(most.a),
      p50BNs: medianSelfNs(most.b),
    };
  }

  uniqueRows(isB: boolean): DiffRow[] {
    const [side, other] = isB ? [this.b, this.a] : [this.a, this.b];
    return uniqueFunctions(side, other).flatMap(({ usage: { shownName }, caller, edge, isWrapper }) => {
      const { count, totalNs, selfTimes } = edge;
      const ns =
        totalNs.value === null ? null : (isWrapper ? selfTimes.all.totalNs : totalNs.value) * (isB ? 1 : -this.scale);
      if (!isUsual(count, side) && Math.abs(ns ?? 0) <= RARE_SHARE * this.wholeNs) return [];

      return {
        change: isWrapper ? "wrapper" : isB ? "appeared" : "vanished",
        name: shownName,
        caller: caller?.shownName ?? null,
        countA: isB ? 0 : count,
        countB: isB ? count : 0,
        timeANs: isB ? null : totalNs.value,
        timeBNs: isB ? totalNs.value : null,
        deltaNs: ns === null ? null : Math.round(ns) || 0,
        p50ANs: isB ? null : medianSelfNs(edge),
        p50BNs: isB ? medianSelfNs(edge) : null,
      };
    });
  }

  private timeEffect(a: Edge | undefined, b: Edge | undefined): number {
    if (!a?.selfTimes.all.count || !b?.selfTimes.all.count || !isUsual(a.count, this.a) || !isUsual(b.count, this.b))
      return 0;
    return (
      (excessNs(b.selfTimes, a.selfTimes) - excessNs(a.selfTimes, b.selfTimes)) *
      Math.min(a.count * this.scale, b.count)
    );
  }
}

/** What differs, the largest effect first. Self times are compared, so a slow leaf does not list all its callers. */
export function compare(a: Side, b: Side): DiffRow[] {
  const comparison = new Comparison(a, b);
  const changed = [...a.usages.values()].flatMap((usage) => {
    const onOtherSide = b.usages.get(usage.key);
    return (onOtherSide?.count && usage.count > 0 && comparison.changedRow(usage, onOtherSide)) || [];
  });
  return [...changed, ...comparison.uniqueRows(true), ...comparison.uniqueRows(false)].sort(
    (x, y) => Math.abs(y.deltaNs ?? 0) - Math.abs(x.deltaNs ?? 0) || x.name.localeCompare(y.name),
  );
}

const totalOf = ({ totalNs }: Usage): number => totalNs.value ?? 0;

/** The functions that only `side` has: the top of each new subtree with its caller, and apart from them, mere wrappers. */
function uniqueFunctions(
  side: Side,
  other: Side,
): { usage: Usage; caller: Usage | null; edge: Edge; isWrapper: boolean }[] {
  const isShared = (usage: Usage | null): boolean => usage === null || other.usages.has(usage.key);
  const callees = new Map<Usage | null, Usage[]>();
  for (const usage of side.usages.values()) {
    for (const caller of usage.callers.keys()) {
      const list = callees.get(caller) ?? [];
      list.push(usage);
      callees.set(caller, list);
    }
  }
  // A wrapper stands between a caller and a callee that the other side joins directly, or through a wrapper of its own.
  const sharedCallers = (usage: Usage, shared: Side, seen = new Set<Usage>()): (string | null)[] =>
    [...usage.callers.keys()].flatMap((caller) => {
      if (caller === null || shared.usages.has(caller.key)) return [caller?.key ?? null];
      return seen.has(caller) ? [] : sharedCallers(caller, shared, seen.add(caller));
    });
  const wraps = (usage: Usage, above: readonly (string | null)[], seen = new Set([usage])): boolean =>
    (callees.get(usage) ?? []).some((callee) => {
      const onOtherSide = other.usages.get(callee.key);
      if (onOtherSide === undefined) return !seen.has(callee) && wraps(callee, above, seen.add(callee));
      return (
        totalOf(callee) * 2 >= totalOf(usage) &&
        sharedCallers(onOtherSide, side).some((caller) => above.includes(caller))
      );
    });

  const unique = [...side.usages.values()].filter((usage) => !isShared(usage) && usage.count > 0);
  const wrappers = new Set(
    unique.filter(
      (usage) => usage.selfTimes.totalNs * 2 <= totalOf(usage) && wraps(usage, sharedCallers(usage, other)),
    ),
  );
  return unique.flatMap((usage) =>
    [...usage.callers].flatMap(([caller, edge]) => {
      const isWrapper = wrappers.has(usage);
      return isWrapper || isShared(caller) || wrappers.has(caller as Usage) ? { usage, caller, edge, isWrapper } : [];
    }),
  );
}
