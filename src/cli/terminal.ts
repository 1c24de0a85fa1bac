import { openSync, writeSync } from "node:fs";
import { emitKeypressEvents, type Interface, type Key } from "node:readline";
import { ReadStream } from "node:tty";
import type { Size } from "../output/browse/state.ts";
import { exitProcess } from "./exit.ts";

// The other screen, no cursor, and no wrapping of long lines; and back.
const ENTER = "\x1b[?1049h\x1b[?25l\x1b[?7l";
const LEAVE = "\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";
/** Node waits half a second to tell Esc from the start of an arrow key, which feels like a hang. */
const ESCAPE_MS = 25;

export const KEYBOARD = "/dev/tty";

/** The whole terminal, for as long as a full-screen view is open. However the process ends, it is given back. */
export class Terminal {
  /** Standard input may be the trace. */
  private readonly keyboard = new ReadStream(openSync(KEYBOARD, "r"));
  private isTaken = false;
  private shown: readonly string[] = [];

  /** `onKey` gets a character, or the name of another key. */
  constructor(onKey: (key: string) => void, onChange: () => void) {
    emitKeypressEvents(this.keyboard, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
    this.keyboard.on("keypress", (character: string | undefined, { name = "", ctrl, meta }: Key) => {
      if (ctrl && (name === "c" || name === "z"))
        process.kill(name === "c" ? process.pid : 0, name === "c" ? "SIGINT" : "SIGTSTP");
      else if (ctrl && name === "l") redraw();
      else if (character !== undefined && /^[^\p{Cc} ]$/u.test(character)) onKey(character);
      else if (!ctrl && (!meta || name === "escape")) onKey(name === "enter" ? "return" : name);
    });
    this.keyboard.on("error", () => process.kill(process.pid, "SIGHUP"));
    const redraw = (): void => {
      this.shown = [];
      onChange();
    };
    process.stdout.on("resize", redraw);
    process.on("exit", () => this.release());
    process.on("SIGQUIT", () => exitProcess(131));
    process.on("SIGTSTP", () => {
      const { isTaken } = this;
      this.release();
      // This returns only when the shell has let the process go on.
      process.kill(process.pid, "SIGSTOP");
      if (isTaken) this.take();
      redraw();
    });
    this.take();
  }

  get size(): Size {
    const [columns, lines] = process.stdout.getWindowSize();
    return { columns: columns || 80, lines: lines || 24 };
  }

  /** Writes only the lines that have changed, which is what makes it quick over a slow link. */
  draw(lines: readonly string[]): void {
    if (!this.isTaken) return;
    const changes = lines.map((line, index) =>
      line === this.shown[index] ? "" : `\x1b[${index + 1};1H\x1b[2K${line}`,
    );
    this.shown = lines;
    process.stdout.write(changes.join(""));
  }

  /** Gives the terminal to another program for a while. */
  lend(work: () => void): void {
    this.release();
    work();
    this.take();
  }

  private take(): void {
    this.isTaken = true;
    this.shown = [];
    this.keyboard.setRawMode(true).resume();
    writeSync(1, ENTER);
  }

  release(): void {
    if (!this.isTaken) return;
    this.isTaken = false;
    try {
      writeSync(1, LEAVE);
      this.keyboard.setRawMode(false).pause();
    } catch {
      // The terminal has hung up.
    }
  }
}
