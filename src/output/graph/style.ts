import type { Unit } from "../../base/duration.ts";
import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import type { Subtree } from "../../model/subtree.ts";
import type { Task } from "../../model/task.ts";
import type { ByteBuffer } from "../byte-buffer.ts";

export type Column = "cpu" | "task" | "time" | "flags";

type Paint = (text: string) => string;

export interface Palette {
  readonly slow: Paint;
  readonly verySlow: Paint;
  readonly error: Paint;
  readonly interrupt: Paint;
  readonly comment: Paint;
  readonly separator: Paint;
  /** Makes a link of the `file:line` of a call. `path` is that file on this machine. */
  readonly source?: ((text: string, path: string, line: number) => string) | undefined;
}

export interface StyleOptions {
  readonly unit: Unit;
  readonly columns: readonly Column[];
  readonly palette: Palette | null;
  /** Calls at least this long say where their time went. */
  readonly breakdownNs: number | null;
  readonly width: number | null;
  /**
   * What the lines are for. `excerpt` has no kernel header, and `mail` also avoids what git and mail programs act on.
   */
  readonly use: "graph" | "excerpt" | "mail";
  readonly hasSeparators: boolean;
  /** Each call says where it is in the source. */
  readonly hasSources: boolean;
}

/** The task and the CPU of a run, as its separator names them. */
export interface RunHeading {
  readonly task: Task;
  readonly comm: string | null;
  readonly cpu: number | null;
}

/** The calls that a task is in, from the outermost. Null stands for those that are left out. */
export type Context = readonly (Call | null)[];

/** How the lines of a graph look. Which lines there are, and in what order, is not its concern. */
export interface Style {
  /** The CPU that the next line's separator will name. Set before each line. */
  runCpu: number | null;
  /** Each line names its CPU, so none can leave that to be settled by the lines after it. */
  readonly namesCpuOnEachLine: boolean;
  /** Writes what stands above a run. `previous` is null at the top of the output, or of a section. */
  separator(out: ByteBuffer, heading: RunHeading, previous: RunHeading | null): void;
  heading(out: ByteBuffer, text: string): void;
  /** Says that the lines to come are inside these calls. */
  context(out: ByteBuffer, calls: Context): void;
  open(out: ByteBuffer, call: Call, level: number): void;
  leaf(out: ByteBuffer, call: Call, level: number): void;
  /** A quicker way to write all lines of a subtree. Gives their number, or 0 where it needs the calls as objects. */
  writeRows?(out: ByteBuffer, tree: Subtree, level: number): number;
  close(out: ByteBuffer, call: Call, level: number, isFar: boolean): void;
  note(out: ByteBuffer, note: Note, level: number): void;
}

/** A run ends once it has more than this. */
export const MAX_RUN_BYTES = 64 * 1024;

/** A close this many lines after its open is on another screen, and so carries its name. */
export const FAR_LINES = 20;

export const paint = (palette: Palette | null, role: Exclude<keyof Palette, "source">, text: string): string =>
  palette === null ? text : palette[role](text);

export const commentEnd = (text: string, palette: Palette | null): string =>
  ` ${paint(palette, "comment", `/* ${text} */`)}\n`;
