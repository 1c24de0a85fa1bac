import { PADDING_ROWS, RecordBatch } from "../../../model/record-batch.ts";
import { type RowPairing, rowPairing } from "../../row-pairing.ts";

/** Beside the three kinds of call: a blank line or a rule, a task switch, a comment among calls, and an event's line. */
export const BLANK = 3;
export const BANNER = 4;
export const COMMENT = 5;
export const EVENT = 6;

/** A bit of a row's flags: it has trace-cmd's columns. */
export const TRACE_CMD = 128;

/** A chunk's lines past this many rows go the slow way. Few lines of a call are shorter. */
const BYTES_PER_ROW = 16;
/** A row has a function, a task and a return address, and each takes two numbers. */
const OWN_COLUMNS = 3 + 3 * 2;

/**
 * What the scanner has found in a chunk. In the batch, names are still numbered by that scanner, and times are only the
 * fractions of their seconds. All of it is in one piece of memory, which two threads can share.
 */
export class ScannedLines {
  readonly batch: RecordBatch;
  readonly pair: RowPairing;
  readonly seconds: Int32Array;
  /** Offsets in the chunk: of the line, and of the next line. */
  readonly start: Int32Array;
  readonly end: Int32Array;

  /** Where each name begins and ends that the scanner met for the first time. */
  readonly newNames: Int32Array;
  /** The number of rows, and of those names. */
  readonly counts: Int32Array;

  static capacityFor(chunkBytes: number): number {
    return 2 * Math.ceil(chunkBytes / BYTES_PER_ROW / 2);
  }

  static bytesFor(capacity: number): number {
    return RecordBatch.bytesFor(capacity) + 4 * OWN_COLUMNS * (capacity + PADDING_ROWS) + 8;
  }

  constructor(
    capacity: number,
    memory: ArrayBufferLike = new ArrayBuffer(ScannedLines.bytesFor(capacity)),
    offset = 0,
  ) {
    const columns = (index: number, length = capacity): Int32Array =>
      new Int32Array(memory, offset + RecordBatch.bytesFor(capacity) + 4 * (capacity + PADDING_ROWS) * index, length);
    this.batch = new RecordBatch(capacity, memory, offset);
    this.pair = rowPairing(this.batch);
    this.seconds = columns(0);
    this.start = columns(1);
    this.end = columns(2);

    this.newNames = columns(3, 6 * capacity);
    this.counts = columns(OWN_COLUMNS, 2);
  }
}
