import { element } from "./dom.ts";

/** No browser lets an element be much higher. Beyond it, a pixel of the scroll bar stands for more than one. */
const MAX_PIXELS = 8_000_000;

/** Scrolls through content of any height, of which only what is in view is drawn, into `window`. */
export class Scroller {
  readonly window = element("div", { className: "window" });
  private readonly spacer = element("div", { className: "spacer" }, this.window);
  readonly element = element("div", { className: "scroller", tabIndex: 0 }, this.spacer);
  private contentHeight = 0;
  /** The offset that was asked for last, which is finer than the scroll bar, and where that put the bar. */
  private exact = { top: 0, scrollTop: 0 };

  constructor(private readonly draw: () => void) {
    this.element.addEventListener("scroll", draw);
    this.element.addEventListener("wheel", (event) => this.onWheel(event), { passive: false });
  }

  get height(): number {
    return this.element.clientHeight;
  }

  /** The content's pixel that is at the top of the view. */
  get top(): number {
    const { scrollTop } = this.element;
    return Math.abs(scrollTop - this.exact.scrollTop) <= (this.scale > 1 ? 1 : 0)
      ? this.exact.top
      : this.within(Math.round(scrollTop * this.scale));
  }

  set top(wanted: number) {
    const top = this.within(wanted);
    this.element.scrollTop = top / this.scale;
    this.exact = { top, scrollTop: this.element.scrollTop };
  }

  resize(contentHeight: number): void {
    const { top } = this;
    this.contentHeight = contentHeight;
    this.spacer.style.height = `${Math.max(this.height, Math.min(MAX_PIXELS, contentHeight))}px`;
    this.window.style.height = `${this.height}px`;
    this.top = top;
  }

  /** Scrolls as little as will show these pixels. Those that are far away are put a third of the way down. */
  reveal(from: number, to: number): void {
    const { top, height } = this;
    if (to < top - height / 4 || from > top + 1.25 * height) this.top = from - height / 3;
    else this.top = Math.min(from, Math.max(top, to - height));
  }

  private within(top: number): number {
    return Math.max(0, Math.min(top, this.contentHeight - this.height));
  }

  private get scale(): number {
    return this.contentHeight <= MAX_PIXELS ? 1 : (this.contentHeight - this.height) / (MAX_PIXELS - this.height);
  }

  private onWheel(event: WheelEvent): void {
    if (this.scale === 1 || event.ctrlKey || event.shiftKey || event.defaultPrevented || event.deltaY === 0) return;
    event.preventDefault();
    this.top += event.deltaY;
    this.draw();
  }
}
