import { formatDuration, plural } from "../base/duration.ts";
import type { FunctionRow } from "../output/page/page-data.ts";
import { choose, chosen } from "./address.ts";
import { button, controlRow, element, hint, makeOneTabStop, withArrowKeys } from "./dom.ts";
import { packed } from "./loaded.ts";
import { isSearched } from "./search.ts";
import type { View } from "./selection.ts";
import { functionLink, NO_SELECTION, selectedLabel } from "./selection.ts";

/** Thousands of table rows would take longer to lay out than all the rest. */
const FIRST_ROWS = 200;
const NAME = "function";

const scroller = element("div", { className: "scroller" });
const sorter = element("select", {
  id: "sorter",
  ariaLabel: "Sort by",
  onchange: () => choose({ sort: sorter.value }),
});
const more = button("", () => drawTable(Number.POSITIVE_INFINITY));
const legend = element("dl");
let drawnFor = "";

const headers = (): string[] => [NAME, ...packed.profile().columns.map(({ header }) => header)];

/** In the address, a minus stands before a column that is sorted the other way round. */
const sortOf = (): string =>
  headers().includes(chosen("sort").replace(/^-/, "")) ? chosen("sort") : packed.profile().sortedBy;
const sortedHeader = (): string => sortOf().replace(/^-/, "");

export function cellText({ values, marks }: FunctionRow, column: number): string {
  const [value = null, mark = ""] = [values[column], marks[column]];
  const figure = packed.profile().columns[column]?.isTime ? formatDuration(value) : String(value);
  return `${mark.replace(">=", "\u2265").replace("<=", "\u2264")}${figure}`;
}

function matching(): FunctionRow[] {
  const { rows, sortedBy } = packed.profile();
  const [column, direction] = [headers().indexOf(sortedHeader()) - 1, sortOf().startsWith("-") ? -1 : 1];
  const found = rows.filter((row) => chosen("search").trim() === "" || [row.name, ...row.errors].some(isSearched));
  if (sortOf() === sortedBy) return found;
  if (column < 0) return found.sort((a, b) => direction * a.name.localeCompare(b.name));
  const isUnknown = (row: FunctionRow): number => Number(row.values[column] === null);
  return found.sort(
    (a, b) => isUnknown(a) - isUnknown(b) || direction * ((b.values[column] ?? 0) - (a.values[column] ?? 0)),
  );
}

/** A phone has room for one figure beside the name. */
const classOf = (header: string | undefined): string => (header === NAME || header === sortedHeader() ? "" : "minor");

function headerCell(header: string, index: number): HTMLElement {
  const isRising = sortOf().startsWith("-") !== (header === NAME);
  const ariaSort = header !== sortedHeader() ? null : isRising ? "ascending" : "descending";
  return element(
    "th",
    { title: packed.profile().columns[index - 1]?.meaning ?? "", className: classOf(header), ariaSort },
    button(header, () => choose({ sort: sortOf() === header ? `-${header}` : header })),
  );
}

function tableRow(row: FunctionRow): HTMLElement {
  const [link, classes] = [functionLink(row.name), headers().map(classOf)];
  if (row.errors.length > 0) link.append(element("span", { className: "error" }, ` ${row.errors.join(" ")}`));
  const cells = row.values.map((_, column) =>
    element("td", { className: classes[column + 1] ?? "" }, cellText(row, column)),
  );
  const drawn = element(
    "tr",
    { onclick: ({ target }) => link.contains(target as Node) || link.click() },
    element("td", {}, link),
    ...cells,
  );
  drawn.dataset.name = row.name;
  return drawn;
}

function drawTable(limit: number): void {
  const [found, hadFocus] = [matching(), scroller.contains(document.activeElement)];
  const body = element("tbody", {}, ...found.slice(0, limit).map(tableRow));
  const top = element("thead", {}, element("tr", {}, ...headers().map(headerCell)));
  scroller.replaceChildren(
    found.length === 0 ? hint("There is no function to show.") : element("table", { id: "report" }, top, body),
  );
  const sorted = top.querySelector<HTMLElement>("[aria-sort] button");
  makeOneTabStop(scroller, hadFocus ? sorted : body.querySelector("button"));
  if (hadFocus) sorted?.focus();
  more.hidden = found.length <= limit;
  more.textContent = `Show all ${found.length}`;
}

function drawLegend(): void {
  const meanings = [
    ...packed.profile().columns,
    { header: "~ and \u2264", meaning: "An estimate, and the most that it can be" },
    { header: "? and \u2265", meaning: "The trace does not give this figure, or gives it only for some of the calls" },
  ];
  legend.append(...meanings.flatMap(({ header, meaning }) => [element("dt", {}, header), element("dd", {}, meaning)]));
  sorter.append(...headers().map((header) => new Option(`By ${header}`, header)));
}

function draw(): void {
  if (drawnFor === "") drawLegend();
  if (drawnFor !== `${sortOf()} ${chosen("search")}`) {
    drawnFor = `${sortOf()} ${chosen("search")}`;
    drawTable(FIRST_ROWS);
    sorter.value = sortedHeader();
    scroller.scrollTop = 0;
  }
  const label = selectedLabel();
  for (const row of scroller.querySelectorAll<HTMLElement>("tbody tr"))
    row.classList.toggle("selected", row.dataset.name === label);
  scroller.querySelector(".selected")?.scrollIntoView({ block: "nearest" });
}

withArrowKeys(scroller);

export const reportView: View = {
  title: "Report",
  element: element(
    "section",
    {},
    controlRow(
      sorter,
      more,
      element("details", { className: "hint" }, element("summary", {}, "What the columns mean"), legend),
    ),
    scroller,
  ),
  draw,
  step(direction) {
    const all = matching();
    const index = all.findIndex(({ name }) => name === selectedLabel());
    const next = all.at(index < 0 ? Math.min(direction, 0) : (index + direction) % all.length);
    if (next !== undefined) choose({ ...NO_SELECTION, function: next.name }, "step");
  },
  found: () => plural(matching().length, "function"),
};
