import { formatDuration, plural } from "../../../base/duration.ts";
import type { FunctionDetails, FunctionRow, Neighbour } from "../page-data.ts";
import { drawCalls, foldButtons, markMatches } from "./calls.ts";
import { button, element, svgElement } from "./dom.ts";
import { choose, chosen, data, onChange, textOf } from "./page.ts";
import { cellText, functionLink } from "./report.ts";

const PLOT = { left: 52, width: 300, top: 8, height: 110 } as const;

function neighbours(title: string, list: readonly Neighbour[], none: string): HTMLElement {
  const rows = list.map(([name, calls, ns]) => {
    const figures = [calls === 0 ? "" : plural(calls, "call"), ns === 0 ? "" : formatDuration(ns)];
    return element(
      "tr",
      {},
      element("td", {}, textOf(name).startsWith("(") ? textOf(name) : functionLink(textOf(name))),
      ...figures.map((text) => element("td", {}, text)),
    );
  });
  return element(
    "div",
    {},
    element("h3", {}, title),
    rows.length === 0 ? element("p", { className: "hint" }, none) : element("table", {}, ...rows),
  );
}

/** Durations differ by powers of ten, so their axis is logarithmic. */
function plot({ points }: FunctionDetails): HTMLElement {
  const title = element("h3", {}, "Duration over time");
  if (data.span === null || points.length === 0) {
    const reason =
      data.flameUnit === "calls"
        ? "The trace has no durations."
        : data.span === null
          ? "The trace has no timestamps; record with funcgraph-abstime."
          : "No call has both a time and a duration.";
    return element("div", {}, title, element("p", { className: "hint" }, reason));
  }
  const powers = points.map(([, ns]) => Math.log10(Math.max(1, ns)));
  const [low, high] = [Math.floor(Math.min(...powers)), Math.floor(Math.max(...powers)) + 1];
  const yOf = (power: number): number => PLOT.top + (PLOT.height * (high - power)) / (high - low);
  const label = (x: number, y: number, anchor: string, text: string): SVGElement =>
    svgElement("text", { x, y, "text-anchor": anchor }, text);
  const grid = Array.from({ length: high - low + 1 }, (_, step) => [
    svgElement("path", { d: `M${PLOT.left} ${yOf(low + step)}h${PLOT.width}` }),
    label(PLOT.left - 5, yOf(low + step) + 4, "end", formatDuration(10 ** (low + step))),
  ]);
  const dots = points.map(([place, ns], index) =>
    svgElement(
      "circle",
      { cx: PLOT.left + (PLOT.width * place) / 1000, cy: yOf(powers[index] ?? 0), r: 2.5 },
      svgElement("title", {}, formatDuration(ns)),
    ),
  );
  const bottom = PLOT.top + PLOT.height + 16;
  const ends = [
    label(PLOT.left, bottom, "start", data.span[0]),
    label(PLOT.left + PLOT.width, bottom, "end", data.span[1]),
  ];
  const picture = svgElement(
    "svg",
    {
      id: "plot",
      role: "img",
      "aria-label": "Durations over time",
      viewBox: `0 0 ${PLOT.left + PLOT.width + 6} ${bottom + 4}`,
    },
    ...grid.flat(),
    ...ends,
    ...dots,
  );
  return element(
    "div",
    {},
    title,
    picture,
    element("p", { className: "hint" }, "The slowest and the quickest call of each stretch of time."),
  );
}

function contents(row: FunctionRow | undefined): (HTMLElement | string)[] {
  if (row === undefined)
    return [
      element(
        "p",
        { className: "hint" },
        "The report has no row for it: it was seen only as a caller, or is among those left out.",
      ),
    ];
  const figures = element(
    "p",
    {},
    data.columns.map(({ header }, column) => `${header}\u00a0${cellText(row, column)}`).join(", "),
  );
  const { details } = row;
  if (details === null)
    return [
      figures,
      element("p", { className: "hint" }, "The page has no room for more. Make one with -F and this function."),
    ];
  const trees = drawCalls(details.calls, "calls");
  return [
    figures,
    ...(details.calls.length === 0 ? [] : [element("h3", {}, "Single calls", ...foldButtons(trees)), trees]),
    element(
      "div",
      { className: "cards" },
      plot(details),
      neighbours("Called from", details.callers, "It is an outermost call."),
      neighbours("Calls", details.callees, "Nothing that was traced."),
    ),
  ];
}

export const functionPanel = element("aside", {
  id: "function",
  tabIndex: -1,
  hidden: true,
  ariaLabel: "The chosen function",
});
let [shown, opener] = ["", null as Element | null];

const close = (): void => choose({ function: "" });

onChange(() => {
  const name = chosen("function");
  if (name !== shown) {
    const active = document.activeElement;
    if (!functionPanel.contains(active)) opener = active;
    shown = name;
    functionPanel.hidden = name === "";
    functionPanel.replaceChildren(
      element("h2", {}, element("span", {}, name), button("Close", close)),
      ...contents(data.rows.find((row) => textOf(row.name) === name)),
    );
    functionPanel.scrollTop = 0;
    // Someone who is moving through the flame graph or the matches stays there.
    if (name !== "" && active?.classList.contains("link")) functionPanel.focus();
    // The flame graph is drawn anew for each step, so its frame is no longer the one that had the focus.
    else if (name === "" && opener instanceof SVGElement)
      document.querySelector<SVGElement>('#flame [tabindex="0"]')?.focus();
    else if (name === "" && opener instanceof HTMLElement) opener.focus();
  }
  markMatches(functionPanel);
});
addEventListener("keydown", ({ key }) => key === "Escape" && shown !== "" && close());
