// The main file of page/, the script in the page that `fgraph html` writes. It runs in a browser.

import { plural } from "../base/duration.ts";
import { CHOICES, choose, chosen, isAddressEmpty, update, watch } from "./address.ts";
import { onAnswer } from "./current-answer.ts";
import { button, element, hint, onKeys } from "./dom.ts";
import { flameView } from "./flame-view.ts";
import { graphView } from "./graph-view.ts";
import { head, packed, table } from "./loaded.ts";
import { unusualRow } from "./opening.ts";
import { panel } from "./panel.ts";
import { reportView } from "./report-view.ts";
import { errorMatches } from "./search.ts";
import type { View } from "./selection.ts";
import { NO_SELECTION } from "./selection.ts";
import { timelineView } from "./timeline-view.ts";
import "./main.css";

const VIEWS: Readonly<Record<string, View>> = {
  "": graphView,
  timeline: timelineView,
  flame: flameView,
  report: reportView,
};

const shownView = (): View => (Object.hasOwn(VIEWS, chosen("view")) ? VIEWS[chosen("view")] : undefined) ?? graphView;

const tabs = Object.entries(VIEWS).map(([name, view]) => ({
  view,
  tab: button(view.title, () => choose({ view: name })),
}));
const search = element("input", {
  id: "search",
  type: "search",
  placeholder: "Search: ext4_*, EIO, task, value",
  ariaLabel: "Search",
  oninput: () => choose({ search: search.value }, "search"),
  onkeydown: ({ key, shiftKey }) => void (key === "Enter" && shownView().step(shiftKey ? -1 : 1)),
});
const found = element("output", { id: "found", className: "hint" });
const stepper = (sign: string, ariaLabel: string, direction: 1 | -1): HTMLElement =>
  Object.assign(
    button(sign, () => shownView().step(direction)),
    { ariaLabel },
  );
const matches = element(
  "div",
  { id: "matches" },
  found,
  stepper("\u2191", "Previous match", -1),
  stepper("\u2193", "Next match", 1),
);
const main = element("main");

const about = element(
  "details",
  { id: "about", open: head.lacksCalls || table.rows === 0 },
  element(
    "summary",
    {},
    head.notices.length === 0 ? "About this page" : `${plural(head.notices.length, "remark")} on this trace`,
  ),
  element("ul", { id: "notices" }, ...head.notices.map((notice) => element("li", {}, notice))),
  element("p", { id: "command" }, "Made by ", element("code", {}, head.commandLine)),
  hint(
    "Keys: / searches, n and N step through the matches, e and E through the errors, and Esc closes the panel. In the graph, the arrows move and fold.",
  ),
);

function draw(): void {
  const view = shownView();
  for (const { view: own, tab } of tabs) tab.ariaCurrent = own === view ? "page" : null;
  if (main.firstChild !== view.element) main.replaceChildren(view.element);
  if (search.value !== chosen("search")) search.value = chosen("search");
  view.draw();
}

onKeys(document.body, {
  "/": () => search.focus(),
  n: () => shownView().step(1),
  N: () => shownView().step(-1),
  e: () => errorMatches().step(1),
  E: () => errorMatches().step(-1),
  Escape: () => choose(NO_SELECTION),
});

document.title = `${head.title} - fgraph`;
document.body.replaceChildren(
  element(
    "header",
    {},
    element("h1", { title: head.title }, head.title),
    element("nav", {}, ...tabs.map(({ tab }) => tab)),
    search,
    matches,
  ),
  about,
  element("div", { id: "both" }, main, panel),
);

watch(CHOICES, draw);
watch(["view", "search", "call", "function", "frame", "awake", "measured"], () => {
  matches.hidden = search.value.trim() === "";
  found.value = matches.hidden ? "" : shownView().found();
});
onAnswer(() => shownView() === timelineView && timelineView.draw());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", draw);

// Someone who was sent only the file sees the answer first.
if (isAddressEmpty()) {
  const row = head.isOfEvents ? null : unusualRow(packed);
  const hasSchedule =
    row === null &&
    packed
      .evidence()
      .all()
      .some((one) => one.schedule.cpus.length + one.stuckTasks().length > 0);
  choose(row !== null ? { call: row } : hasSchedule ? { view: "timeline", task: "recorded" } : {}, "start");
}
update();
new ResizeObserver(draw).observe(main);
