import type { Stretch, TaskState } from "../analysis/events/stretches.ts";
import { placeOf } from "../analysis/why/paths.ts";
import { formatDuration, plural } from "../base/duration.ts";
import { PerFunction } from "../model/per-function.ts";
import { labelOf } from "../model/symbols.ts";
import { printable } from "../output/printable.ts";
import { currentAnswer } from "./current-answer.ts";
import { table, trace } from "./loaded.ts";
import { isSearched, searchMatches } from "./search.ts";
import { selectedRow } from "./selection.ts";
import type { TimePainter } from "./time-painter.ts";
import { nameColour } from "./time-painter.ts";
import type { Placed } from "./timeline-layout.ts";
import { AXIS_PIXELS, isTask, LANE_PIXELS, lanesOffset, STATE_PIXELS, selectedTrack } from "./timeline-layout.ts";
import { type TaskTrack, times } from "./tracks.ts";

const TICK_PIXELS = 110;

const STATE_WORDS: Readonly<Record<TaskState, string>> = {
  running: "running",
  runnable: "runnable",
  asleep: "asleep",
  off: "asleep or runnable",
  unknown: "unknown",
};

export function stateText({ state, wait, inferred }: Stretch): string {
  const place = state === "asleep" || state === "off" ? placeOf(wait?.path ?? []).at(-1) : undefined;
  return printable(`${inferred ? "probably " : ""}${STATE_WORDS[state]}${place === undefined ? "" : ` in ${place}`}`);
}

const labelAt = (row: number): string => printable(labelOf(trace.symbols.fnWithId(table.fn[row] as number)));
const callColours = new PerFunction((fn) => nameColour(labelOf(fn)));

/** Draws the tracks that are in view. `top` is the pixel of the layout at the top of the canvas. */
export function drawTimeline(painter: TimePainter, layout: readonly Placed[], top: number): void {
  const { left, width, height } = painter;
  const shown = layout.filter((one) => one.top + one.height > top && one.top < top + height);
  const [ticks, selected] = [ticksOf(painter), selectedTrack()];
  for (const timeNs of ticks) painter.box(Math.round(painter.xOf(timeNs)), 0, 1, height, painter.colour("head"));
  for (const { track, levels, top: y } of shown) {
    if (isTask(track)) drawTask(painter, track, y - top + 2, levels);
    else
      painter.spans(
        track.turns,
        y - top + 2,
        STATE_PIXELS,
        ({ label }) => nameColour(label),
        ({ label }) => label,
      );
  }
  drawSelection(painter, layout, top);
  painter.box(0, 0, left, height, painter.colour("back"));
  for (const { track, levels, top: y, height: own } of shown) {
    if (track === selected || isSearched(track.label))
      painter.box(0, y - top, left - 2, own, painter.colour(track === selected ? "selected" : "found"));
    painter.label(track.label, 6, y - top + 11, left - 10, painter.colour("text"));
    if (isTask(track) && levels < track.levels)
      painter.label(
        `+${plural(track.levels - levels, "level")}`,
        6,
        y - top + own - 11,
        left - 10,
        painter.colour("hint"),
      );
    painter.box(0, y - top + own - 1, width, 1, painter.colour("head"));
  }
  drawAxis(painter, ticks);
}

function drawTask(painter: TimePainter, track: TaskTrack, y: number, levels: number): void {
  const colours = new Map(Object.keys(STATE_WORDS).map((state) => [state, painter.colour(state)]));
  const [dense, error, found, matches] = [
    painter.colour("dense"),
    painter.colour("failed"),
    painter.colour("match"),
    searchMatches(),
  ];
  const colourOf = (row: number, isNarrow: boolean): string => {
    if (matches?.isMatch[row]) return found;
    if (table.errno[row] !== 0) return error;
    return isNarrow || matches !== null ? dense : callColours.get(trace.symbols.fnWithId(table.fn[row] as number));
  };
  const lanesY = y + lanesOffset(track);
  painter.spans(track.states(), y, STATE_PIXELS, ({ state }) => colours.get(state) ?? "", stateText);
  if (levels === 0) return;
  const shades = { interrupts: painter.colour("irqs-off"), preemption: painter.colour("preemption-off") };
  painter.spans(track.turnedOff(), lanesY, levels * LANE_PIXELS, (what) => shades[what]);
  for (const [level, lane] of track.lanes().slice(0, levels).entries()) {
    const laneY = lanesY + level * LANE_PIXELS;
    if (laneY > -LANE_PIXELS && laneY < painter.height) painter.spans(lane, laneY, LANE_PIXELS - 2, colourOf, labelAt);
  }
}

/** Outlines the selected call, and draws its account as a path: along each task that it waited for, and between them. */
function drawSelection(painter: TimePainter, layout: readonly Placed[], top: number): void {
  const [{ context }, row, path, selected] = [painter, selectedRow(), currentAnswer()?.path, selectedTrack()];
  const own = layout.find(({ track }) => track === selected);
  if (own === undefined || selected === undefined) return;
  context.lineWidth = 2;
  if (row !== null) {
    const [x, end] = [painter.xOf(times().from[row] as number), painter.xOf(times().to[row] as number)];
    context.strokeStyle = painter.colour("text");
    context.strokeRect(
      x,
      own.top - top + 2 + lanesOffset(selected) + (table.level[row] as number) * LANE_PIXELS,
      Math.max(1, end - x),
      LANE_PIXELS - 2,
    );
  }
  if (!path || !selected.hasStates) return;
  const heights = new Map(
    layout.flatMap(({ track, top: y }) =>
      isTask(track) && track.evidence === path.evidence ? [[track.pid, y - top + STATE_PIXELS + 1] as const] : [],
    ),
  );
  const [sure, guessed] = [new Path2D(), new Path2D()];
  const drawnTo = new Map<number, number>();
  for (const { fromPid, pid, fromNs, toNs, inferred } of [
    { ...path, fromPid: path.pid, inferred: false },
    ...path.steps,
  ]) {
    const [x, end, y, fromY] = [painter.xOf(fromNs), painter.xOf(toNs), heights.get(pid), heights.get(fromPid)];
    const isUnseen = end < painter.left || x > painter.width || Math.abs(end - (drawnTo.get(pid) ?? -9)) < 1;
    if (y === undefined || fromY === undefined || isUnseen) continue;
    const [line, isWide] = [inferred ? guessed : sure, end - x >= 3];
    line.moveTo(x, isWide ? fromY : y);
    line.lineTo(x, y);
    line.lineTo(Math.max(end, x + 1), y);
    if (isWide) line.lineTo(end, fromY);
    drawnTo.set(pid, end);
  }
  context.strokeStyle = painter.colour("path");
  context.stroke(sure);
  context.setLineDash([4, 3]);
  context.stroke(guessed);
}

/** Round times, about TICK_PIXELS apart. */
function ticksOf({ span, nsPerPixel }: TimePainter): number[] {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, TICK_PIXELS * nsPerPixel)));
  const step = power * ([1, 2, 5].find((times) => times * power >= TICK_PIXELS * nsPerPixel) ?? 10);
  const first = Math.ceil(span.fromNs / step) * step;
  return Array.from({ length: Math.floor((span.toNs - first) / step) + 1 }, (_, index) => first + index * step);
}

/** The first tick has its timestamp, and the others their distance from that. */
function drawAxis(painter: TimePainter, ticks: readonly number[]): void {
  const [{ isEndToEnd, hasDurations }, [firstNs = 0]] = [times(), ticks];
  painter.box(0, 0, painter.width, AXIS_PIXELS - 1, painter.colour("head"));
  if (isEndToEnd && !hasDurations) return;
  const finest = TICK_PIXELS * painter.nsPerPixel < 1000 ? String(firstNs % 1000).padStart(3, "0") : "";
  const stamp = isEndToEnd ? formatDuration(firstNs, "us") : trace.clock.format(firstNs) + finest;
  for (const timeNs of ticks) {
    const x = Math.round(painter.xOf(timeNs));
    painter.box(x, 6, 1, AXIS_PIXELS - 7, painter.colour("hint"));
    painter.label(
      timeNs === firstNs ? stamp : `+${formatDuration(timeNs - firstNs)}`,
      x + 4,
      12,
      TICK_PIXELS + 20,
      painter.colour("text"),
    );
  }
}
