import { foundInSlowest, slowestSection } from "./calls.ts";
import { button, element } from "./dom.ts";
import { flameSection, foundInFlame, goToMatch } from "./flame.ts";
import { functionPanel } from "./function-panel.ts";
import { choose, chosen, data, onChange, update } from "./page.ts";
import { foundInReport, reportSection } from "./report.ts";
import { foundInTasks, tasksSection } from "./tasks.ts";
import "./main.css";

document.title = `${data.title} - fgraph`;

const search = element("input", {
  id: "search",
  type: "search",
  placeholder: "Function, ext4_*, error or task",
  ariaLabel: "Search functions, errors and tasks",
  oninput: () => choose({ search: search.value }),
  onkeydown: ({ key, shiftKey }) => void (key === "Enter" && goToMatch(shiftKey ? -1 : 1)),
});
const found = element("output", { id: "found", className: "hint" });
const matches = element(
  "div",
  { id: "matches" },
  found,
  button("Previous", () => goToMatch(-1)),
  button("Next", () => goToMatch(1)),
);

onChange(() => {
  search.value = chosen("search");
  matches.hidden = search.value.trim() === "";
  found.value = matches.hidden
    ? ""
    : [foundInFlame(), foundInReport(), ...foundInSlowest(), ...foundInTasks()].join(", ");
});

const timeline = element(
  "p",
  { className: "hint" },
  "For a timeline, run ",
  element("code", {}, "fgraph export --format chrome -o trace.json"),
  " on the same trace, and open that file at ui.perfetto.dev.",
);

document.body.append(
  element("header", {}, element("h1", { title: data.title }, data.title), matches, search),
  element("p", { id: "command", className: "hint" }, "Made by ", element("code", {}, data.commandLine)),
  element("ul", { id: "notices" }, ...data.notices.map((notice) => element("li", {}, notice))),
  element(
    "main",
    { hidden: data.flame.children.length === 0 },
    flameSection,
    functionPanel,
    reportSection,
    slowestSection,
    tasksSection,
  ),
  timeline,
);
update();
