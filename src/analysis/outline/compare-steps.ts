import diffSequences from "diff-sequences";
import { distance } from "fastest-levenshtein";
import { type OutlineStep, shareOf } from "./steps.ts";

/** A step that a smaller share of its caller's calls makes may be chance, unless there are enough calls to tell. */
const USUAL_SHARE = 0.75;
/** Two shares differ if they are this far apart, and by this many standard errors. */
const LEAST_GAP = 0.2;
const LEAST_ERRORS = 3;
/** What a step does is compared if it is usual, or was made this often on both sides. */
const ENOUGH_CALLS = 5;
const ALIKE = 0.6;

/** In how many of its caller's calls a step was made. */
type Share = Pick<OutlineStep, "seenIn" | "of">;

/** A function that came, went or changed, or one that leads to such a change. */
export interface StepChange {
  readonly change: "same" | "came" | "went" | "renamed" | "moved" | "more often" | "less often";
  readonly name: string;
  /** Its name in the base, where it was renamed. */
  readonly was: string | null;
  /** Where only some calls have the change. */
  readonly shares?: { readonly base: Share; readonly new: Share };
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

function differs(a: Share, b: Share): boolean {
  const [gap, pooled] = [Math.abs(a.seenIn / a.of - b.seenIn / b.of), (a.seenIn + b.seenIn) / (a.of + b.of)];
  return gap >= LEAST_GAP && gap >= LEAST_ERRORS * Math.sqrt(pooled * (1 - pooled) * (1 / a.of + 1 / b.of));
}

const sharesOf = (a: Share, b: Share): Pick<StepChange, "shares"> => ({
  shares: { base: { seenIn: a.seenIn, of: a.of }, new: { seenIn: b.seenIn, of: b.of } },
});

/** The names of the usual steps of both sides that have left the order of the others. */
function movedSteps(before: readonly OutlineStep[], after: readonly OutlineStep[]): Set<string> {
  const placedIn = (steps: readonly OutlineStep[]): string[] =>
    steps.flatMap((step) => (isUsual(step) && step.hasUsualPlace ? step.name : []));
  const [a, b] = [placedIn(before), placedIn(after)];
  const moved = new Set(b.filter((name) => a.includes(name)));
  diffSequences.default(
    a.length,
    b.length,
    (inA, inB) => a[inA] === b[inB],
    (count, _, from) => {
      for (const name of b.slice(from, from + count)) moved.delete(name);
    },
  );
  return moved;
}

/** The steps of one caller, and how many calls of that there were. */
interface Steps {
  readonly children: readonly OutlineStep[];
  readonly calls: number;
}

/** Finds the changes between two outlines, in the order of calls. */
export class StepComparison {
  /** The steps that only one side has, and in too few calls to count. */
  readonly rare = new Set<string>();
  /** A function that has changed in the same way under several callers is listed under the first. */
  private readonly listed = new Set<string>();

  compare(before: Steps, after: Steps): StepChange[] {
    const [oldNames, newNames] = [namesIn(before.children), namesIn(after.children)];
    const gone = new Set(before.children.filter(({ name }) => !newNames.has(name)));
    const moved = movedSteps(before.children, after.children);
    const changes = after.children.map((step) => {
      const old = before.children.find(({ name }) => name === step.name);
      return old === undefined ? this.arrivalOf(step, before, gone) : this.changeIn(old, step, moved.has(step.name));
    });
    const wentAfter = (name: string | undefined): StepChange[] => {
      const start = before.children.findIndex((old) => old.name === name) + 1;
      const end = before.children.findIndex((old, index) => index >= start && newNames.has(old.name));
      const between = before.children.slice(start, end < 0 ? undefined : end);
      return between.flatMap((old) => (gone.delete(old) ? this.onOneSide("went", old, after) : []));
    };
    return [
      ...wentAfter(undefined),
      ...after.children.flatMap(({ name }, index) => [
        ...(changes[index] ?? []),
        ...(oldNames.has(name) ? wentAfter(name) : []),
      ]),
    ];
  }

  private changeIn(old: OutlineStep, step: OutlineStep, hasMoved: boolean): StepChange[] {
    const found = { name: step.name, was: null, children: this.inside(old, step) };
    if (differs(old, step))
      return [{ change: shareOf(step) > shareOf(old) ? "more often" : "less often", ...found, ...sharesOf(old, step) }];
    return hasMoved || found.children.length > 0 ? [{ change: hasMoved ? "moved" : "same", ...found }] : [];
  }

  private inside(old: OutlineStep, step: OutlineStep): StepChange[] {
    if (![old, step].every((one) => isUsual(one) || one.calls >= ENOUGH_CALLS)) return [];
    const changes = this.compare(old, step);
    const key = JSON.stringify([step.name, changes]);
    return this.listed.has(key) || !this.listed.add(key) ? [] : changes;
  }

  /** A step that its caller did not make before. What it has taken over from is removed from `gone`. */
  private arrivalOf(step: OutlineStep, before: Steps, gone: Set<OutlineStep>): StepChange[] {
    const { name, children } = step;
    if (!isUsual(step)) return this.onOneSide("came", step, before);
    const [forerunner] = [...gone]
      .filter((old) => likeness(old, step) >= ALIKE)
      .sort((a, b) => likeness(b, step) - likeness(a, step));
    // A new wrapper has taken over calls that its caller used to make.
    if (commonIn([...gone], children) > (forerunner ? commonIn(forerunner.children, children) : 0)) {
      // What the compiler had inlined may now stand one level further down.
      const oldNames = namesIn(before.children);
      const beneath = children.flatMap((child) => (oldNames.has(child.name) ? child : [child, ...child.children]));
      const taken = [...gone].filter((old) => beneath.some((one) => likeness(old, one) >= ALIKE));
      for (const old of taken) gone.delete(old);
      return [{ change: "came", name, was: null, children: this.compare({ ...before, children: taken }, step) }];
    }
    if (forerunner !== undefined && gone.delete(forerunner))
      return [{ change: "renamed", name, was: forerunner.name, children: this.inside(forerunner, step) }];
    // The reverse: its wrapper went.
    const wrapped = [...gone].flatMap((old) => old.children).find((old) => old.name === name);
    return wrapped === undefined ? this.onOneSide("came", step, before) : this.changeIn(wrapped, step, false);
  }

  private onOneSide(change: "came" | "went", step: OutlineStep, other: Steps): StepChange[] {
    const [found, never] = [
      { change, name: step.name, was: null, children: [] },
      { seenIn: 0, of: other.calls },
    ];
    if (isUsual(step)) return [found];
    if (differs(step, never))
      return [{ ...found, ...(change === "came" ? sharesOf(never, step) : sharesOf(step, never)) }];
    this.rare.add(step.name);
    return [];
  }
}
