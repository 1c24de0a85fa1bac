import { isGenericSleeper, isService, isTracerFrame } from "../../kernel/roles.ts";
import type { Fn } from "../../model/symbols.ts";
import { stableName } from "../diff/side.ts";
import type { FlowTree } from "../tree/flow-tree.ts";
import type { PathTotals } from "../tree/path-tree.ts";

/** What all calls on one path do, without times. */
export interface OutlineStep {
  readonly fn: Fn | null;
  readonly name: string;
  /** In their order of call. */
  children: OutlineStep[];
  /** It is in `seenIn` of the `of` calls of its caller. */
  readonly seenIn: number;
  readonly of: number;
  readonly calls: number;
  readonly sleeps: boolean;
}

export const shareOf = ({ seenIn, of }: OutlineStep): number => seenIn / of;

const goesToSleep = ({ role, baseName, isPreemptionPoint }: Fn): boolean =>
  !isPreemptionPoint && (role === "scheduler" || role === "sleeper" || isGenericSleeper(baseName));

function sleepsBeneath(node: PathTotals): boolean {
  const { fn } = node;
  if (fn === null || !goesToSleep(fn)) return false;
  return fn.role !== "plain" || node.children().some(sleepsBeneath);
}

/** Locks, preemption and the scheduler are left out, and the insides of general services. Interrupts must be gone already. */
export function stepsOf(tree: FlowTree, parent = tree.root): OutlineStep[] {
  const isTop = parent === tree.root;
  const nodes = isTop
    ? parent.children().sort((a, b) => b.calls - a.calls || (a.fn?.id ?? 0) - (b.fn?.id ?? 0))
    : tree.inOrder(parent);
  return nodes.flatMap((node) => {
    const { fn, calls } = node;
    const isNoise =
      fn !== null &&
      ((fn.role !== "plain" && fn.softirqPart === null) ||
        goesToSleep(fn) ||
        fn.isPreemptionPoint ||
        isTracerFrame(fn.name));
    // A softirq that the call runs itself stands beneath a function that is otherwise noise.
    if (isNoise && !isTop) return fn.softirqPart === "runner" ? stepsOf(tree, node) : [];
    const of = isTop ? calls : Math.max(1, parent.calls);
    return {
      fn,
      name: fn === null ? "?" : stableName(fn),
      children: !isTop && fn !== null && isService(fn.baseName) ? [] : stepsOf(tree, node),
      seenIn: Math.round((tree.shareOf(node, parent) ?? 1) * of) || 1,
      of: of || 1,
      calls,
      sleeps: node.children().some(sleepsBeneath),
    };
  });
}
