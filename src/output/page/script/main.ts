import type { PageData } from "../page-data.ts";
import { element } from "./dom.ts";
import { flameView } from "./flame.ts";
import { reportView } from "./report.ts";
import { slowestView } from "./slowest.ts";
import "./main.css";

const data: PageData = JSON.parse(document.getElementById("data")?.textContent ?? "");
document.title = `${data.title} - fgraph`;

const search = element("input", {
  id: "search",
  type: "search",
  placeholder: "Search functions",
  ariaLabel: "Search functions",
});
const found = element("output", { id: "found", className: "hint" });
const main = element("main");
document.body.append(
  element("header", {}, element("h1", {}, data.title), found, search),
  element("ul", { id: "notices" }, ...data.notices.map((notice) => element("li", {}, notice))),
  main,
);

const views = [flameView(data, () => main.clientWidth), reportView(data), slowestView(data)];
main.append(...views.map(({ section }) => section));
search.addEventListener("input", () => {
  const term = search.value.trim().toLowerCase();
  const results = views.map((view) => view.search(term));
  found.value = term === "" ? "" : results.join(", ");
});
