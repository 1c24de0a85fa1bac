import type { Arena } from "../../../base/arena.ts";
import { bufferOf, viewOf } from "../../../base/arena.ts";
import { RecordBatch } from "../../../model/record-batch.ts";

/** The scanner's kinds of row that are no calls: an empty line, a task switch, a comment among calls, an event. */
export const BLANK = 3;
export const BANNER = 4;
export const COMMENT = 5;
export const EVENT = 6;
/** A line of the function tracer, and one of the 2008 tracer. Their `word` and `caller` are the numbers of places. */
export const FUNCTION = 7;
export const RETURN_2008 = 8;

/** A bit of a row's flags: it has trace-cmd's columns. */
export const TRACE_CMD = 128;
/** A bit of the flags of a comment or an event: it is all printable ASCII, without an "&". */
export const IS_PLAIN = 64;

export const CHUNK_BYTES = 256 * 1024;
/** A chunk's lines past this many rows go the slow way. Few lines of a call are shorter. */
const BYTES_PER_ROW = 16;
/** Words are read up to this far past a line's newline. */
const MARGIN_BYTES = 128;

/** Room for some chunks of text and their rows. Each chunk has a slot: its own range of the text, and of each column. */
export class ScanMemory {
  readonly slotRows: number;
  readonly slotBytes: number;
  readonly text: Buffer;
  readonly view: DataView;
  readonly batch: RecordBatch;
  /** The whole seconds of a row whose `timeNs` is still only the fraction of its second. Otherwise NONE. */
  readonly seconds: Int32Array;
  /** The offset in the text of a row's line. */
  readonly start: Int32Array;
  /** The offset of the line after it. */
  readonly end: Int32Array;
  /** The name of an event, or of the task that a banner switches to. */
  readonly word: Int32Array;
  /** The pid that a banner switches to. */
  readonly nextPid: Int32Array;
  /** From a slot's first row on, the row after each stretch: adjacent calls or returns of one layout, or one other row. */
  readonly stretchEnds: Int32Array;

  constructor(chunkBytes: number, slots: number, arena: Arena) {
    this.slotRows = Math.ceil(chunkBytes / BYTES_PER_ROW);
    this.slotBytes = BYTES_PER_ROW * this.slotRows + MARGIN_BYTES;
    this.text = bufferOf(arena.column(Uint8Array, slots * this.slotBytes));
    this.view = viewOf(this.text);
    this.batch = new RecordBatch(slots * this.slotRows, arena);
    const column = (): Int32Array => arena.column(Int32Array, this.batch.capacity);
    this.seconds = column();
    this.start = column();
    this.end = column();
    this.word = column();
    this.nextPid = column();
    this.stretchEnds = column();
  }
}

/** Where a chunk is in the text of a ScanMemory. */
export interface Chunk {
  readonly from: number;
  readonly to: number;
  /** Its first byte is the first of a line. */
  readonly startsLine: boolean;
}

/** A chunk, and what the scanner has made of it: the rows from `firstRow` up to `endRow`. */
export interface ScannedChunk extends Chunk {
  readonly firstRow: number;
  readonly endRow: number;
  /** The names that this scanner met for the first time, in the order of its numbers for them. */
  readonly newNames: readonly string[];
  /** All its calls have the trace's own ids and times already. */
  readonly isResolved: boolean;
}
