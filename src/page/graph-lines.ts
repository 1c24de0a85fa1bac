// Which lines of the graph are shown, and what each says.

import { IS_IN_IRQ } from "../analysis/store/row-columns.ts";
import { formatDuration } from "../base/duration.ts";
import { SLOW_NOISE_NS } from "../kernel/roles.ts";
import type { Call } from "../model/call.ts";
import { isLoss } from "../model/note.ts";
import { fnName, labelOf } from "../model/symbols.ts";
import { taskLabel } from "../model/task.ts";
import type { Trace } from "../model/trace.ts";
import type { Shape } from "../output/graph/block-style.ts";
import { entryComments, exitComments } from "../output/graph/comments.ts";
import { noteText, retvalText } from "../output/phrases.ts";
import type { PackedTrace } from "./packed-trace.ts";
import type { Separator } from "./unpack-calls.ts";
import { CLOSES, SEPARATES } from "./unpack-calls.ts";

export interface Hiding {
  /** Calls are folded at this many levels. */
  readonly depth: number;
  readonly minNs: number;
  readonly irqs: boolean;
  readonly noise: boolean;
  readonly onlyTask: number | null;
}

/** What has become of a row. */
export const [HIDDEN, WHOLE, OPEN, FOLDED] = [0, 1, 2, 3];

/** The bits that `folds` and `revealed` become, as a Map would be too slow to ask for each row. */
const [UNFOLD, FOLD, REVEAL] = [1, 2, 4];

export class GraphLines {
  /** For each row. A call is WHOLE if none of its children is there to be shown. */
  readonly states: Uint8Array;
  /** The rows that the reader has folded or unfolded, whatever the depth. */
  readonly folds = new Map<number, boolean>();
  /** These are shown whatever is hidden, as the selection is among them. */
  revealed: readonly number[] = [];
  shown: Int32Array;
  private readonly room: Int32Array;
  private readonly marks: Uint8Array;
  private lastSeparator: Separator | undefined;

  constructor(private readonly packed: PackedTrace) {
    this.states = new Uint8Array(packed.table.rows);
    this.marks = new Uint8Array(packed.table.rows);
    this.room = new Int32Array(packed.lines.length);
    this.shown = this.room.subarray(0, 0);
  }

  update(hiding: Hiding): void {
    this.setStates(hiding);
    const { states, room } = this;
    const { lines } = this.packed;
    let count = 0;
    let separator = -1;
    for (let index = 0; index < lines.length; index++) {
      const line = lines[index] as number;
      const kind = line & 3;
      if (kind === SEPARATES) {
        separator = line;
      } else if (kind === CLOSES ? states[line >> 2] === OPEN : states[line >> 2] !== HIDDEN) {
        if (separator >= 0 && this.isNew(separator, count)) room[count++] = separator;
        separator = -1;
        room[count++] = line;
      }
    }
    this.shown = room.subarray(0, count);
  }

  /** Whether a separator says anything, now that the runs before it may be hidden. */
  private isNew(line: number, linesBefore: number): boolean {
    const { separators, tasks, head } = this.packed;
    const last = linesBefore === 0 ? undefined : this.lastSeparator;
    const own = separators[line >> 2] as Separator;
    this.lastSeparator = own;
    if (last === undefined) return tasks[own.task]?.task.pid !== null || head.cpuCount > 1;
    return last.task !== own.task || last.cpu !== own.cpu;
  }

  private setStates({ depth, minNs, irqs, noise, onlyTask }: Hiding): void {
    const { states, marks } = this;
    const { table, trace } = this.packed;
    const { size, durationNs, flags, fn, parent, level, task } = table;
    const isNoise = Uint8Array.from(trace.symbols.all(), ({ role }) => Number(noise && role === "noise"));
    states.fill(HIDDEN);
    marks.fill(0);
    for (const [row, isFolded] of this.folds) marks[row] = isFolded ? FOLD : UNFOLD;
    for (const row of this.revealed) (marks[row] as number) |= REVEAL;
    for (let row = 0; row < table.rows; ) {
      const mark = marks[row] as number;
      const above = parent[row] as number;
      const ns = durationNs[row] as number;
      // A lock that took long is no noise.
      const isHidden =
        ns < minNs ||
        (irqs && ((flags[row] as number) & IS_IN_IRQ) !== 0) ||
        (noise && above >= 0 && isNoise[fn[row] as number] === 1 && !(ns >= SLOW_NOISE_NS)) ||
        (onlyTask !== null && task[row] !== onlyTask);
      if (isHidden && (mark & REVEAL) === 0) {
        row += size[row] as number;
        continue;
      }
      if (above >= 0) states[above] = OPEN;
      const isFolded = size[row] !== 1 && (mark & FOLD || (!(mark & UNFOLD) && (level[row] as number) + 1 >= depth));
      states[row] = isFolded ? FOLDED : WHOLE;
      row += isFolded ? (size[row] as number) : 1;
    }
  }
}

/** A part of a line, with the class that styles it. */
export type Piece = readonly [className: string, text: string];

const NO_TIMES = { unit: "us", breakdownNs: null, width: null } as const;
/** A close this many rows after its call's first line carries the call's name. */
const FAR_ROWS = 12;

function resultPieces({ durationNs: ns, retval }: Call, trace: Trace): Piece[] {
  const time: Piece = [
    (ns ?? 0) >= 1e6 ? "time very-slow" : (ns ?? 0) >= 1e5 ? "time slow" : "time",
    ` ${formatDuration(ns, "us")}`,
  ];
  return retval === null
    ? [time]
    : [time, [retval.errno === null ? "result" : "error", ` ${retvalText(retval, trace)}`]];
}

/** The line of a row as the text graph has it, without its indent. */
export function rowPieces(packed: PackedTrace, row: number, shape: Shape): Piece[] {
  const [{ trace, table }, stored] = [packed, packed.storedAt(row)];
  if (stored.isNote) {
    const note = stored.calls.noteAt(stored.row);
    return [[isLoss(note) ? "error" : "comment", `/* ${noteText(note, "us").replaceAll("\n", " ")} */`]];
  }
  const above = table.parent[row] as number;
  const call = stored.calls.callAt(stored.row, above < 0 ? null : stored.calls.callAt(stored.row - row + above, null));
  const isFar = shape === "close" && stored.size > FAR_ROWS && call.fn !== null;
  // The page has all calls under their callers, so none has "its earlier calls above".
  const comments = [
    ...(shape === "close" ? [] : entryComments(call.with({ partial: false })).map(({ text }) => text)),
    ...(isFar ? [fnName(call.fn)] : []),
    ...(shape === "open" ? [] : exitComments(call, NO_TIMES).map(({ text }) => text)),
  ];
  const name: Piece[] = [
    [call.inIrq ? "name interrupt" : "name", `${labelOf(call.fn)}(`],
    ["args", call.args?.text ?? ""],
    ["", ")"],
  ];
  return [
    ...(shape === "close" ? [["", ">"] as const] : name),
    ...(shape === "open" ? [["", " <"] as const] : resultPieces(call, trace)),
    ...(comments.length === 0 ? [] : [["comment", ` /* ${comments.join("; ")} */`] as const]),
  ];
}

export function separatorText({ tasks, separators }: PackedTrace, index: number): string {
  const { task, comm, cpu } = separators[index] as Separator;
  return `switch to task ${taskLabel(tasks[task]?.task.pid ?? null, comm)}${cpu === null ? "" : ` on cpu ${cpu}`}`;
}
