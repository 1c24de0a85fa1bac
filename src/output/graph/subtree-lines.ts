import { NUMBER_BYTES, putCopy, putHex, putSpaces, putThousandths } from "../../base/put-bytes.ts";
import { MAX_ERRNO } from "../../kernel/errno.ts";
import { MAX_DEPTH } from "../../model/limits.ts";
import { HAS_ARGS, HAS_RETVAL, timeIn } from "../../model/record-batch.ts";
import { SUSPECT_SELF_NS, type Subtree } from "../../model/subtree.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import type { Encoded } from "../encoded.ts";
import { type CallPieces, IRQ_START, NAMED_END, SLOW_NS, START, textIndex } from "./call-pieces.ts";
import { fitInPlace } from "./fit-width.ts";
import { FAR_LINES, type StyleOptions } from "./style.ts";

/** Up to four characters, to be written at once. */
const wordOf = (text: string): number => Buffer.from(text.padEnd(4)).readInt32LE();
// These are ") ", "us" and " = 0" as such words.
const ARGUMENTS_END = 0x2029;
const MICROSECONDS = 0x7375;
const EQUALS_ZERO = 0x30203d20;
const LETTER_X = 0x78;
const LINE_FEED = 0x0a;
/** The room that a line needs for its duration, its return value, and what a copy may overwrite behind them. */
const END_BYTES = 4 * NUMBER_BYTES;

/** Writes a subtree's rows in fgraph's own styles. */
export class SubtreeLines {
  private lines = 0;
  /** By depth, how many lines the subtree had at that opening. */
  private readonly openedAt = new Int32Array(MAX_DEPTH + 1);
  /** The columns, where all lines of a subtree have the same. */
  private readonly margin = new ByteBuffer();
  /** A line is a usual one if its duration is below this, and so only digits and "us". With 0, none is. */
  private readonly usualNs: number;
  private readonly openerWord: number;
  private readonly closerWord: number;
  private readonly width: number | null;
  private isTooWide = false;

  constructor(
    private readonly pieces: CallPieces,
    { unit, palette, columns, width }: StyleOptions,
  ) {
    const hasUsualLines = unit === "us" && !columns.includes("time") && width === null;
    this.usualNs = !hasUsualLines ? 0 : palette === null ? SUSPECT_SELF_NS : SLOW_NS;
    this.width = width;
    this.openerWord = wordOf(`) ${pieces.opener}\n`);
    this.closerWord = wordOf(pieces.closer);
  }

  /** Writes all lines of a subtree, and gives their number, or 0 if one needs more fitting than its arguments allow. */
  write(out: ByteBuffer, tree: Subtree, level: number): number {
    const { batch, first, last } = tree;
    const shift = level - (batch.depth[first] as number);
    this.lines = this.margin.length = 0;
    this.isTooWide = false;
    if (this.usualNs > 0) this.pieces.columns?.write(this.margin, tree.task, tree.comm, tree.cpu, null);
    for (let row = first; row <= last && !this.isTooWide; ) {
      if (this.usualNs > 0) row = this.writeUsualLines(out, tree, row, shift);
      if (row <= last) row = this.writeLine(out, tree, row, shift);
    }
    return this.isTooWide ? 0 : this.lines;
  }

  /** Writes the line that begins at `row`, whatever is on it, and gives the row of the next line. */
  private writeLine(out: ByteBuffer, tree: Subtree, row: number, shift: number): number {
    const { pieces, openedAt } = this;
    const { batch } = tree;
    const matchingRow = batch.matchingRow[row] as number;
    const depth = batch.depth[row] as number;
    const opens = matchingRow > row && batch.next[row] !== matchingRow;
    const end = Math.max(row, matchingRow);
    const start = out.length;
    this.lines++;
    pieces.columns?.write(out, tree.task, tree.comm, tree.cpu, timeIn(batch.timeNs, row));
    out.spaces(2 * (depth + shift));
    if (matchingRow >= row) pieces.writeText(out, batch.fn[row] as number, tree.inIrq ? IRQ_START : START);
    const argsStart = out.length;
    if (matchingRow >= row && (batch.flags[row] as number) & HAS_ARGS) pieces.args.writeRow(out, batch, row);
    const argsEnd = out.length;
    out
      .room(4)
      .setInt32(out.length, opens ? this.openerWord : matchingRow < row ? this.closerWord : ARGUMENTS_END, true);
    out.length += opens ? 4 : 2;
    if (opens) {
      openedAt[depth] = this.lines;
    } else {
      pieces.writeResult(out, (batch.durationNs[end] as number) | 0, batch.retvalOf(end));
      if (matchingRow < row && this.lines - (openedAt[depth] as number) > FAR_LINES)
        pieces.writeText(out, batch.fn[matchingRow] as number, NAMED_END);
      else out.byte(LINE_FEED);
    }
    if (this.width !== null) this.isTooWide = !fitInPlace(out, start, argsEnd, argsEnd - argsStart, this.width);
    return batch.next[opens ? row : end] as number;
  }

  /**
   * Does what `writeLine` does for each line from `from` on, but sooner. It stops at the first that needs a new text,
   * more room, or a result other than digits, and gives its row.
   */
  private writeUsualLines(out: ByteBuffer, { batch, last, inIrq }: Subtree, from: number, shift: number): number {
    const { next, matchingRow, fn, depth, flags, durationNs, retvalHigh, retvalLow } = batch;
    const { openedAt } = this;
    const { texts, args } = this.pieces;
    // Without `| 0`, V8 checks the type of each of these at each use.
    const usualNs = this.usualNs | 0;
    const openerWord = this.openerWord | 0;
    const closerWord = this.closerWord | 0;
    const margin = this.margin.room(0);
    const marginBytes = this.margin.length | 0;
    const startKind = inIrq ? IRQ_START : START;
    const lastRow = last | 0;
    const spaces = (2 * shift) | 0;
    let lines = this.lines | 0;
    let view = out.room(0);
    let limit = (out.capacity - marginBytes - END_BYTES) | 0;
    let at = out.length | 0;
    let row = from | 0;
    for (; row <= lastRow; row = next[row] as number) {
      const other = matchingRow[row] as number;
      const rowDepth = depth[row] as number;
      const end = Math.max(row, other);
      const index = textIndex(fn[Math.min(row, other)] as number, other < row ? NAMED_END : startKind);
      const ns = (durationNs[end] as number) | 0;
      const hasRetval = ((flags[end] as number) & HAS_RETVAL) !== 0;
      const low = hasRetval ? (retvalLow[end] as number) : 0;
      const opens = other > row && next[row] !== other;
      const hasText = other >= row || lines - (openedAt[rowDepth] as number) >= FAR_LINES;
      const text = hasText && index < texts.length ? texts[index] : undefined;
      const indent = 2 * rowDepth + spaces;
      if (text === undefined ? hasText || at + indent > limit : at + indent + text.length > limit) break;
      if (!opens && (ns >= usualNs || (low < 0 && low >= -MAX_ERRNO))) break;
      lines++;
      if (marginBytes > 0) at = putCopy(view, at, margin, 0, marginBytes);
      at = putSpaces(view, at, indent);
      if (other < row) {
        view.setInt32(at, closerWord, true);
      } else {
        at = (text as Encoded).put(view, at);
        if ((flags[row] as number) & HAS_ARGS) {
          out.length = at;
          args.writeRow(out, batch, row);
          view = out.room(END_BYTES);
          limit = (out.capacity - marginBytes - END_BYTES) | 0;
          at = out.length | 0;
        }
        if (opens) {
          openedAt[rowDepth] = lines;
          view.setInt32(at, openerWord, true);
          at += 4;
          continue;
        }
        view.setInt32(at, ARGUMENTS_END, true);
      }
      at = putThousandths(view, at + 2, ns) + 2;
      view.setInt32(at - 2, MICROSECONDS, true);
      if (hasRetval) {
        view.setInt32(at, EQUALS_ZERO, true);
        view.setUint8(at + 4, LETTER_X);
        at = putHex(view, at + 5, retvalHigh[end] as number, low);
      }
      if (other < row && text !== undefined) at = text.put(view, at);
      else view.setUint8(at++, LINE_FEED);
      row = end;
    }
    this.lines = lines;
    out.length = at;
    return row;
  }
}
