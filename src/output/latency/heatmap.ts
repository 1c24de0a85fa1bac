import { formatDuration, plural } from "../../base/duration.ts";
import { bucketOf, bucketStart } from "../../base/histogram.ts";
import type { Clock } from "../../model/clock.ts";
import { printable } from "../printable.ts";

const MAX_COLUMNS = 120;
const PLOT = { left: 70, top: 44, width: 840, rowHeight: 20 } as const;

const escaped = (text: string): string =>
  printable(text).replace(/[&<>"\ufffe\uffff]/g, (mark) => (mark < "\x7f" ? `&#${mark.charCodeAt(0)};` : "?"));

/** Counts pairs by when they ended and how long they took. Columns merge as the trace grows, so the memory is fixed. */
export class Heatmap {
  private columns: Map<number, number>[] = [];
  private originNs: number | null = null;
  private columnNs = 1000;

  add(timeNs: number, latencyNs: number): void {
    this.originNs ??= timeNs;
    // A later recording can have an earlier clock.
    for (; timeNs < this.originNs; this.originNs -= this.columnNs) {
      if (this.columns.length >= MAX_COLUMNS) this.halve();
      this.columns.unshift(new Map());
    }
    while (timeNs - this.originNs >= this.columnNs * MAX_COLUMNS) this.halve();
    this.count(Math.max(0, Math.floor((timeNs - this.originNs) / this.columnNs)), bucketOf(latencyNs), 1);
  }

  svg(title: string, clock: Clock): string {
    const cells = this.columns.flatMap((buckets, column) =>
      [...buckets].map(([bucket, count]) => ({ column, bucket, count })),
    );
    const highest = Math.max(0, ...cells.map(({ bucket }) => bucket));
    const lowest = Math.min(highest, ...cells.map(({ bucket }) => bucket));
    const most = Math.max(1, ...cells.map(({ count }) => count));
    const width = PLOT.width / Math.max(1, this.columns.length);
    const yOf = (bucket: number): number => PLOT.top + (highest + 1 - bucket) * PLOT.rowHeight;
    const timeOf = (column: number): string => clock.format((this.originNs ?? 0) + Math.round(column * this.columnNs));
    const shade = (count: number): string =>
      `hsl(215,75%,${Math.round(78 - (58 * Math.log(count)) / Math.log(Math.max(2, most)))}%)`;
    const label = (x: number, y: number, anchor: string, text: string): string =>
      `<text x="${x}" y="${y}" text-anchor="${anchor}">${escaped(text)}</text>`;
    const [bottom, right] = [yOf(lowest), PLOT.left + PLOT.width];

    const parts = [
      `<rect width="100%" height="100%" fill="#fff"/>`,
      `<g font-size="15" font-weight="bold">${label(PLOT.left, 24, "start", title)}</g>`,
    ];
    for (let bucket = lowest; bucket <= highest + 1 && cells.length > 0; bucket++) {
      parts.push(
        `<path d="M${PLOT.left} ${yOf(bucket)}H${right}" stroke="#ddd"/>`,
        label(PLOT.left - 8, yOf(bucket) + 4, "end", formatDuration(bucketStart(bucket))),
      );
    }
    for (const { column, bucket, count } of cells) {
      const hint = `${timeOf(column)}: ${plural(count, "pair")} from ${formatDuration(bucketStart(bucket))}`;
      const box = `x="${(PLOT.left + column * width).toFixed(2)}" y="${yOf(bucket + 1)}" width="${width.toFixed(2)}" height="${PLOT.rowHeight}"`;
      parts.push(`<rect ${box} fill="${shade(count)}"><title>${hint}</title></rect>`);
    }
    for (let tick = 0; tick <= 4 && cells.length > 0; tick++) {
      const x = PLOT.left + (tick * PLOT.width) / 4;
      parts.push(
        `<path d="M${x} ${bottom}v5" stroke="#555"/>`,
        label(x, bottom + 18, "middle", timeOf((tick * this.columns.length) / 4)),
      );
    }
    parts.push(
      label(
        PLOT.left,
        bottom + 42,
        "start",
        cells.length > 0
          ? `latency against trace time in seconds; a column is ${formatDuration(this.columnNs)}`
          : "no pairs",
      ),
    );
    for (const [index, count] of [...new Set([most, Math.round(Math.sqrt(most)), 1])].entries()) {
      const x = right - 80 - index * 95;
      parts.push(
        `<rect x="${x}" y="${bottom + 31}" width="14" height="14" fill="${shade(count)}"/>`,
        label(x + 19, bottom + 42, "start", plural(count, "pair")),
      );
    }
    const size = `width="${right + 50}" height="${bottom + 58}"`;
    return `<svg xmlns="http://www.w3.org/2000/svg" ${size} font-family="sans-serif" font-size="12">\n${parts.join("\n")}\n</svg>\n`;
  }

  private count(column: number, bucket: number, pairs: number): void {
    while (this.columns.length <= column) this.columns.push(new Map());
    const buckets = this.columns[column] as Map<number, number>;
    buckets.set(bucket, (buckets.get(bucket) ?? 0) + pairs);
  }

  private halve(): void {
    const { columns } = this;
    this.columns = [];
    this.columnNs *= 2;
    for (const [column, buckets] of columns.entries())
      for (const [bucket, pairs] of buckets) this.count(column >> 1, bucket, pairs);
  }
}
