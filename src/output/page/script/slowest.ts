import { plural } from "../../../base/duration.ts";
import type { PageData, TreeLine } from "../page-data.ts";
import { element, type View } from "./dom.ts";

function draw({ text, result, children }: TreeLine, task?: string): HTMLElement {
  if (result === null) return element("div", { className: "line hint" }, `/* ${text} */`);
  const label = [element("span", { className: "call" }, text), " ", element("b", {}, result)];
  if (task !== undefined) label.push(" ", element("span", { className: "hint" }, task));
  if (children.length === 0) return element("div", { className: "line" }, ...label);
  return element("details", {}, element("summary", {}, ...label), ...children.map((child) => draw(child)));
}

export function slowestView({ slowest }: PageData): View {
  const trees = element("div", { id: "slowest" }, ...slowest.map(({ task, tree }) => draw(tree, task)));
  const setAll = (open: boolean): void => {
    for (const details of trees.querySelectorAll("details")) details.open = open;
  };
  const buttons = [
    element("button", { onclick: () => setAll(true) }, "Unfold all"),
    element("button", { onclick: () => setAll(false) }, "Fold all"),
  ];
  return {
    section: element(
      "section",
      {},
      element("h2", {}, "Slowest calls", ...buttons),
      slowest.length > 0 ? trees : "No call has a duration.",
    ),
    search(term) {
      setAll(false);
      let found = 0;
      for (const call of trees.querySelectorAll(".call")) {
        if (!call.classList.toggle("found", term !== "" && call.textContent.toLowerCase().includes(term))) continue;
        found++;
        const own = call.closest(".line, details");
        for (let outer = own?.parentElement; outer instanceof HTMLDetailsElement; outer = outer.parentElement)
          outer.open = true;
      }
      return `${plural(found, "call")} in the slowest`;
    },
  };
}
