import { formatDuration, plural } from "../../../base/duration.ts";
import type { FunctionRow } from "../page-data.ts";
import { button, element, makeOneTabStop, withArrowKeys } from "./dom.ts";
import { choose, chosen, data, isSearched, onChange, textOf } from "./page.ts";

/** Thousands of table rows would take longer to lay out than all the rest. */
const FIRST_ROWS = 200;
const NAME = "function";

const { columns, rows, sortedBy } = data;
const names = [NAME, ...columns.map(({ header }) => header)];
let [limit, drawnFor] = [FIRST_ROWS, ""];

/** In the address, a minus stands before a column that is sorted the other way round. */
const sortOf = (): string =>
  chosen("sort") ||
  (chosen("measured") && names.includes("self-cpu") ? "self-cpu" : (columns[sortedBy]?.header ?? NAME));

export function cellText({ values, marks }: FunctionRow, column: number): string {
  const value = values[column] ?? null;
  return `${marks[column]?.replace(">=", "\u2265").replace("<=", "\u2264") ?? ""}${columns[column]?.isTime ? formatDuration(value) : value}`;
}

export const functionLink = (name: string): HTMLElement =>
  Object.assign(
    button(name, () => choose({ function: name }), "link"),
    { title: name },
  );

function matching(): FunctionRow[] {
  const sort = sortOf();
  const [column, direction] = [names.indexOf(sort.replace(/^-/, "")) - 1, sort.startsWith("-") ? -1 : 1];
  const found = rows.filter((row) => chosen("search").trim() === "" || [row.name, ...row.errors].some(isSearched));
  if (column < 0) return found.sort((a, b) => direction * textOf(a.name).localeCompare(textOf(b.name)));
  const isUnknown = (row: FunctionRow): number => Number(row.values[column] === null);
  return found.sort(
    (a, b) => isUnknown(a) - isUnknown(b) || direction * ((b.values[column] ?? 0) - (a.values[column] ?? 0)),
  );
}

const body = element("tbody");
const more = button("", () => {
  limit = Number.POSITIVE_INFINITY;
  draw();
});
const headers = names.map((name, index) =>
  element(
    "th",
    { title: columns[index - 1]?.meaning ?? "" },
    button(name, () => choose({ sort: sortOf() === name ? `-${name}` : name })),
  ),
);
const scroller = element(
  "div",
  { className: "scroll" },
  element("table", { id: "report" }, element("thead", {}, element("tr", {}, ...headers)), body),
);

/** A phone has room for one figure beside the name. */
const classOf = (index: number): string => (index === 0 || names[index] === sortOf().replace(/^-/, "") ? "" : "minor");

const sorter = element(
  "select",
  { id: "sorter", ariaLabel: "Sort by", onchange: () => choose({ sort: sorter.value }) },
  ...names.slice(1).map((name) => element("option", {}, name)),
);
withArrowKeys(scroller);

function draw(): void {
  const found = matching();
  body.replaceChildren(
    ...found.slice(0, limit).map((row) => {
      const name = functionLink(textOf(row.name));
      if (row.errors.length > 0)
        name.append(element("span", { className: "error" }, ` ${row.errors.map(textOf).join(" ")}`));
      const cells = row.values.map((_, column) =>
        element("td", { className: classOf(column + 1) }, cellText(row, column)),
      );
      return element(
        "tr",
        { onclick: ({ target }) => name.contains(target as Node) || name.click() },
        element("td", {}, name),
        ...cells,
      );
    }),
  );
  for (const [index, header] of headers.entries()) {
    header.className = classOf(index);
    const isRising = sortOf().startsWith("-") !== (index === 0);
    header.ariaSort = names[index] !== sortOf().replace(/^-/, "") ? null : isRising ? "ascending" : "descending";
  }
  sorter.value = sortOf().replace(/^-/, "");
  makeOneTabStop(scroller, body.querySelector("button"));
  more.hidden = found.length <= limit;
  more.textContent = `Show all ${found.length}`;
}

onChange(() => {
  const wanted = `${sortOf()} ${chosen("search")}`;
  if (wanted === drawnFor) return;
  [limit, drawnFor] = [FIRST_ROWS, wanted];
  draw();
  scroller.scrollTop = 0;
});

export const foundInReport = (): string => plural(matching().length, "function");

const legend = element(
  "details",
  { className: "hint" },
  element("summary", {}, "What the columns mean"),
  element(
    "dl",
    {},
    ...[
      ...columns,
      { header: "~ and \u2264", meaning: "An estimate, and the most that it can be" },
      {
        header: "? and \u2265",
        meaning: "The trace does not give this figure, or gives it only for some of the calls",
      },
    ].flatMap(({ header, meaning }) => [element("dt", {}, header), element("dd", {}, meaning)]),
  ),
);

export const reportSection = element("section", {}, element("h2", {}, "Report", sorter, more), legend, scroller);
