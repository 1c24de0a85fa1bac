const FIRST_AFTER_MS = 500;
const EVERY_MS = 100;
const CLEAR_LINE = "\r\x1b[K";

/** One status line on the terminal, for work that takes a while. */
export class Progress {
  private dueMs = performance.now() + FIRST_AFTER_MS;
  private isShown = false;

  show(fraction: number | null): void {
    if (fraction !== null) this.say(`reading, ${Math.floor(100 * fraction)}%`);
  }

  say(text: string): void {
    if (performance.now() < this.dueMs) return;
    this.dueMs = performance.now() + EVERY_MS;
    this.isShown = true;
    process.stderr.write(`${CLEAR_LINE}fgraph: ${text}`);
  }

  clear(): void {
    if (this.isShown) process.stderr.write(CLEAR_LINE);
    this.isShown = false;
  }
}
