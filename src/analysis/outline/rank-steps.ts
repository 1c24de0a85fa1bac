import { isCleanUp } from "../../kernel/roles.ts";
import { bestFirst } from "../tree/walks.ts";
import { type OutlineStep, shareOf } from "./steps.ts";

/** A sleep says as much about a path as this many functions. */
const SLEEP_WORTH = 12;
/** Even along the main path, each level further down is more of a detail. */
const LEVEL_WEIGHT = 0.9;
/** What a step counts for that only frees or releases something. */
const CLEAN_UP_WEIGHT = 0.5;

interface Contents {
  readonly step: OutlineStep;
  readonly names: ReadonlySet<string>;
  readonly sleeps: boolean;
  readonly children: readonly Contents[];
}

function contentsOf(step: OutlineStep): Contents {
  const children = step.children.map(contentsOf);
  const usual = children.filter((child) => shareOf(child.step) >= 0.5);
  const names = new Set([step.name, ...usual.flatMap((child) => [...child.names])]);
  return { step, names, sleeps: step.sleeps || usual.some(({ sleeps }) => sleeps), children };
}

/** How much there is to learn beneath a step. */
const worthOf = ({ names, sleeps }: Contents): number => names.size + (sleeps ? SLEEP_WORTH : 0);

interface Place {
  readonly contents: Contents;
  readonly rank: number;
  /** The rank of the steps directly beneath it. It is never more than its own. */
  readonly innerRank: number;
}

/**
 * The usual steps of one caller rank alike, however little is beneath them, and before the insides of any of them. The
 * insides of the largest come next, as that is where the path goes on.
 */
function placesOf(siblings: readonly Contents[], rank: number): Place[] {
  const weightOf = ({ step }: Contents): number =>
    shareOf(step) ** 2 * (step.fn !== null && isCleanUp(step.fn.baseName) ? CLEAN_UP_WEIGHT : 1);
  const most = siblings.reduce((worth, one) => Math.max(worth, weightOf(one) * worthOf(one)), 0);
  return siblings.map((contents) => ({
    contents,
    rank: rank * weightOf(contents),
    innerRank: rank * LEVEL_WEIGHT * weightOf(contents) * Math.min(1, worthOf(contents) / most) ** 0.7,
  }));
}

/** Lists the steps in the order in which an outline takes them, each after its caller. A function is opened only once. */
export function rankSteps(tops: readonly OutlineStep[]): OutlineStep[] {
  const opened = new Set<string>();
  const below = ({ contents: { step, children }, innerRank }: Place): Place[] =>
    children.length === 0 || opened.has(step.name) || !opened.add(step.name) ? [] : placesOf(children, innerRank);
  return Array.from(
    bestFirst(placesOf(tops.map(contentsOf), 1), below, ({ rank }) => rank),
    ({ contents }) => contents.step,
  );
}
