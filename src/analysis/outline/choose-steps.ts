import { isService } from "../../kernel/roles.ts";
import { bestFirst } from "../tree/walks.ts";
import { type OutlineStep, shareOf } from "./steps.ts";

/** A sleep says as much about a path as this many functions. */
const SLEEP_WORTH = 12;
/** Each level further down is more of a detail. */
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
