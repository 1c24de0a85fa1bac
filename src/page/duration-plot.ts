import { HAS_TIMES } from "../analysis/store/row-columns.ts";
import { formatDuration } from "../base/duration.ts";
import { element, svgElement } from "./dom.ts";
import { table, trace } from "./loaded.ts";
import { selectRow } from "./selection.ts";

const PLOT = { left: 52, width: 300, top: 8, height: 110 } as const;
/** The plot has this many columns, and shows the slowest and the quickest call of each. */
const COLUMNS = 100;

/** The durations of these calls over time. They differ by powers of ten, so their axis is logarithmic. */
export function durationPlot(rows: readonly number[]): (HTMLElement | SVGElement)[] {
  const { startNs, durationNs, flags } = table;
  const timed = rows.filter((row) => (flags[row] as number) & HAS_TIMES && (durationNs[row] as number) >= 0);
  if (timed.length < 2) return [];
  const fromNs = timed.reduce((least, row) => Math.min(least, startNs[row] as number), Number.POSITIVE_INFINITY);
  const toNs = timed.reduce((most, row) => Math.max(most, startNs[row] as number), fromNs + 1);
  const shareOf = (row: number): number => ((startNs[row] as number) - fromNs) / (toNs - fromNs);
  const extremes = new Map<number, number>();
  for (const row of timed) {
    const [column, ns] = [2 * Math.floor(COLUMNS * shareOf(row)), durationNs[row] as number];
    if (ns >= (durationNs[extremes.get(column) ?? row] as number)) extremes.set(column, row);
    if (ns <= (durationNs[extremes.get(column + 1) ?? row] as number)) extremes.set(column + 1, row);
  }
  const shown = [...new Set(extremes.values())];
  const powerOf = (row: number): number => Math.log10(Math.max(1, durationNs[row] as number));
  const [low, high] = [Math.floor(Math.min(...shown.map(powerOf))), Math.floor(Math.max(...shown.map(powerOf))) + 1];
  const yOf = (power: number): number => PLOT.top + (PLOT.height * (high - power)) / (high - low);
  const label = (x: number, y: number, anchor: string, text: string): SVGElement =>
    svgElement("text", { x, y, "text-anchor": anchor }, text);
  const grid = Array.from({ length: high - low + 1 }, (_, step) => [
    svgElement("path", { d: `M${PLOT.left} ${yOf(low + step)}h${PLOT.width}` }),
    label(PLOT.left - 5, yOf(low + step) + 4, "end", formatDuration(10 ** (low + step))),
  ]);
  const dots = shown.map((row) => {
    const place = { cx: PLOT.left + PLOT.width * shareOf(row), cy: yOf(powerOf(row)), r: 3 };
    const dot = svgElement("circle", place, svgElement("title", {}, formatDuration(durationNs[row] as number)));
    dot.onclick = () => selectRow(row);
    return dot;
  });
  const bottom = PLOT.top + PLOT.height + 16;
  const ends = [
    label(PLOT.left, bottom, "start", trace.clock.format(fromNs)),
    label(PLOT.left + PLOT.width, bottom, "end", trace.clock.format(toNs)),
  ];
  const frame = {
    id: "plot",
    role: "img",
    "aria-label": "Durations over time",
    viewBox: `0 0 ${PLOT.left + PLOT.width + 6} ${bottom + 4}`,
  };
  return [element("h3", {}, "Duration over time"), svgElement("svg", frame, ...grid.flat(), ...ends, ...dots)];
}
