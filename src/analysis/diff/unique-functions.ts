import type { Edge, Side, Usage } from "./side.ts";

const totalOf = ({ totalNs }: Usage): number => totalNs.value ?? 0;

/** The functions that only `side` has: the top of each new subtree with its caller, and apart from them, mere wrappers. */
export function uniqueFunctions(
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
