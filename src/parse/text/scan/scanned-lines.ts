import { PADDING_ROWS, RecordBatch } from "../../../model/record-batch.ts";

/** Beside the three kinds of call: an empty line, the lines of a task switch, a comment among calls, and an event's line. */
export const BLANK = 3;
export const BANNER = 4;
export const COMMENT = 5;
export const EVENT = 6;

/** A bit of a row's flags: it has trace-cmd's columns. */
export const TRACE_CMD = 128;
/** Another, for a comment or an event: it is all printable ASCII, without an "&". */
export const IS_PLAIN = 256;

export const CHUNK_BYTES = 256 * 1024;
/** A chunk's lines past this many rows go the slow way. Few lines of a call are shorter. */
const BYTES_PER_ROW = 16;
/** Words are read up to this far past a line's newline. */
const MARGIN_BYTES = 128;
const OWN_COLUMNS = 6;
/** A row has at most three names, and each takes two numbers. */
export const NAME_BOUNDS_PER_ROW = 6;

/** The places in `facts`. */
export const FACT = { from: 0, to: 1, startsLine: 2, endRow: 3, newNames: 4, isResolved: 5, chunk: 6 } as const;
const FACT_BYTES = 4 * 8;

const rowsFor = (chunkBytes: number): number => 2 * Math.ceil(chunkBytes / BYTES_PER_ROW / 2);
const textBytesFor = (chunkBytes: number): number => BYTES_PER_ROW * rowsFor(chunkBytes) + MARGIN_BYTES;
const columnBytesFor = (rows: number): number => 4 * (rows + PADDING_ROWS);

/** Room for some chunks of text and their rows, in one piece of memory, which two threads can share. */
export class ScanMemory {
  readonly text: Buffer;
  readonly view: DataView;
  readonly batch: RecordBatch;
  /** Where the row's time is still only the fraction of its second. Otherwise NONE. */
  readonly seconds: Int32Array;
  /** Offsets in the text: of the line, and of the next line. */
  readonly start: Int32Array;
  readonly end: Int32Array;
  /** The name of an event, or of the task that a banner switches to. */
  readonly word: Int32Array;
  readonly nextPid: Int32Array;
  /** From a slot's first row on, the row after each of its runs. A run is calls in a row, of one layout, or one other row. */
  readonly runEnds: Int32Array;
  readonly slots: ScannedLines[];

  static bytesPerSlot(chunkBytes: number): number {
    const rows = rowsFor(chunkBytes);
    const columnBytes = (OWN_COLUMNS + NAME_BOUNDS_PER_ROW) * columnBytesFor(rows);
    return textBytesFor(chunkBytes) + RecordBatch.bytesFor(rows) + columnBytes + FACT_BYTES;
  }

  constructor(
    chunkBytes: number,
    slots = 1,
    memory: ArrayBufferLike = new ArrayBuffer(ScanMemory.bytesPerSlot(chunkBytes)),
  ) {
    const [rows, textBytes] = [rowsFor(chunkBytes), textBytesFor(chunkBytes)];
    this.text = Buffer.from(memory, 0, slots * textBytes);
    this.view = new DataView(memory, 0, slots * textBytes);
    this.batch = new RecordBatch(slots * rows, memory, slots * textBytes);
    let used = slots * textBytes + RecordBatch.bytesFor(slots * rows);
    const numbers = (bytes = columnBytesFor(slots * rows)): Int32Array => {
      used += bytes;
      return new Int32Array(memory, used - bytes, bytes / 4);
    };
    this.seconds = numbers();
    this.start = numbers();
    this.end = numbers();
    this.word = numbers();
    this.nextPid = numbers();
    this.runEnds = numbers();
    this.slots = Array.from({ length: slots }, (_, slot) => ({
      memory: this,
      firstByte: slot * textBytes,
      firstRow: slot * rows,
      rows,
      newNames: numbers(4 * NAME_BOUNDS_PER_ROW * rows),
      facts: numbers(FACT_BYTES),
    }));
  }
}

/** One chunk's part of that memory. */
export interface ScannedLines {
  readonly memory: ScanMemory;
  readonly firstByte: number;
  readonly firstRow: number;
  /** How many it has room for. */
  readonly rows: number;
  /** Where each name begins and ends that the scanner met for the first time. */
  readonly newNames: Int32Array;
  /**
   * The scanner is given where the chunk is in the text, and whether that is the start of a line. It adds the row after
   * its last, the number of new names, and whether all calls have the trace's own ids and times already.
   * `chunk` counts the chunks of a file.
   */
  readonly facts: Int32Array;
}
