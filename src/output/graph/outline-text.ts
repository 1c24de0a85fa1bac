import type { StepChange } from "../../analysis/outline/compare-steps.ts";
import type { OutlineStep } from "../../analysis/outline/steps.ts";
import { rankSteps } from "../../analysis/outline/steps.ts";
import { firstIndexWhere } from "../../base/search.ts";
import { type SourceLines, sourceText } from "../../model/source-lines.ts";
import { printable } from "../printable.ts";
import { cutLineEnd } from "./fit-width.ts";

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
  maxLines = DEFAULT_LINES,
  width = DEFAULT_WIDTH,
): string {
  const ranked = rankSteps(tops).slice(0, 8 * maxLines);
  const draw = (count: number): string[] => linesOf(tops, new Set(ranked.slice(0, count)), width, sources);
  const count = firstIndexWhere(ranked.length, (index) => draw(index + 1).length > maxLines);
  return draw(count)
    .map((line) => `${line}\n`)
    .join("");
}

const MARKS = { same: " ", came: "+", went: "-", renamed: "~" };

export function* changeLines(changes: readonly StepChange[], depth = 0): Generator<string> {
  for (let { change, name, was, children } of changes) {
    while (
      change === "same" &&
      children.length === 1 &&
      children[0]?.change === "same" &&
      name.length < DEFAULT_WIDTH / 2
    )
      [name, children] = [`${name} > ${children[0].name}`, children[0].children];
    yield `${MARKS[change]} ${"  ".repeat(depth)}${printable(was === null ? name : `${was} is now ${name}`)}\n`;
    yield* changeLines(children, depth + 1);
  }
}
