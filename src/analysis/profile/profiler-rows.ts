import { Distribution } from "../../base/distribution.ts";
import { TraceError } from "../../base/errors.ts";
import type { Trace } from "../../model/trace.ts";
import type { DiffRow } from "../diff/compare.ts";
import { profilerFilter } from "../filter/apply-filters.ts";
import type { Filters } from "../filter/filters.ts";
import type { ReportRow } from "./report.ts";

/** A smaller ratio of two means is within what two recordings of the same work differ by. */
const SLOWER_RATIO = 1.25;

/** The rows of the function profiler's tables. Only filters on names can apply to them. */
export function profilerRows({ profile, diagnostics }: Trace, filters: Filters): ReportRow[] {
  if (diagnostics.formats.size > 1)
    throw new TraceError("a table of the function profiler cannot be added to a trace; give fgraph one or the other");
  const isKept = profilerFilter(filters);
  const unknown = {
    selfNs: null,
    selfOnCpuNs: null,
    runningNs: null,
    offCpuNs: null,
    irqNs: null,
    overheadNs: null,
    netNs: null,
    netSelfNs: null,
  };
  return [...profile].flatMap(([fn, { hits, ns }]) => {
    if (!isKept(fn)) return [];
    const times =
      ns === null
        ? { unmeasured: hits }
        : { count: hits, totalNs: ns, meanNs: Math.round(ns / (hits || 1)), unmeasured: 0 };
    return {
      name: fn.name,
      module: fn.module,
      ...new Distribution().summary(),
      ...unknown,
      unsureSelfNs: 0,
      partial: [],
      ...times,
    };
  });
}

/** Compares the profiler's tables, one for each run. They have only means, which include all beneath a function. */
export function compareProfiles(base: readonly ReportRow[][], changed: readonly ReportRow[][]): DiffRow[] {
  /** The figures of a side's average run. */
  const sumsOf = (runs: readonly ReportRow[][]) => {
    const sums = new Map<string, { count: number; ns: number }>();
    for (const { name, count, unmeasured, totalNs } of runs.flat())
      sums.set(name, {
        count: (count + unmeasured) / runs.length + (sums.get(name)?.count ?? 0),
        ns: (totalNs ?? Number.NaN) / runs.length + (sums.get(name)?.ns ?? 0),
      });
    return sums;
  };
  const [sumsA, sumsB] = [sumsOf(base), sumsOf(changed)];
  const known = (ns: number): number | null => (Number.isNaN(ns) ? null : Math.round(ns) || 0);
  const rows = [...new Set([...sumsA.keys(), ...sumsB.keys()])].flatMap((name): DiffRow[] => {
    const [a, b] = [sumsA.get(name), sumsB.get(name)];
    const row = {
      name,
      caller: null,
      countA: Math.ceil(a?.count ?? 0),
      countB: Math.ceil(b?.count ?? 0),
      p50ANs: null,
      p50BNs: null,
    };
    if (a === undefined || b === undefined)
      return [
        {
          ...row,
          change: a ? "vanished" : "appeared",
          timeANs: a ? known(a.ns) : null,
          timeBNs: b ? known(b.ns) : null,
          deltaNs: known((b?.ns ?? 0) - (a?.ns ?? 0)),
        },
      ];
    const [meanA, meanB] = [a.ns / a.count, b.ns / b.count];
    const times = { timeANs: known(meanA), timeBNs: known(meanB) };
    if (Math.max(meanA, meanB) > SLOWER_RATIO * Math.min(meanA, meanB))
      return [
        { ...row, ...times, change: meanB > meanA ? "slower" : "faster", deltaNs: known((meanB - meanA) * b.count) },
      ];
    const isOftener = Math.max(a.count, b.count) >= 2 * Math.min(a.count, b.count);
    return isOftener
      ? [{ ...row, ...times, change: b.count > a.count ? "more often" : "less often", deltaNs: known(b.ns - a.ns) }]
      : [];
  });
  return rows.sort((x, y) => Math.abs(y.deltaNs ?? 0) - Math.abs(x.deltaNs ?? 0));
}
