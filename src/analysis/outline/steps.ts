// The main file of analysis/outline/, which says what the calls of a function do, merged and without times.

import { isGenericSleeper, isService } from "../../kernel/roles.ts";
import type { Fn } from "../../model/symbols.ts";
import { stableName } from "../diff/side.ts";
import type { PathTotals } from "../tree/path-tree.ts";
import type { OutlineTree } from "./outline-tree.ts";

/** What all calls on one path do, without times. */
export interface OutlineStep {
  readonly fn: Fn | null;
  readonly name: string;
  /** The steps beneath it, in their order of call. */
  children: OutlineStep[];
  /** It is in `seenIn` of the `of` calls of its caller. */
  readonly seenIn: number;
  readonly of: number;
  readonly calls: number;
  readonly sleeps: boolean;
  /** It mostly follows the same step. */
  readonly hasUsualPlace: boolean;
}

export const shareOf = ({ seenIn, of }: OutlineStep): number => seenIn / of;

const goesToSleep = ({ role, baseName, isPreemptionPoint }: Fn): boolean =>
  !isPreemptionPoint && (role === "scheduler" || role === "sleeper" || isGenericSleeper(baseName));

function sleepsBeneath(node: PathTotals): boolean {
  const { fn } = node;
  if (fn === null || !goesToSleep(fn)) return false;
  return fn.role !== "plain" || node.children().some(sleepsBeneath);
}

/** The steps of the outermost calls. `areChosen` says that `-F` has picked those. */
export const stepsOf = (tree: OutlineTree, areChosen: boolean): OutlineStep[] =>
  tree.tops(areChosen).map((top) => stepOf(tree, top, null));

function stepOf(tree: OutlineTree, node: PathTotals, parent: PathTotals | null): OutlineStep {
  const { fn, calls } = node;
  const of = Math.max(1, (parent ?? node).calls);
  return {
    fn,
    name: fn === null ? "?" : stableName(fn),
    children: parent !== null && fn !== null && isService(fn.baseName) ? [] : stepsBeneath(tree, node),
    seenIn: Math.round(((parent && tree.shareOf(node, parent)) ?? 1) * of) || 1,
    of,
    calls,
    sleeps: node.children().some(sleepsBeneath),
    hasUsualPlace: tree.hasUsualPlace(node),
  };
}

/** The steps in their order of call, without locks, the scheduler and the tracer. */
function stepsBeneath(tree: OutlineTree, parent: PathTotals): OutlineStep[] {
  return tree.inOrder(parent).flatMap((node) => {
    const { fn } = node;
    const isNoise =
      fn !== null && ((fn.role !== "plain" && fn.softirqPart === null) || goesToSleep(fn) || fn.isPreemptionPoint);
    if (!isNoise) return stepOf(tree, node, parent);
    // A softirq that the call runs itself stands beneath a function that is otherwise noise.
    return fn.softirqPart === "runner" ? stepsBeneath(tree, node) : [];
  });
}
