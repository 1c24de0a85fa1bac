import { HAS_IRQS_OFF, HAS_PREEMPTION_OFF } from "../analysis/store/row-columns.ts";
import type { Span } from "../analysis/why/reason.ts";
import { formatDuration } from "../base/duration.ts";
import { printable } from "../output/printable.ts";
import type { Choice } from "./address.ts";
import { choose, chosen } from "./address.ts";
import type { Answer } from "./answers.ts";
import { currentAnswer } from "./current-answer.ts";
import { button, controlRow, element, onKeys } from "./dom.ts";
import { onGestures } from "./gestures.ts";
import { rowPieces } from "./graph-lines.ts";
import { packed, table } from "./loaded.ts";
import { Scroller } from "./scroller.ts";
import { foundRows, searchMatches } from "./search.ts";
import type { View } from "./selection.ts";
import { NO_SELECTION, selectedRow } from "./selection.ts";
import { TimePainter } from "./time-painter.ts";
import type { Placed } from "./timeline-layout.ts";
import {
  AXIS_PIXELS,
  isTask,
  LANE_PIXELS,
  lanesOffset,
  layOut,
  STATE_PIXELS,
  selectedTrack,
} from "./timeline-layout.ts";
import { drawTimeline, stateText } from "./timeline-picture.ts";
import { type Spans, taskTracks, times, wholeSpan } from "./tracks.ts";

const LEAST_SPAN_NS = 50;
const KEY_ZOOM = 1.6;
const HINT = "The wheel or a pinch zooms, and a drag moves. Keys: + and -, the arrows, f for the selection, 0 for all.";

const canvas = element("canvas", { role: "img", ariaLabel: "Calls and states of tasks over time" });
const scroller = new Scroller(paint);
const details = element("p", { className: "hint details" }, HINT);
const legend = element("span", { className: "legend hint" });
Object.assign(scroller.element, { id: "timeline", ariaLabel: "The timeline" });
scroller.window.append(canvas);

let layout: Placed[] = [];
let laidOutFor = { selection: "", answer: null as Answer | null };
let isPaintDue = false;

const namesPixels = (): number => Math.min(170, Math.round(0.27 * scroller.element.clientWidth));
const timePixels = (): number => scroller.element.clientWidth - namesPixels();

function shownSpan(): Span {
  const [fromNs = Number.NaN, toNs = Number.NaN] = chosen("range").split("_").map(Number);
  return fromNs < toNs && Number.isFinite(toNs - fromNs) ? { fromNs, toNs } : wholeSpan();
}

function show(fromNs: number, toNs: number, gesture = "zoom"): void {
  const whole = wholeSpan();
  const lengthNs = Math.round(Math.max(LEAST_SPAN_NS, toNs - fromNs));
  const startNs = Math.round(Math.max(whole.fromNs, Math.min((fromNs + toNs - lengthNs) / 2, whole.toNs - lengthNs)));
  choose({ range: lengthNs >= whole.toNs - whole.fromNs ? "" : `${startNs}_${startNs + lengthNs}` }, gesture);
}

function timeAt(x: number): number {
  const { fromNs, toNs } = shownSpan();
  return fromNs + ((toNs - fromNs) * (x - namesPixels())) / timePixels();
}

function zoom(factor: number, x = namesPixels() + timePixels() / 2): void {
  const [{ fromNs, toNs }, fixedNs] = [shownSpan(), timeAt(Math.max(x, namesPixels()))];
  const scale = Math.max(factor, LEAST_SPAN_NS / (toNs - fromNs));
  show(fixedNs - (fixedNs - fromNs) * scale, fixedNs + (toNs - fixedNs) * scale);
}

function pan(dx: number, dy: number): void {
  scroller.top -= dy;
  show(timeAt(namesPixels() - dx), timeAt(namesPixels() + timePixels() - dx));
}

function selectionSpan(): Span | null {
  const row = selectedRow();
  if (row === null) return currentAnswer()?.path ?? null;
  return {
    fromNs: times().from[row] as number,
    toNs: Math.max(times().to[row] as number, currentAnswer()?.path?.toNs ?? 0),
  };
}

export function zoomToSelection(gesture = ""): void {
  const { fromNs, toNs } = selectionSpan() ?? wholeSpan();
  const marginNs = 0.05 * (toNs - fromNs) || 5000;
  show(fromNs - marginNs, toNs + marginNs, gesture);
}

function paint(): void {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    const { clientWidth: width } = scroller.element;
    if (width > 0)
      drawTimeline(new TimePainter(canvas, shownSpan(), namesPixels(), width, scroller.height), layout, scroller.top);
  });
}

const placeOfSelection = (): Placed | undefined => {
  const selected = selectedTrack();
  return layout.find(({ track }) => track === selected);
};

function draw(): void {
  const now = { selection: `${chosen("call")} ${chosen("task")}`, answer: currentAnswer() };
  const hasMoved = now.selection !== laidOutFor.selection;
  const needsLayout = hasMoved || now.answer !== laidOutFor.answer;
  const offset = (placeOfSelection()?.top ?? Number.NaN) - scroller.top;
  const isFirst = layout.length === 0;
  if (isFirst) drawLegend();
  if (needsLayout) layout = layOut();
  laidOutFor = now;
  const last = layout.at(-1);
  scroller.resize(last === undefined ? 0 : last.top + last.height);
  const own = needsLayout ? placeOfSelection() : undefined;
  if (own !== undefined) {
    // The selected track stays where it is on the screen while the others move around it.
    if (!Number.isNaN(offset) && scroller.top > 0) scroller.top = own.top - offset;
    const y = own.top + STATE_PIXELS + (table.level[selectedRow() ?? -1] ?? 0) * LANE_PIXELS;
    scroller.reveal(y - STATE_PIXELS - AXIS_PIXELS, y + 2 * LANE_PIXELS);
  }
  const [span, shown] = [hasMoved && !isFirst ? selectionSpan() : null, shownSpan()];
  if (span !== null && (span.toNs < shown.fromNs || span.fromNs > shown.toNs)) {
    const halfNs = (shown.toNs - shown.fromNs) / 2;
    show(span.fromNs - halfNs, span.fromNs + halfNs, "start");
  }
  paint();
}

function drawLegend(): void {
  const hasStates = taskTracks().some((track) => track.hasStates);
  const has = (bit: number): boolean => table.flags.some((flags) => flags & bit);
  const keys = [
    ...(hasStates ? (["running", "runnable", "asleep"] as const).map((state) => [state, state]) : []),
    ...(has(HAS_IRQS_OFF) ? [["irqs-off", "interrupts off"]] : []),
    ...(has(HAS_PREEMPTION_OFF) ? [["preemption-off", "preemption off"]] : []),
    ...(hasStates ? [["path", "what the selection waited for"]] : []),
  ];
  for (const [colour, words = ""] of keys) {
    const key = element("span", {}, words);
    key.style.setProperty("--key", `var(--${colour})`);
    legend.append(key);
  }
  if (times().isEndToEnd)
    legend.append(element("b", {}, "The trace has no timestamps, so its calls are laid end to end."));
  else if (!times().hasDurations && !hasStates)
    legend.append("The trace has no durations, so a call reaches to the last one in it.");
  else if (!hasStates) legend.append("For the states of tasks, record sched_switch and sched_waking.");
}

/** What is at a pixel: its description, and the selection that a tap there makes. */
function thingAt(x: number, y: number): { text: string; selection: Partial<Record<Choice, number>> | null } | null {
  const placed = y < AXIS_PIXELS ? undefined : layout.findLast(({ top }) => top <= y + scroller.top);
  if (placed === undefined || y + scroller.top > placed.top + placed.height) return null;
  const [{ track }, timeNs, slackNs] = [placed, timeAt(x), timeAt(x + 3) - timeAt(x)];
  const ofTask = (pid: number | null): { task: number } | null => (pid ? { task: pid } : null);
  const found = <Item>(spans: Spans<Item> | undefined): { item: Item; time: string } | null => {
    const index = x < namesPixels() ? null : (spans?.near(timeNs, slackNs) ?? null);
    if (spans === undefined || index === null) return null;
    return {
      item: spans.items[index] as Item,
      time: formatDuration((spans.to[index] as number) - (spans.from[index] as number)),
    };
  };
  if (!isTask(track)) {
    const turn = found(track.turns);
    return turn && { text: `${turn.item.label} on ${track.label} for ${turn.time}`, selection: ofTask(turn.item.pid) };
  }
  const level = Math.floor((y + scroller.top - placed.top - 2 - lanesOffset(track)) / LANE_PIXELS);
  const call = found(track.lanes()[level]);
  if (call !== null)
    return {
      text: printable(
        rowPieces(packed, call.item, "leaf")
          .map(([, text]) => text)
          .join(""),
      ),
      selection: { call: call.item },
    };
  const state = level < 0 ? found(track.states()) : null;
  if (state === null && x >= namesPixels()) return null;
  const selection = track.hasStates || track.calls === null ? ofTask(track.pid) : { call: track.calls.first };
  return {
    text: state === null ? track.label : `${track.label}: ${stateText(state.item)} for ${state.time}`,
    selection,
  };
}

onGestures(canvas, {
  zoom,
  pan,
  hover(x, y) {
    const thing = thingAt(x, y);
    details.textContent = thing?.text ?? HINT;
    canvas.style.cursor = thing?.selection ? "pointer" : "grab";
  },
  tap(x, y) {
    const selection = thingAt(x, y)?.selection;
    if (selection) choose({ ...NO_SELECTION, ...selection });
  },
});
canvas.ondblclick = () => zoomToSelection();
canvas.addEventListener(
  "wheel",
  (event) => {
    const { offsetX, deltaX, deltaY, shiftKey, ctrlKey } = event;
    // Over the names it scrolls.
    if (offsetX < namesPixels() && !ctrlKey) return;
    event.preventDefault();
    if (shiftKey || Math.abs(deltaX) > Math.abs(deltaY)) pan(-(deltaX || deltaY), 0);
    else zoom(2 ** (deltaY / (ctrlKey ? 50 : 200)), offsetX);
  },
  { passive: false },
);
onKeys(scroller.element, {
  "+": () => zoom(1 / KEY_ZOOM),
  "=": () => zoom(1 / KEY_ZOOM),
  "-": () => zoom(KEY_ZOOM),
  ArrowLeft: () => pan(timePixels() / 5, 0),
  ArrowRight: () => pan(-timePixels() / 5, 0),
  f: zoomToSelection,
  0: () => choose({ range: "" }),
});

export const timelineView: View = {
  title: "Timeline",
  element: element(
    "section",
    {},
    controlRow(
      Object.assign(
        button("+", () => zoom(1 / KEY_ZOOM)),
        { ariaLabel: "Zoom in" },
      ),
      Object.assign(
        button("\u2212", () => zoom(KEY_ZOOM)),
        { ariaLabel: "Zoom out" },
      ),
      button("Selection", () => zoomToSelection()),
      button("All", () => choose({ range: "" })),
      legend,
    ),
    scroller.element,
    details,
  ),
  draw,
  step: (direction) => searchMatches()?.step(direction),
  found: foundRows,
};
