import { formatDuration, plural } from "../../../base/duration.ts";
import type { PageData } from "../page-data.ts";
import { element, type View } from "./dom.ts";

/** Thousands of table rows would take longer to lay out than all the rest. */
const FIRST_ROWS = 200;
const BY_NAME = -1;

export function reportView({ columns, rows, sortedBy }: PageData): View {
  let [column, direction, term, limit] = [Math.max(0, sortedBy), -1, "", FIRST_ROWS];
  const body = element("tbody");
  const more = element("button", { onclick: () => draw(Number.POSITIVE_INFINITY) });
  const headers = ["function", ...columns.map(({ header }) => header)].map((header, index) =>
    element("th", {}, element("button", { onclick: () => sortBy(index - 1) }, header)),
  );

  function sortBy(clicked: number): void {
    direction = clicked === column ? -direction : clicked === BY_NAME ? 1 : -1;
    column = clicked;
    draw(limit);
  }

  function draw(newLimit: number): number {
    limit = newLimit;
    const matching = rows
      .filter(({ name }) => name.toLowerCase().includes(term))
      .sort(
        (a, b) =>
          direction *
          (column === BY_NAME ? a.name.localeCompare(b.name) : (a.values[column] ?? -1) - (b.values[column] ?? -1)),
      );
    body.replaceChildren(
      ...matching.slice(0, limit).map(({ name, values }) => {
        const cells = values.map((value, index) => (columns[index]?.isTime ? formatDuration(value) : String(value)));
        return element("tr", {}, ...[name, ...cells].map((text) => element("td", {}, text)));
      }),
    );
    for (const [index, header] of headers.entries()) {
      header.ariaSort = index - 1 !== column ? null : direction > 0 ? "ascending" : "descending";
    }
    more.hidden = matching.length <= limit;
    more.textContent = `Show all ${matching.length}`;
    return matching.length;
  }

  draw(limit);
  const table = element("table", { id: "report" }, element("thead", {}, element("tr", {}, ...headers)), body);
  return {
    section: element("section", {}, element("h2", {}, "Report", more), element("div", { className: "scroll" }, table)),
    search(newTerm) {
      term = newTerm;
      return plural(draw(FIRST_ROWS), "function");
    },
  };
}
