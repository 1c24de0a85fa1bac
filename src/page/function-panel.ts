import { formatDuration, plural } from "../base/duration.ts";
import { fullTaskLabel, taskLabel } from "../model/task.ts";
import { printable } from "../output/printable.ts";
import { choose, chosen } from "./address.ts";
import { button, element, figureList, hint } from "./dom.ts";
import { durationPlot } from "./duration-plot.ts";
import type { FlamePath } from "./flame-tree.ts";
import { flamePaths } from "./flame-tree.ts";
import { head, packed, table, trace } from "./loaded.ts";
import { cellText } from "./report-view.ts";
import { functionLink, NO_SELECTION } from "./selection.ts";

const [FIRST_CALLS, MORE_CALLS] = [10, 200];
const MAX_NEIGHBOURS = 12;

/** The functions next to this one in the flame graph, by the time of the calls between the two. */
function neighbours(title: string, edges: readonly (readonly [name: string, path: FlamePath])[]): HTMLElement[] {
  const sums = new Map<string, { calls: number; value: number }>();
  for (const [name, path] of edges) {
    const { calls = 0, value = 0 } = sums.get(name) ?? {};
    sums.set(name, { calls: calls + path.calls, value: value + path.value });
  }
  const { flameUnit } = packed.profile();
  const mark = packed.hasOnlyReturns || flamePaths().some(({ hasMore }) => hasMore) ? "\u2265" : "";
  const rows = [...sums]
    .sort(([, a], [, b]) => b.value - a.value)
    .slice(0, MAX_NEIGHBOURS)
    .map(([name, { calls, value }]) => {
      const figures = [
        calls === 0 ? "" : mark + plural(calls, "call"),
        flameUnit === "calls" || value === 0 ? "" : mark + formatDuration(value),
      ];
      return element(
        "tr",
        {},
        element("td", {}, functionLink(name)),
        ...figures.map((text) => element("td", {}, text)),
      );
    });
  const rest = sums.size > rows.length ? [hint(`and ${sums.size - rows.length} more`)] : [];
  return rows.length === 0 ? [] : [element("h3", {}, title), element("table", {}, ...rows), ...rest];
}

/** A call that never returned ranks by how long it had lasted. */
function lastedNs(row: number): number {
  const ns = table.durationNs[row] as number;
  if (ns >= 0) return ns;
  const { calls, row: own, placedStartNs } = packed.storedAt(row);
  return calls.lastedNs(
    own,
    calls.isOpen(own) ? packed.evidence().of(calls.task).lastSeenNs(calls.task.pid, placedStartNs) : 0,
  );
}

function callRow(row: number, tag = ""): HTMLElement {
  const call = packed.storedAt(row);
  const { durationNs, placedStartNs, errno, calls } = call;
  const time =
    durationNs !== null || lastedNs(row) === 0 ? formatDuration(durationNs) : `\u2265${formatDuration(lastedNs(row))}`;
  const open = (): void =>
    choose({ ...NO_SELECTION, call: row, view: chosen("view") === "timeline" ? "timeline" : "" });
  const who = printable(calls.task.pid ? taskLabel(calls.task.pid, calls.commAt(call.row)) : fullTaskLabel(calls.task));
  return element(
    "tr",
    {},
    element("td", {}, button(`${time}${tag}`, open, "link")),
    element("td", { className: "error" }, errno === null ? "" : trace.machine.errorName(errno)),
    element("td", {}, who),
    element("td", { className: "hint" }, placedStartNs === null ? "" : trace.clock.format(placedStartNs)),
  );
}

function callList(rows: readonly number[]): HTMLElement[] {
  if (rows.length === 0) return [hint("The page has none of its calls.")];
  const times = Float64Array.from(rows, lastedNs);
  const sorted = Array.from(rows.keys())
    .sort((a, b) => (times[b] as number) - (times[a] as number))
    .map((index) => rows[index] as number);
  const list = element("table", { id: "calls" });
  let shown = 0;
  const add = (count: number): void => {
    list.append(...sorted.slice(shown, shown + count).map((row) => callRow(row)));
    shown += count;
    more.hidden = shown >= sorted.length;
  };
  const more = button("Show more", () => add(MORE_CALLS));
  add(FIRST_CALLS);
  const failed = new Map(
    sorted.toReversed().flatMap((row) => (table.errno[row] === 0 ? [] : [[table.errno[row], row] as const])),
  );
  const timed = sorted.filter((row) => (table.durationNs[row] as number) >= 0);
  const typical =
    head.lacksCalls || timed.length <= FIRST_CALLS ? [] : [callRow(timed[timed.length >> 1] as number, " (typical)")];
  const others = [
    ...typical,
    ...[...failed.values()].filter((row) => sorted.indexOf(row) >= FIRST_CALLS).map((row) => callRow(row)),
  ];
  return [
    element("h3", {}, `${plural(rows.length, "call")}${head.lacksCalls ? " in the page" : ""}, the slowest first`),
    list,
    more,
    ...(others.length === 0 ? [] : [element("h3", {}, "Other calls to look at"), element("table", {}, ...others)]),
  ];
}

export function functionPanel(label: string): (HTMLElement | SVGElement)[] {
  const { rows, columns } = packed.profile();
  const row = rows.find(({ name }) => name === label);
  const fn = [...trace.symbols.all()].find((one) => one.label === label);
  const calls = fn === undefined && label !== "?" ? [] : packed.rowsOf(fn ?? null);
  const paths = flamePaths().filter(({ name, parent }) => name === label && parent !== null);
  return [
    row === undefined
      ? hint("The report has no row for it: it was seen only as a caller, or is among those left out.")
      : figureList(columns.map(({ header }, column) => [header, cellText(row, column)])),
    ...callList(calls),
    ...durationPlot(calls),
    ...neighbours(
      "Called from",
      paths.flatMap((path) => (path.parent?.parent ? [[path.parent.name, path] as const] : [])),
    ),
    ...neighbours(
      "Calls",
      paths.flatMap(({ children }) => children.map((child) => [child.name, child] as const)),
    ),
  ];
}
