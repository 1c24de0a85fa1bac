import { formatDuration, plural } from "../../../base/duration.ts";
import { drawCalls } from "./calls.ts";
import { element } from "./dom.ts";
import { chosen, data, isSearched, onChange } from "./page.ts";

const FIRST_TASKS = 10;

const list = element("div", { id: "tasks" });
const matching = () => data.tasks.filter(({ slowest }) => isSearched(slowest.task));
let drawnFor: string | null = null;

// The report and the flame graph are of all tasks, so a search for a task narrows only this list.
onChange(() => {
  if (chosen("search") === drawnFor) return;
  drawnFor = chosen("search");
  const shown = drawnFor.trim() !== "" && matching().length > 0 ? matching() : data.tasks.slice(0, FIRST_TASKS);
  const trees = drawCalls(
    shown.map(({ slowest }) => slowest),
    "task-calls",
  );
  for (const [index, tree] of [...trees.children].entries()) {
    const { calls, ns, slowest } = shown[index] ?? {};
    tree.before(
      element(
        "h3",
        {},
        `${data.texts[slowest?.task ?? -1]}: ${plural(calls ?? 0, "outermost call")}, ${formatDuration(ns ?? null)}`,
      ),
    );
  }
  const rest = data.tasks.length - shown.length;
  list.replaceChildren(
    trees,
    element("p", { className: "hint", hidden: rest === 0 }, `A search finds the other ${plural(rest, "task")}.`),
  );
});

export const foundInTasks = (): string[] =>
  matching().length === 0 ? [] : [`${plural(matching().length, "task")}, listed at the end`];

export const tasksSection = element("section", { hidden: data.tasks.length < 2 }, element("h2", {}, "Tasks"), list);
