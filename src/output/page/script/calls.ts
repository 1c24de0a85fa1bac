import { plural } from "../../../base/duration.ts";
import type { SingleCall, Text, TreeLine } from "../page-data.ts";
import { button, element, makeOneTabStop, withArrowKeys } from "./dom.ts";
import { data, isSearched, onChange, textOf } from "./page.ts";

/** The texts that a search can find in each line. */
const searchable = new WeakMap<Element, Text[]>();

function drawLine(
  line: TreeLine,
  before: HTMLElement[] = [],
  after: HTMLElement[] = [],
  texts: Text[] = [],
): HTMLElement {
  if (line.length === 1) return element("div", { className: "line hint" }, `/* ${textOf(line[0])} */`);
  const [name, args, duration, result, isError, children] = line;
  const call = element("span", { className: "call" }, `${textOf(name)}(${args})`);
  const outcome = textOf(result) === "" ? [] : [element("span", { className: isError ? "error" : "" }, textOf(result))];
  const label = [...before, call, element("b", {}, duration), ...outcome, ...after].flatMap((part, index) =>
    index === 0 ? [part] : [" ", part],
  );
  searchable.set(call, [name, ...(isError ? [result] : []), ...texts]);
  if (children.length === 0) return element("div", { className: "line" }, ...label);
  return element("details", {}, element("summary", {}, ...label), ...children.map((child) => drawLine(child)));
}

export function drawCalls(calls: readonly SingleCall[], id: string): HTMLElement {
  const trees = calls.map(({ label, task, start, tree, why }) => {
    const before = textOf(label) === "" ? [] : [element("span", { className: "tag" }, textOf(label))];
    const drawn = drawLine(
      tree,
      before,
      [element("span", { className: "hint" }, `${textOf(task)}${start === "" ? "" : ` at ${start}`}`)],
      [task],
    );
    if (why === undefined) return drawn;
    const [summary = "", ...chain] = why;
    return element(
      "div",
      {},
      drawn,
      element("details", { className: "why" }, element("summary", {}, summary), element("pre", {}, chain.join("\n"))),
    );
  });
  const list = element("div", { id, className: "calls" }, ...trees);
  withArrowKeys(list);
  makeOneTabStop(list, null);
  return list;
}

export function foldButtons(trees: HTMLElement): HTMLElement[] {
  const setAll = (open: boolean) => (): void => {
    for (const details of trees.querySelectorAll("details")) details.open = open;
  };
  return [button("Unfold all", setAll(true)), button("Fold all", setAll(false))];
}

/** The trees that a search has unfolded, which the next one folds again. What the reader has unfolded stays so. */
const unfolded = new WeakSet<HTMLDetailsElement>();

/** Marks the matches, and unfolds down to them. */
export function markMatches(trees: Element): number {
  const needed = new Set<HTMLDetailsElement>();
  let found = 0;
  for (const call of trees.querySelectorAll(".call")) {
    if (!call.classList.toggle("found", searchable.get(call)?.some(isSearched) ?? false)) continue;
    found++;
    for (
      let outer = call.closest(".line, details")?.parentElement;
      outer instanceof HTMLDetailsElement;
      outer = outer.parentElement
    )
      needed.add(outer);
  }
  for (const details of trees.querySelectorAll("details")) {
    if (!needed.has(details) && unfolded.delete(details)) details.open = false;
    else if (needed.has(details) && !details.open && !unfolded.has(details))
      details.open = unfolded.add(details).has(details);
  }
  return found;
}

const slowest = drawCalls(data.slowest, "slowest");
onChange(() => markMatches(slowest));

export const foundInSlowest = (): string[] => {
  const found = markMatches(slowest);
  return found === 0 ? [] : [`${plural(found, "call")} in the slowest`];
};

export const slowestSection = element(
  "section",
  { hidden: data.slowest.length === 0 },
  element("h2", {}, "Slowest outermost calls", ...foldButtons(slowest)),
  slowest,
);
