// The main file of analysis/outline/, which says what the calls of a function do, merged and without times.

import { isGenericSleeper, isService, isTracerFrame } from "../../kernel/roles.ts";
import type { Fn } from "../../model/symbols.ts";
import { stableName } from "../diff/side.ts";
import type { FlowTree } from "../tree/flow-tree.ts";
import type { PathTotals } from "../tree/path-tree.ts";
import { bestFirst } from "../tree/walks.ts";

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
}

export const shareOf = ({ seenIn, of }: OutlineStep): number => seenIn / of;

const goesToSleep = ({ role, baseName, isPreemptionPoint }: Fn): boolean =>
  !isPreemptionPoint && (role === "scheduler" || role === "sleeper" || isGenericSleeper(baseName));

function sleepsBeneath(node: PathTotals): boolean {
  const { fn } = node;
  if (fn === null || !goesToSleep(fn)) return false;
  return fn.role !== "plain" || node.children().some(sleepsBeneath);
}

/**
 * The steps beneath `parent`, without locks, preemption, the scheduler and the insides of general services. The tree
 * must have no interrupts.
 */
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

/** A sleep says as much about a path as this many functions. */
const SLEEP_WORTH = 12;
/** The factor by which each level further down counts for less, as it is more of a detail. */
const LEVEL_WEIGHT = 0.9;

interface Place {
  readonly step: OutlineStep;
  readonly rank: number;
  readonly children: Place[];
}

/** Lists the steps in the order in which an outline takes them, each after its caller. A function is opened only once. */
export function rankSteps(tops: readonly OutlineStep[]): OutlineStep[] {
  const place = (step: OutlineStep, weight: number): [Place, Set<string>, number] => {
    const own = weight * Math.sqrt(shareOf(step));
    const below = step.children.map((child) => place(child, own * LEVEL_WEIGHT));
    const names = new Set([step.name, ...below.flatMap(([, found]) => [...found])]);
    const sleeps = Math.max(Number(step.sleeps), ...below.map(([, , count]) => count));
    const worth = step.fn !== null && isService(step.fn.baseName) ? 0.5 : names.size + SLEEP_WORTH * sleeps;
    return [{ step, rank: own * worth, children: below.map(([child]) => child) }, names, sleeps];
  };
  const opened = new Set<string>();
  const below = ({ step, children }: Place): Place[] =>
    children.length === 0 || opened.has(step.name) || !opened.add(step.name) ? [] : children;
  return Array.from(
    bestFirst(
      tops.map((top) => place(top, 1)[0]),
      below,
      ({ rank }) => rank,
    ),
    ({ step }) => step,
  );
}
