import type { StepChange } from "../../analysis/outline/compare-steps.ts";
import { rankSteps } from "../../analysis/outline/rank-steps.ts";
import type { OutlineStep } from "../../analysis/outline/steps.ts";
import { plural } from "../../base/duration.ts";
import { firstIndexWhere } from "../../base/search.ts";
import { type SourceLines, sourceText } from "../../model/source-lines.ts";
import { printable } from "../printable.ts";
import { cutLineEnd } from "./fit-width.ts";
import type { Palette } from "./style.ts";

const DEFAULT_LINES = 60;
const DEFAULT_WIDTH = 100;

function remarksOf({ calls, seenIn, of, sleeps }: OutlineStep, isTop: boolean): string {
  const times = Math.round(calls / seenIn);
  return [!isTop && times > 1 && `x${times}`, sleeps && "sleeps", seenIn < of && `in ${seenIn} of ${of}`]
    .filter(Boolean)
    .join(", ");
}

/** A function that has only one callee to show shares its line with that. */
function linesOf(
  steps: readonly OutlineStep[],
  kept: ReadonlySet<OutlineStep>,
  width: number,
  sources: SourceLines | null,
  depth = 0,
): string[] {
  return steps.flatMap((first) => {
    if (!kept.has(first)) return [];
    let [step, text] = [first, `${"  ".repeat(depth)}${first.name}`];
    for (;;) {
      const [only, ...others] = step.children.filter((child) => kept.has(child));
      if (only === undefined || others.length > 0 || remarksOf(step, depth === 0 && step === first) !== "") break;
      if (`${text} > ${only.name}  ${remarksOf(only, false)}`.length > width) break;
      [step, text] = [only, `${text} > ${only.name}`];
    }
    const source = sources?.definitionOf(step.fn);
    const line = [text, remarksOf(step, depth === 0 && step === first), source && sourceText(source)]
      .filter(Boolean)
      .join("  ");
    return [
      cutLineEnd(printable(line), source ? null : width),
      ...linesOf(step.children, kept, width, sources, depth + 1),
    ];
  });
}

/** The outline as text, with as many of the steps as fit. */
export function outlineText(
  tops: readonly OutlineStep[],
  sources: SourceLines | null,
  palette: Palette | null,
  maxLines = DEFAULT_LINES,
  width = DEFAULT_WIDTH,
): string {
  const ranked = rankSteps(tops).slice(0, 8 * maxLines);
  const draw = (count: number): string[] => linesOf(tops, new Set(ranked.slice(0, count)), width, sources);
  const count = firstIndexWhere(ranked.length, (index) => draw(index + 1).length > maxLines);
  return draw(count)
    .map((line) => `${palette ? line.replace(/(?<=\S {2}).+/, palette.comment) : line}\n`)
    .join("");
}

const MARKS = { same: " ", came: "+", went: "-", renamed: "~", moved: "~", "more often": "+", "less often": "-" };

function changeText({ change, name, was, shares }: StepChange): string {
  if (was !== null) return `${was} is now ${name}`;
  if (change === "moved") return `${name} has moved here`;
  if (shares === undefined) return name;
  return `${name}  in ${shares.new.seenIn} of ${shares.new.of}, was in ${shares.base.seenIn} of ${shares.base.of}`;
}

export function* changeLines(changes: readonly StepChange[], depth = 0): Generator<string> {
  for (const step of changes) {
    let [text, { children }] = [changeText(step), step];
    while (
      step.change === "same" &&
      children.length === 1 &&
      children[0]?.change === "same" &&
      text.length < DEFAULT_WIDTH / 2
    )
      [text, children] = [`${text} > ${children[0].name}`, children[0].children];
    yield `${MARKS[step.change]} ${"  ".repeat(depth)}${printable(text)}\n`;
    yield* changeLines(children, depth + 1);
  }
}

/** What to say where no change counts. */
export function noChangeLine(rare: readonly string[]): string {
  if (rare.length === 0) return "no differences\n";
  const names = printable(rare.slice(0, 3).join(", ")) + (rare.length > 3 ? ", ..." : "");
  return `the usual steps are the same; ${plural(rare.length, "step")} on one side only may be chance: ${names}\n`;
}
