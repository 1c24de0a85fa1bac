import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { Fn } from "../../model/symbols.ts";
import { PerTask } from "../../model/task.ts";

/** Less than this is within what two runs of the same kernel differ by. */
const SLOWER_RATIO = 1.25;
const MORE_OFTEN_RATIO = 2;
/** Of the longer trace's time. */
const LEAST_SHARE = 0.005;

/** The name without what compilers, allocation profiling and fashions in underscores add to it between kernels. */
function stableName({ name }: Fn): string {
  return name
    .replace(/^\.?_*(?=.)/, "")
    .replace(/\..*/, "")
    .replace(/_noprof$/, "");
}

class Usage {
  readonly shownName: string;
  count = 0;
  totalNs = 0;
  selfNs = 0;
  /** How often each function called it. The key is null for an outermost call. */
  readonly callers = new Map<Usage | null, number>();
  readonly key: string;

  constructor(key: string, shownName: string) {
    this.key = key;
    this.shownName = shownName;
  }
}

/** One side of a comparison. Interrupts fall where they will, so those inside other calls are left out, with their time. */
export class Profile extends CallConsumer {
  readonly usages = new Map<string, Usage>();
  outermostCalls = 0;
  totalNs = 0;
  private readonly byFunction = new Map<Fn | null, Usage>();
  /** Null for the calls of an interrupt. */
  private readonly stacks = new PerTask<(Usage | null)[]>(() => []);

  override enter(call: Call): void {
    const stack = this.stacks.get(call.task);
    const outer = stack.at(-1);
    stack.push(outer === null || (outer !== undefined && call.isInterrupt) ? null : this.usageOf(call.fn));
  }

  override leave(call: Call): void {
    const stack = this.stacks.get(call.task);
    const usage = stack.pop();
    if (!usage) return;
    const caller = stack.at(-1) ?? null;
    const ns = (call.durationNs ?? 0) - (call.inIrq ? 0 : (call.irqNs ?? 0));
    usage.selfNs += call.selfNs ?? 0;
    if (!stack.includes(usage)) usage.totalNs += ns;
    // foo calling __foo is one call of one function here.
    if (caller === usage) return;
    usage.count++;
    usage.callers.set(caller, (usage.callers.get(caller) ?? 0) + 1);
    if (caller !== null) return;
    this.outermostCalls++;
    this.totalNs += ns;
    this.stacks.delete(call.task);
  }

  private usageOf(fn: Fn | null): Usage {
    let usage = this.byFunction.get(fn);
    if (usage === undefined) {
      const key = fn === null ? "?" : stableName(fn);
      usage = this.usages.get(key) ?? new Usage(key, fn?.name.replace(/(?<=.)\..*/, "") ?? "?");
      this.usages.set(key, usage);
      this.byFunction.set(fn, usage);
    }
    return usage;
  }
}

export const CHANGES = ["slower", "faster", "appeared", "vanished", "more often", "less often", "wrapper"] as const;
export type Change = (typeof CHANGES)[number];

export interface DiffRow {
  change: Change;
  name: string;
  /** Its most frequent caller. */
  caller: string | null;
  countA: number;
  countB: number;
  /** Mean self time for what both have, and total time for what only one has. Null on the side that lacks it. */
  timeANs: number | null;
  timeBNs: number | null;
  /** What the change adds up to over the trace. The rows are sorted by its size. */
  deltaNs: number;
}

function mainCaller({ callers }: Usage): string | null {
  return [...callers].reduce((best, entry) => (entry[1] > best[1] ? entry : best), [null, 0])[0]?.shownName ?? null;
}

function changedRow(a: Usage, b: Usage, sideA: Profile, sideB: Profile): DiffRow | null {
  if (a.count === 0 || b.count === 0) return null;
  const [timeANs, timeBNs] = [Math.round(a.selfNs / a.count), Math.round(b.selfNs / b.count)];
  const row = { name: b.shownName, caller: mainCaller(b), countA: a.count, countB: b.count, timeANs, timeBNs };
  const leastNs = LEAST_SHARE * Math.max(sideA.totalNs, sideB.totalNs);
  const deltaNs = (timeBNs - timeANs) * Math.min(a.count, b.count);
  if (Math.max(timeANs, timeBNs) > SLOWER_RATIO * Math.min(timeANs, timeBNs) && Math.abs(deltaNs) >= leastNs) {
    return { change: deltaNs > 0 ? "slower" : "faster", ...row, deltaNs };
  }
  // A longer recording has more of everything.
  const expected = (a.count * sideB.outermostCalls) / Math.max(1, sideA.outermostCalls);
  const extraNs = Math.round((b.count - expected) * timeBNs);
  if (Math.max(expected, b.count) < MORE_OFTEN_RATIO * Math.min(expected, b.count) || Math.abs(extraNs) < leastNs)
    return null;
  return { change: b.count > expected ? "more often" : "less often", ...row, deltaNs: extraNs };
}

/** The functions that only `side` has: the top of each new subtree, and apart from them, mere wrappers. */
function uniqueRows(side: Profile, other: Profile, isB: boolean): DiffRow[] {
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
  const sharedCallers = (usage: Usage, shared: Profile, seen = new Set<Usage>()): (string | null)[] =>
    [...usage.callers.keys()].flatMap((caller) => {
      if (caller === null || shared.usages.has(caller.key)) return [caller?.key ?? null];
      return seen.has(caller) ? [] : sharedCallers(caller, shared, seen.add(caller));
    });
  const wraps = (usage: Usage, above: readonly (string | null)[], seen = new Set([usage])): boolean =>
    (callees.get(usage) ?? []).some((callee) => {
      const twin = other.usages.get(callee.key);
      if (twin === undefined) return !seen.has(callee) && wraps(callee, above, seen.add(callee));
      return callee.totalNs * 2 >= usage.totalNs && sharedCallers(twin, side).some((caller) => above.includes(caller));
    });

  const unique = [...side.usages.values()].filter((usage) => !isShared(usage) && usage.count > 0);
  const wrappers = new Set(
    unique.filter((usage) => usage.selfNs * 2 <= usage.totalNs && wraps(usage, sharedCallers(usage, other))),
  );
  return unique
    .filter(
      (usage) =>
        wrappers.has(usage) ||
        [...usage.callers.keys()].some((caller) => isShared(caller) || wrappers.has(caller as Usage)),
    )
    .map((usage) => ({
      change: wrappers.has(usage) ? "wrapper" : isB ? "appeared" : "vanished",
      name: usage.shownName,
      caller: mainCaller(usage),
      countA: isB ? 0 : usage.count,
      countB: isB ? usage.count : 0,
      timeANs: isB ? null : usage.totalNs,
      timeBNs: isB ? usage.totalNs : null,
      deltaNs: (wrappers.has(usage) ? usage.selfNs : usage.totalNs) * (isB ? 1 : -1),
    }));
}

/** What differs, the largest effect first. Self times are compared, so a slow leaf does not list all its callers. */
export function compare(a: Profile, b: Profile): DiffRow[] {
  const changed = [...a.usages.values()].flatMap((usage) => {
    const twin = b.usages.get(usage.key);
    return (twin && changedRow(usage, twin, a, b)) ?? [];
  });
  return [...changed, ...uniqueRows(b, a, true), ...uniqueRows(a, b, false)].sort(
    (x, y) => Math.abs(y.deltaNs) - Math.abs(x.deltaNs) || x.name.localeCompare(y.name),
  );
}
