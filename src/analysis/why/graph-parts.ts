// The parts of a call's account that its own graph gives: where it ran, its interrupts and, in a trace without the
// scheduler's events, where it slept.

import { isYield } from "../../kernel/places.ts";
import { isPreemptionPoint } from "../../kernel/roles.ts";
import { baseNameOf, fnName } from "../../model/symbols.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { MANY_CALLS, type Part, part, type SomeFacts, sumOf, TIMESTAMPS } from "./part.ts";
import type { PathComparison, PathTimes } from "./path-times.ts";
import { sleptIn } from "./path-times.ts";
import { type Path, placeOf, sleeperIn } from "./paths.ts";
import { factsByPlace } from "./sleep-reasons.ts";
import { Tally } from "./tally.ts";

/** How many branches are listed where no call has half of the time. */
const MAX_BRANCHES = 3;
/** Extra time under this share of the whole is noise, and the call is then explained by its own time. */
const LEAST_EXTRA_SHARE = 0.2;

/** One kind of time in a path and all beneath it. */
interface Share {
  readonly times: PathTimes;
  readonly ns: number;
  /** Without the tracer's cost. */
  readonly netNs: number;
  /** The same, less that of a typical call. */
  readonly extraNs: number;
  readonly inner: readonly Share[];
}

/** `selfOf` gives the part of a path's measured self time that counts. */
function shareOf(times: PathTimes, others: number, selfOf: (times: PathTimes) => number): Share {
  const inner = times.children().map((child) => shareOf(child, others, selfOf));
  const selfNs = Math.max(0, selfOf(times));
  const netSelfNs = Math.max(0, selfNs - (times.selfNs.own - times.netSelfNs.own));
  const netNs = inner.reduce((sum, share) => sum + share.netNs, netSelfNs);
  const typicalNs = Math.max(0, times.netNs.typical(others) - times.offCpuNs.typical(others));
  return { times, ns: selfNs + sumOf(inner), netNs, extraNs: netNs - typicalNs, inner };
}

/** A part of `ns`, split by the deepest call that has half of the net extra time, or else by the first branches. */
function placed(
  ns: number,
  facts: SomeFacts,
  { root, others }: PathComparison,
  selfOf: (times: PathTimes) => number,
): Part {
  const top = shareOf(root, others, selfOf);
  const figure = top.extraNs > LEAST_EXTRA_SHARE * top.netNs ? "extraNs" : top.netNs > 0 ? "netNs" : "ns";
  const ranked = ({ inner }: Share): Share[] =>
    inner.filter((share) => share.ns > 0).sort((a, b) => b[figure] - a[figure]);
  const trail = [top];
  for (let next = ranked(top)[0]; next !== undefined && 2 * next[figure] >= top[figure]; next = ranked(next)[0])
    trail.push(next);
  // The scheduler's events and the graph do not cut a sleep at the same instant, so the graph can have a little more.
  const scale = Math.min(1, ns / top.ns);
  const partAt = (shares: readonly Share[]): Part => {
    const { times, ns: itsNs } = shares.at(-1) as Share;
    return part(Math.floor(itsNs * scale), {
      ...facts,
      path: shares.map((share) => fnName(share.times.fn)),
      count: times.calls.own,
      typicalCount: others === 0 ? null : times.calls.typical(others),
    });
  };
  const path = [fnName(root.fn)];
  if (trail.length > 1) return part(ns, { ...facts, path, parts: [partAt(trail)] });
  const isOwn = 2 * top.inner.reduce((sum, share) => sum + share[figure], 0) <= top[figure];
  const branches = ranked(top)
    .slice(0, MAX_BRANCHES)
    .map((branch) => partAt([top, branch]));
  return part(ns, { ...facts, path, ...(!isOwn && { what: facts.what ?? MANY_CALLS, parts: branches }) });
}

function interruptsPart(ns: number, { handlers }: PathComparison): Part {
  const facts = { kind: "interrupts", state: "running" } as const;
  const scale = Math.min(1, ns / sumOf([...handlers.values()]));
  const parts = [...handlers].map(([fn, { ns: itsNs, count }]) =>
    part(Math.floor(itsNs * scale), { ...facts, what: fnName(fn), count }),
  );
  return part(ns, { ...facts, parts });
}

/** Splits the time in which the call's task is known to have had a CPU. */
export function runningParts(running: Part, comparison: PathComparison, hasSpun: boolean): Part[] {
  const { handlers, interruptNs } = comparison;
  const irqNs = Math.min(running.ns, hasSpun ? sumOf([...handlers.values()]) : interruptNs.own);
  const { kind, state, pid, comm, inferred } = running;
  const selfOf = ({ selfNs, sleptNs, spunNs }: PathTimes): number => selfNs.own - sleptNs - spunNs;
  return [
    placed(running.ns - irqNs, { kind, state, pid, comm, inferred }, comparison, selfOf),
    interruptsPart(irqNs, comparison),
  ];
}

export interface GraphSleep {
  /** From the chosen call down. */
  readonly path: Path;
  readonly ns: number;
}

/** Each time that the graph has the call off its CPU. */
export function sleepsInGraph(call: StoredCall, above: Path = []): GraphSleep[] {
  const { calls, row, fn } = call;
  if (calls.partAt("offCpuNs", row) === 0) return [];
  const [path, ns] = [[...above, fnName(fn)], sleptIn(calls, row) ?? 0];
  const inner = call.children().flatMap((child) => sleepsInGraph(child, path));
  // Older kernels trace both schedule and __schedule, and the two are one sleep.
  const [first] = inner;
  if (first !== undefined && fn?.role === "scheduler") return [{ ...first, ns: first.ns + ns }, ...inner.slice(1)];
  return ns > 0 ? [{ path, ns }, ...inner] : inner;
}

export const isPreemption = (path: Path): boolean =>
  path.some((name) => isPreemptionPoint(baseNameOf(name))) || isYield(baseNameOf(sleeperIn(path)));

export const graphSleepFacts = (path: Path): SomeFacts =>
  isPreemption(path)
    ? { kind: "cpu", state: "runnable", path: placeOf(path) }
    : { ...(factsByPlace(path) ?? { kind: "unknown", what: "sched_switch" }), state: "off", path: placeOf(path) };

/** All of a call's time, as far as its graph alone tells. */
export function graphParts(
  ns: number,
  sleeps: readonly GraphSleep[],
  comparison: PathComparison,
  task: Pick<Part, "pid" | "comm">,
): Part[] {
  const tally = new Tally({ kind: "task" });
  let leftNs = ns;
  const take = (wantedNs: number): number => {
    const takenNs = Math.min(leftNs, wantedNs);
    leftNs -= takenNs;
    return takenNs;
  };
  for (const sleep of sleeps) tally.add(graphSleepFacts(sleep.path), take(sleep.ns));
  const interrupts = interruptsPart(take(comparison.interruptNs.own), comparison);
  const unsureIn = ({ unsureNs }: PathTimes): number => unsureNs;
  const hasLeftCpu = (times: PathTimes): boolean => times.hasLeftCpu || times.children().some(hasLeftCpu);
  const what = hasLeftCpu(comparison.root) ? TIMESTAMPS : "sched_switch";
  const unsureNs = take(shareOf(comparison.root, 0, unsureIn).ns);
  const ranIn = ({ selfNs, sleptNs, unsureNs: itsUnsureNs }: PathTimes): number => selfNs.own - sleptNs - itsUnsureNs;
  return [
    ...tally.parts(),
    interrupts,
    placed(unsureNs, { kind: "unknown", state: "unknown", what }, comparison, unsureIn),
    placed(leftNs, { kind: "running", state: "running", ...task }, comparison, ranIn),
  ];
}
