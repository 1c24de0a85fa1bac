import type { Span } from "../analysis/why/reason.ts";
import { hashOf } from "./dom.ts";
import type { Spans } from "./tracks.ts";

const LETTER_PIXELS = 6.3;
/** A narrower box has no colour of its own, and merges with its neighbours. */
const LEAST_PIXELS = 2;

/** Red and violet are left for errors and matches. */
export const nameColour = (name: string): string => `hsl(${28 + ((hashOf(name) * 47) % 200)} 52% 76%)`;

/** Draws on the timeline's canvas, by time. */
export class TimePainter {
  readonly context: CanvasRenderingContext2D;
  readonly nsPerPixel: number;
  private readonly style = getComputedStyle(document.body);

  /** The times begin at the pixel `left`, behind the names of the tracks. */
  constructor(
    canvas: HTMLCanvasElement,
    readonly span: Span,
    readonly left: number,
    readonly width: number,
    readonly height: number,
  ) {
    canvas.width = width * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    this.context = canvas.getContext("2d") as CanvasRenderingContext2D;
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = "11px system-ui, sans-serif";
    this.context.textBaseline = "middle";
    this.nsPerPixel = (span.toNs - span.fromNs) / (width - left);
  }

  /** One of the style sheet's colours. */
  colour(name: string): string {
    return this.style.getPropertyValue(`--${name}`);
  }

  /** Times out of view are put just outside it. */
  xOf(timeNs: number): number {
    return Math.max(this.left - 4, Math.min(this.width + 4, this.left + (timeNs - this.span.fromNs) / this.nsPerPixel));
  }

  timeAt(x: number): number {
    return this.span.fromNs + (x - this.left) * this.nsPerPixel;
  }

  box(x: number, y: number, width: number, height: number, colour: string): void {
    this.context.fillStyle = colour;
    this.context.fillRect(x, y, width, height);
  }

  /** Writes as much of a text as fits. */
  label(text: string, x: number, y: number, width: number, colour: string): void {
    const letters = Math.floor(width / LETTER_PIXELS);
    if (letters < 3) return;
    this.context.fillStyle = colour;
    this.context.fillText(text.length > letters ? `${text.slice(0, letters - 1)}\u2026` : text, x, y, width);
  }

  /**
   * Draws those of the spans that are in view. Where several share a pixel, the one at the middle of that pixel stands for
   * them, so the work goes by the width and not by their number. `isNarrow` is for one that has no room for a label.
   */
  spans<Item>(
    spans: Spans<Item>,
    y: number,
    height: number,
    colourOf: (item: Item, isNarrow: boolean) => string,
    labelOf?: (item: Item) => string,
  ): void {
    const { from, to, items } = spans;
    const merged = { x: 0, end: 0, colour: "" };
    const flush = (): void => this.box(merged.x, y, merged.end - merged.x, height, merged.colour);
    for (let index = spans.indexAt(this.span.fromNs - 1); (from[index] ?? Number.NaN) <= this.span.toNs; ) {
      const x = Math.max(merged.end, this.xOf(from[index] as number));
      const end = this.xOf(to[index] as number);
      if (end - x >= LEAST_PIXELS) {
        const item = items[index++] as Item;
        this.box(x, y, end - x - (labelOf ? 0.5 : 0), height, colourOf(item, false));
        const start = Math.max(x, this.left) + 3;
        if (labelOf && end - start > 20)
          this.label(labelOf(item), start, y + height / 2 + 0.5, end - start - 4, "#14181d");
        continue;
      }
      const pixel = Math.floor(x);
      const middle = Math.min(spans.indexAt(this.timeAt(pixel + 0.5), index), items.length - 1);
      const colour = colourOf(items[(from[middle] as number) < this.timeAt(pixel + 1) ? middle : index] as Item, true);
      if (colour !== merged.colour || pixel > merged.end) {
        flush();
        [merged.x, merged.colour] = [pixel, colour];
      }
      merged.end = pixel + 1;
      if (pixel >= this.width) break;
      index = spans.indexAt(this.timeAt(pixel + 1), index);
    }
    flush();
  }
}
