// The panel beside the views, which says all about the selection.

import { formatDuration } from "../base/duration.ts";
import type { Call } from "../model/call.ts";
import { fnName, labelOf } from "../model/symbols.ts";
import { fullTaskLabel, taskLabel } from "../model/task.ts";
import { noteText, retvalText } from "../output/phrases.ts";
import { printable } from "../output/printable.ts";
import { choose, chosen, watch } from "./address.ts";
import { mailExcerpt } from "./answers.ts";
import { currentAnswer, onAnswer } from "./current-answer.ts";
import { button, controlRow, element, figureList, hint } from "./dom.ts";
import { functionPanel } from "./function-panel.ts";
import { packed, table, trace } from "./loaded.ts";
import { NO_SELECTION, selectedLabel, selectedRow, selectRow } from "./selection.ts";
import { sourcePanel } from "./source-panel.ts";
import { zoomToSelection } from "./timeline-view.ts";

const heading = element("h2");
const contents = element("div");
const answer = element("div", { id: "answer" });
const close = button("Close", () => choose(NO_SELECTION));

export const panel = element(
  "aside",
  { id: "panel", ariaLabel: "The selection" },
  element("header", {}, heading, close),
  contents,
);

/** A row of an account or of a table goes on beneath its own text, and not beneath its figures. */
function answerLine(line: string): HTMLElement {
  const [figures] = /^.* {2}(?=\S)/.exec(line) ?? [];
  if (figures === undefined) return element("p", {}, line);
  const row = element(
    "div",
    { className: "row" },
    element("span", {}, figures),
    element("span", {}, line.slice(figures.length)),
  );
  const percent = /(\d+)% +$/.exec(figures)?.[1];
  if (percent !== undefined) row.style.setProperty("--share", `${percent}%`);
  return row;
}

function mailButton(row: number): HTMLElement[] {
  const excerpt = element("textarea", {
    id: "excerpt",
    readOnly: true,
    hidden: true,
    rows: 8,
    wrap: "off",
    ariaLabel: "The excerpt",
  });
  const copy = button("Copy for mail", async () => {
    excerpt.value = mailExcerpt(packed, row);
    excerpt.hidden = false;
    excerpt.select();
    // A page that is served without https has no clipboard.
    copy.textContent =
      (await navigator.clipboard?.writeText(excerpt.value).then(
        () => "Copied",
        () => undefined,
      )) ?? "Press Ctrl-C";
  });
  return [copy, excerpt];
}

function callFigures(call: Call): HTMLElement {
  const { durationNs, selfNs, runningNs, offCpuNs, irqNs, netNs, task, comm, cpu, startNs, retval } = call;
  // With returns alone, short calls, sleeps and interrupts were never recorded.
  const [atLeast, atMost] = task.recording.hasOnlyReturns ? ["\u2265", "\u2264"] : ["", ""];
  const time = (ns: number | null, mark = ""): string => (ns === null ? "?" : mark + formatDuration(ns));
  return figureList([
    ["task", printable(task.pid ? taskLabel(task.pid, comm ?? task.comm) : fullTaskLabel(task))],
    ["cpu", String(cpu ?? "?")],
    ["start", startNs === null ? "?" : trace.clock.format(startNs)],
    ["total", time(durationNs)],
    ["self", time(selfNs, atMost)],
    ["net", time(durationNs === null ? null : netNs, "~")],
    ["running", time(runningNs, atMost)],
    ["off-cpu", time(offCpuNs, atLeast)],
    ["irq", time(irqNs, atLeast)],
    ...(retval === null ? [] : [["result", printable(retvalText(retval, trace).slice(2))] as const]),
  ]);
}

function callPanel(row: number): HTMLElement[] {
  const stored = packed.storedAt(row);
  const callers = table
    .ancestorsOf(row)
    .flatMap((above) => [" > ", button(printable(fnName(packed.storedAt(above).fn)), () => selectRow(above), "link")]);
  const path = element("p", { className: "callers", hidden: callers.length === 0 }, "in ", ...callers.slice(1));
  if (stored.isNote)
    return [
      element(
        "pre",
        { className: "args" },
        noteText(stored.calls.noteAt(stored.row), "us").split("\n").map(printable).join("\n"),
      ),
      path,
    ];
  const call = stored.restore();
  const [copy, excerpt] = mailButton(row) as [HTMLElement, HTMLElement];
  const showOnTimeline = (): void => {
    choose({ view: "timeline" });
    zoomToSelection("start");
  };
  return [
    answer,
    controlRow(
      button("On the timeline", showOnTimeline),
      button("All its calls", () => choose({ ...NO_SELECTION, function: labelOf(call.fn) })),
      Object.assign(
        button("Only this task", () => choose({ view: "", only: call.task.index })),
        { hidden: packed.tasks.length < 2 },
      ),
      copy,
    ),
    excerpt,
    callFigures(call),
    element("pre", { className: "args", hidden: call.args === null }, printable(call.args?.text ?? "")),
    path,
    ...sourcePanel(row),
  ];
}

watch(["call", "task", "function"], () => {
  const [row, task, label, hadFocus] = [
    selectedRow(),
    chosen("task"),
    selectedLabel(),
    panel.contains(document.activeElement),
  ];
  panel.hidden = row === null && task === "" && label === "";
  heading.textContent = printable(
    label || (row !== null ? "Event" : /^\d+$/.test(task) ? `Task ${task}` : "The recording"),
  );
  answer.replaceChildren(hint("Working out where its time went\u2026"));
  contents.replaceChildren(
    ...(row !== null ? callPanel(row) : task !== "" ? [answer] : label === "" ? [] : functionPanel(label)),
  );
  panel.scrollTop = 0;
  // What had the focus is gone, and the Tab key would start again at the top of the page.
  if (hadFocus) (panel.hidden ? document.querySelector<HTMLElement>('main [tabindex="0"]') : close)?.focus();
});

onAnswer(() => answer.replaceChildren(...(currentAnswer()?.lines ?? []).map(answerLine)));
