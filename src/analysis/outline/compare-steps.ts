import { distance } from "fastest-levenshtein";
import { type OutlineStep, shareOf } from "./steps.ts";

/** A step that a smaller share of its caller's calls makes is taken for chance. */
const USUAL_SHARE = 0.75;

/** A function that came, went or was renamed, or one that leads to such a change. */
export interface StepChange {
  readonly change: "same" | "came" | "went" | "renamed";
  readonly name: string;
  /** Its name in the base, where it was renamed. */
  readonly was: string | null;
  readonly children: StepChange[];
}

const isUsual = (step: OutlineStep): boolean => shareOf(step) >= USUAL_SHARE;
const namesIn = (steps: readonly OutlineStep[]): Set<string> => new Set(steps.map(({ name }) => name));
const commonIn = (a: readonly OutlineStep[], b: readonly OutlineStep[]): number =>
  [...namesIn(a)].filter((name) => namesIn(b).has(name)).length;

/** How alike two steps are, from 0 to 1, by their names or by what they call. */
function likeness(a: OutlineStep, b: OutlineStep): number {
  const byName = 1 - distance(a.name, b.name) / Math.max(a.name.length, b.name.length);
  const byCalls =
    a.children.length < 2 ? 0 : commonIn(a.children, b.children) / Math.max(a.children.length, b.children.length);
  return Math.max(byName, byCalls);
}

/** The changes from `before` to `after`, in the order of calls. Each function is compared once. */
export function compareSteps(
  before: readonly OutlineStep[],
  after: readonly OutlineStep[],
  seen = new Set<string>(),
): StepChange[] {
  const [oldNames, newNames] = [namesIn(before), namesIn(after)];
  const gone = new Set(before.filter((step) => !newNames.has(step.name)));
  const inside = (a: OutlineStep, b: OutlineStep): StepChange[] =>
    !isUsual(a) || !isUsual(b) || seen.has(b.name) || !seen.add(b.name)
      ? []
      : compareSteps(a.children, b.children, seen);
  const changeOf = (step: OutlineStep): StepChange[] => {
    const { name, children } = step;
    const same = before.find((old) => old.name === name);
    const within = (old: OutlineStep): StepChange[] => {
      const changes = inside(old, step);
      return changes.length === 0 ? [] : [{ change: "same", name, was: null, children: changes }];
    };
    if (same !== undefined) return within(same);
    if (!isUsual(step)) return [];
    const [forerunner] = [...gone]
      .filter((old) => likeness(old, step) >= 0.6)
      .sort((a, b) => likeness(b, step) - likeness(a, step));
    // A new wrapper has taken over calls that its caller used to make.
    const isWrapper = commonIn([...gone], children) > (forerunner ? commonIn(forerunner.children, children) : 0);
    if (isWrapper) {
      // What the compiler had inlined may now stand one level further down.
      const beneath = children.flatMap((child) => (oldNames.has(child.name) ? child : [child, ...child.children]));
      const moved = [...gone].filter((old) => beneath.some((taken) => likeness(old, taken) >= 0.6));
      for (const old of moved) gone.delete(old);
      return [{ change: "came", name, was: null, children: compareSteps(moved, children, seen) }];
    }
    if (forerunner !== undefined && gone.delete(forerunner))
      return [{ change: "renamed", name, was: forerunner.name, children: inside(forerunner, step) }];
    // The reverse: its wrapper went.
    const wrapped = [...gone].flatMap((old) => old.children).find((old) => old.name === name);
    return wrapped === undefined ? [{ change: "came", name, was: null, children: [] }] : within(wrapped);
  };
  const changes = after.map(changeOf);
  const wentAfter = (name: string | undefined): StepChange[] => {
    const start = name === undefined ? 0 : before.findIndex((old) => old.name === name) + 1;
    const end = before.findIndex((old, index) => index >= start && newNames.has(old.name));
    return before
      .slice(start, end < 0 ? undefined : end)
      .filter((old) => isUsual(old) && gone.delete(old))
      .map((old) => ({ change: "went", name: old.name, was: null, children: [] }));
  };
  return [
    ...wentAfter(undefined),
    ...after.flatMap(({ name }, index) => [...(changes[index] ?? []), ...(oldNames.has(name) ? wentAfter(name) : [])]),
  ];
}
