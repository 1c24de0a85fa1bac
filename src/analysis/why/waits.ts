// The single waits behind an account, each with the heaviest branch of the account of that wait alone.

import type { Wait, Waker } from "../../model/wait.ts";
import type { CpuShare } from "../events/schedule.ts";
import type { Stretch } from "../events/stretches.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import { CriticalPath } from "./critical-path.ts";
import type { GraphSleep } from "./graph-parts.ts";
import { graphSleepFacts, isPreemption } from "./graph-parts.ts";
import { heaviestIn, type Part, part, sumOf } from "./part.ts";
import { byPath, type Path, sleeperIn } from "./paths.ts";
import type { Span } from "./reason.ts";

const MAX_WAKERS = 8;
/** The longest are listed, and all are counted. */
const LISTED_WAITS = 20;
/** Of a wait for a disk, for another task to be named as ahead. */
const LEAST_AHEAD_SHARE = 0.1;

/** One step from a wait towards its root cause. docs/why.md describes the fields. */
export interface Link extends Pick<Part, "kind" | "ns" | "pid" | "comm" | "path" | "what" | "queuedNs" | "inferred"> {
  readonly behind: readonly Pick<Part, "pid" | "comm" | "ns">[];
}

interface OffCpu {
  /** From the chosen call down. */
  readonly path: Path;
  readonly offCpuNs: number;
  /** Null where only the graph shows the wait. */
  readonly wait: Wait | null;
}

interface Causes {
  readonly wasPreempted: boolean;
  readonly ranInstead: readonly CpuShare[];
  /** The nearest first. */
  readonly wokenBy: readonly Waker[];
  readonly because: readonly Link[];
}

export interface ExplainedWait extends OffCpu, Causes {
  /** All of the call's waits in the same function. */
  readonly alike: { readonly count: number; readonly ns: number };
}

export interface Waits {
  readonly longest: readonly ExplainedWait[];
  readonly count: number;
  readonly ns: number;
}

/** The other tasks that a part stood behind: on a CPU, on a disk, or as earlier holders of its lock. */
function behindIn(own: Part, siblings: readonly Part[]): readonly Part[] {
  if (own.kind === "lock") return siblings.filter((one) => one !== own && one.kind === "lock" && one.pid !== null);
  if (own.kind === "disk") return own.parts.filter(({ pid, ns }) => pid !== null && ns >= LEAST_AHEAD_SHARE * own.ns);
  if (own.kind !== "cpu") return [];
  return own.pid === null && own.parts.length > 0 ? own.parts : [own];
}

/** The heaviest branch beneath a part. Each link has the place of the task that it names. */
function linksUnder(whole: Part): Link[] {
  const own = heaviestIn(whole);
  if (own === undefined) return [];
  const behind = behindIn(own, whole.parts).map(({ pid, comm, ns }) => ({ pid, comm, ns }));
  const inner = heaviestIn(own);
  // A wait for a CPU, and a task's running, are named by their main part.
  const isSplit = own.kind === "running" || (own.kind === "cpu" && own.pid === null);
  const named = isSplit && inner !== undefined && inner.pid !== 0 && 2 * inner.ns >= own.ns ? inner : own;
  const goesOn = Boolean(named.pid) && own.kind !== "running" && own.kind !== "disk";
  const rest = goesOn ? linksUnder(named) : [];
  const isAwake = rest[0]?.kind === "running";
  const path =
    own.kind === "running" ? named.path : ((isAwake ? rest[0] : goesOn ? heaviestIn(named) : null)?.path ?? []);
  const [{ kind, ns, queuedNs }, { pid, comm, what }] = [own, named];
  const task = pid === 0 ? { pid: null, comm: null } : { pid, comm };
  return [{ kind, ns, ...task, path, what, behind, queuedNs, inferred: own.inferred || named.inferred }, ...rest];
}

/** Follows the waker back for as long as it was itself woken inside the wait. */
function wakersOf({ waker: first, fromNs, pid }: Wait, evidence: WaitEvidence): Waker[] {
  const wakers: Waker[] = [];
  for (let waker = first; waker !== null && wakers.length < MAX_WAKERS; ) {
    wakers.push(waker);
    const sleep: Wait | null =
      waker.interrupt === false && waker.pid ? evidence.lifeOf(waker.pid).lastSleep(fromNs, waker.timeNs) : null;
    waker = sleep?.waker && sleep.waker.pid !== pid ? sleep.waker : null;
  }
  return wakers;
}

function listed<One extends OffCpu>(all: Iterable<One>, causesOf: (one: One) => Causes): Waits {
  const sums = new Map<string, { count: number; ns: number }>();
  /** The longest so far, in order. */
  const kept: One[] = [];
  for (const one of all) {
    const { path, offCpuNs } = one;
    const sum = sums.get(sleeperIn(path)) ?? { count: 0, ns: 0 };
    if (sum.count++ === 0) sums.set(sleeperIn(path), sum);
    sum.ns += offCpuNs;
    const place = kept.findLastIndex((longer) => longer.offCpuNs >= offCpuNs) + 1;
    if (place === LISTED_WAITS) continue;
    kept.splice(place, 0, one);
    kept.splice(LISTED_WAITS);
  }
  const longest = kept.map((one) => ({
    ...one,
    ...causesOf(one),
    alike: sums.get(sleeperIn(one.path)) ?? { count: 0, ns: 0 },
  }));
  const alike = [...sums.values()];
  return { longest, count: alike.reduce((sum, { count }) => sum + count, 0), ns: sumOf(alike) };
}

export const NO_WAITS: Waits = { longest: [], count: 0, ns: 0 };

export const graphWaits = (sleeps: readonly GraphSleep[]): Waits =>
  listed(
    sleeps.map(({ path, ns }) => ({ path, offCpuNs: ns, wait: null })),
    ({ path, offCpuNs }) => ({
      wasPreempted: isPreemption(path),
      ranInstead: [],
      wokenBy: [],
      because: linksUnder(part(offCpuNs, { kind: "task", parts: [part(offCpuNs, graphSleepFacts(path))] })),
    }),
  );

/** Each wait of some stretches, with as much of it as they have in a span. Its stretches follow each other. */
function* waitsIn(stretches: Iterable<Stretch>, span: Span, pathOf: (path: Path) => Path) {
  let latest: { path: Path; offCpuNs: number; wait: Wait; its: Span } | null = null;
  for (const { wait, timeNs, toNs } of stretches) {
    if (wait === null) continue;
    if (latest !== null && latest.wait !== wait) yield latest;
    const fromNs: number = latest?.wait === wait ? latest.its.fromNs : Math.max(span.fromNs, timeNs);
    const its = { fromNs, toNs: Math.min(span.toNs, toNs) };
    latest = { path: pathOf(wait.path), offCpuNs: its.toNs - fromNs, wait, its };
  }
  if (latest !== null) yield latest;
}

/** The waits of a task in a span. Their paths begin at `top`, where that is given. */
export function scheduledWaits(pid: number, span: Span, top: string | null, evidence: WaitEvidence): Waits {
  const fromTop = byPath(
    (path): Path => (top === null ? path : path.includes(top) ? path.slice(path.indexOf(top)) : [top]),
  );
  const all = waitsIn(evidence.lifeOf(pid).stretchesIn(span.fromNs, span.toNs), span, fromTop);
  return listed(all, ({ wait, its: { fromNs, toNs } }) => ({
    wasPreempted: wait.wasPreempted,
    ranInstead: evidence.schedule.ranInstead(wait),
    wokenBy: wakersOf(wait, evidence),
    because: linksUnder(
      part(toNs - fromNs, { kind: "task", parts: new CriticalPath(evidence).partsOf(pid, fromNs, toNs) }),
    ),
  }));
}
