import { HAS_START, HAS_TIMES } from "../analysis/store/row-columns.ts";
import { formatDuration, plural } from "../base/duration.ts";
import { fnName } from "../model/symbols.ts";
import { fullTaskLabel } from "../model/task.ts";
import { printable } from "../output/printable.ts";
import { chosen, chosenIndex } from "./address.ts";
import { checkbox, dropdown } from "./controls.ts";
import { button, controlRow, element, hint, linePixels, onKeys } from "./dom.ts";
import type { Hiding } from "./graph-lines.ts";
import { FOLDED, GraphLines, HIDDEN, OPEN, rowPieces, separatorText, WHOLE } from "./graph-lines.ts";
import { packed, table, trace } from "./loaded.ts";
import { Scroller } from "./scroller.ts";
import { errorMatches, foundRows, searchMatches } from "./search.ts";
import type { View } from "./selection.ts";
import { selectedRow, selectRow } from "./selection.ts";
import { BEGINS, CLOSES, lineOf, SEPARATES } from "./unpack-calls.ts";

const DEPTHS = [1, 2, 3, 4, 5, 6, 8, 10, 15];
const LEAST_TIMES_NS = [1e3, 1e4, 1e5, 1e6, 1e7, 1e8];
/** A menu of more tasks is of no use. The panel of a call has a button for its task. */
const LISTED_TASKS = 200;

const lines = new GraphLines(packed);
const scroller = new Scroller(drawLines);
const list = Object.assign(scroller.element, { id: "graph", role: "tree", ariaLabel: "The graph" });
const place = element("p", { className: "hint details" });
const hasTimes = table.flags.some((flags) => flags & HAS_START);
let drawnFor = { hiding: "", depth: "", row: null as number | null };

const hiding = (): Hiding => ({
  depth: Number(chosen("depth")) || Number.POSITIVE_INFINITY,
  minNs: Number(chosen("min")) || 0,
  irqs: chosen("irqs") !== "",
  noise: chosen("noise") !== "",
  onlyTask: chosenIndex("only", packed.tasks.length),
});

const indexOfRow = (row: number | null): number => (row === null ? -1 : lines.shown.indexOf(lineOf(row, BEGINS)));

/** The calls that a line is inside of. */
function contextOf(line: number): string {
  const inside = [...table.ancestorsOf(line >> 2), ...((line & 3) === CLOSES ? [line >> 2] : [])];
  const names = inside.map((row) => fnName(packed.storedAt(row).fn));
  return names.length === 0
    ? ""
    : ` in ${(names.length > 4 ? [...names.slice(0, 2), "...", ...names.slice(-2)] : names).join(" > ")}`;
}

const separatorLine = (line: number, next: number): HTMLElement =>
  element(
    "div",
    { className: "line separator" },
    element("span", {}, printable(separatorText(packed, line >> 2))),
    element("span", { className: "comment" }, printable(contextOf(next))),
  );

function rowLine(line: number): HTMLElement {
  const [row, isClose] = [line >> 2, (line & 3) === CLOSES];
  const [state, level, isSelected] = [lines.states[row], table.level[row] as number, row === selectedRow()];
  const pieces = rowPieces(packed, row, isClose ? "close" : state === OPEN ? "open" : "leaf");
  const isStamped = !isClose && (table.flags[row] as number) & (table.isNote(row) ? HAS_TIMES : HAS_START);
  const folder = isClose || state === WHOLE ? "" : state === OPEN ? "open" : "folded";
  const drawn = element(
    "div",
    { className: `line${isSelected ? " selected" : ""}${!isClose && searchMatches()?.isMatch[row] ? " found" : ""}` },
    element(
      "span",
      { className: "stamp", hidden: !hasTimes },
      isStamped ? trace.clock.format(table.startNs[row] as number) : "",
    ),
    element("span", { className: "indent" }),
    element("span", { className: `folder ${folder}` }),
    ...pieces.map(([className, text]) => element("span", { className }, printable(text))),
    element("span", { className: "inside", hidden: state !== FOLDED }, `+${(table.size[row] as number) - 1}`),
  );
  drawn.dataset.row = String(row);
  drawn.style.setProperty("--level", String(level));
  if (isClose) return drawn;
  const ariaExpanded = folder === "" ? null : String(state === OPEN);
  return Object.assign(drawn, {
    id: `row${row}`,
    role: "treeitem",
    ariaLevel: String(level + 1),
    ariaSelected: String(isSelected),
    ariaExpanded,
  });
}

function drawLines(): void {
  const [{ shown }, { top, height }, pixels] = [lines, scroller, linePixels()];
  const first = Math.floor(top / pixels);
  const drawn = Array.from(shown.subarray(first, Math.ceil((top + height) / pixels)), (line, index) =>
    (line & 3) === SEPARATES ? separatorLine(line, shown[first + index + 1] as number) : rowLine(line),
  );
  const all = element("div", { className: "lines" }, ...drawn);
  all.style.marginTop = `${first * pixels - top}px`;
  scroller.window.replaceChildren(
    shown.length > 0 ? all : hint(table.rows === 0 ? "There is no call to show." : "All calls are hidden."),
  );
  const topLine = shown.subarray(first).find((line) => (line & 3) !== SEPARATES);
  place.textContent =
    topLine === undefined
      ? ""
      : printable(`At the top: ${fullTaskLabel(packed.taskAt(topLine >> 2).task)}${contextOf(topLine)}`);
  list.setAttribute("aria-activedescendant", `row${selectedRow()}`);
}

function relayOut(): void {
  lines.update(hiding());
  scroller.resize(lines.shown.length * linePixels());
}

function draw(): void {
  const now = { hiding: JSON.stringify(hiding()), depth: chosen("depth"), row: selectedRow() };
  const [isRefiltered, hasMoved] = [now.hiding !== drawnFor.hiding, now.row !== drawnFor.row];
  if (now.depth !== drawnFor.depth) lines.folds.clear();
  if (isRefiltered) {
    lines.revealed = [];
    relayOut();
  }
  if (hasMoved && now.row !== null && lines.states[now.row] === HIDDEN) {
    lines.revealed = [...table.ancestorsOf(now.row), now.row];
    for (const above of table.ancestorsOf(now.row)) lines.folds.set(above, false);
    relayOut();
  }
  scroller.resize(lines.shown.length * linePixels());
  // Where the selection itself has just been hidden, the view stays with the nearest call around it.
  const near =
    now.row === null
      ? undefined
      : [...table.ancestorsOf(now.row), now.row].findLast((row) => lines.states[row] !== HIDDEN);
  if ((hasMoved || isRefiltered) && near !== undefined) {
    const top = indexOfRow(near) * linePixels();
    scroller.reveal(top, top + linePixels());
  }
  drawnFor = now;
  drawLines();
}

function setFolded(row: number, isFolded: boolean): void {
  lines.folds.set(row, isFolded);
  relayOut();
  drawLines();
}

/** Selects the call or the note that is so many lines on. */
function move(count: number): void {
  const { shown } = lines;
  const from = indexOfRow(selectedRow());
  const wanted = from < 0 ? Math.ceil(scroller.top / linePixels()) : from + count;
  const start = Math.max(0, Math.min(shown.length - 1, wanted));
  for (const step of [Math.sign(count), -Math.sign(count)]) {
    let index = start;
    while (index >= 0 && index < shown.length && ((shown[index] as number) & 3) !== BEGINS) index += step;
    if (shown[index] === undefined) continue;
    selectRow((shown[index] as number) >> 2, "move");
    return;
  }
}

/** Does something with the selected row, if there is one. */
const withRow = (action: (row: number, state: number | undefined) => void) => (): void => {
  const row = selectedRow();
  if (row !== null) action(row, lines.states[row]);
};

const pageLines = (): number => Math.floor(scroller.height / linePixels()) - 1;

onKeys(list, {
  ArrowDown: () => move(1),
  ArrowUp: () => move(-1),
  PageDown: () => move(pageLines()),
  PageUp: () => move(-pageLines()),
  End: () => move(lines.shown.length),
  Home: () => move(-lines.shown.length),
  ArrowRight: withRow((row, state) => (state === FOLDED ? setFolded(row, false) : move(1))),
  ArrowLeft: withRow((row, state) => {
    if (state === OPEN) setFolded(row, true);
    else if (table.parent[row] !== -1) selectRow(table.parent[row] as number, "move");
  }),
  Enter: withRow((row, state) => setFolded(row, state === OPEN)),
});

list.onclick = ({ target }) => {
  const row = Number((target as Element).closest<HTMLElement>("[data-row]")?.dataset.row ?? -1);
  // Someone who has dragged over text wants to copy it.
  if (row < 0 || getSelection()?.isCollapsed === false) return;
  if ((target as Element).matches(".open, .folded, .inside")) {
    setFolded(row, lines.states[row] === OPEN);
    return;
  }
  // The line that was clicked is in view, though the call's first line may not be.
  drawnFor.row = row;
  selectRow(row);
};

const busiest = packed.tasks.toSorted((a, b) => b.length - a.length).slice(0, LISTED_TASKS);
const taskMenu = dropdown("only", "Task", [
  ["", "All tasks"],
  ...busiest.map(({ task }) => [task.index, printable(fullTaskLabel(task))] as const),
]);
const hasErrors = table.errno.some((errno, row) => errno !== 0 && !table.isNote(row));

export const graphView: View = {
  title: "Graph",
  element: element(
    "section",
    {},
    controlRow(
      dropdown("depth", "Depth", [
        ["", "All levels"],
        ...DEPTHS.map((depth) => [depth, plural(depth, "level")] as const),
      ]),
      dropdown("min", "Least time", [
        ["", "Any time"],
        ...LEAST_TIMES_NS.map((ns) => [ns, `From ${formatDuration(ns)}`] as const),
      ]),
      Object.assign(taskMenu, { hidden: packed.tasks.length < 2 }),
      checkbox("irqs", "Interrupts", true),
      checkbox("noise", "Locks and RCU", true),
      Object.assign(
        button("Next error", () => errorMatches().step(1)),
        { hidden: !hasErrors, title: "The key e, or E for the one before" },
      ),
    ),
    list,
    place,
  ),
  draw,
  step: (direction) => searchMatches()?.step(direction),
  found: foundRows,
};
