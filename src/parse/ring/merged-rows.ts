import { TraceError } from "../../base/errors.ts";
import { PADDING_ROWS, RecordBatch } from "../../model/record-batch.ts";
import { MAX_REGISTERS } from "../../model/saved-arguments.ts";

/** Beside the three kinds of call: any other record, with its bytes as its details, and a loss of `durationNs` records. */
export const OTHER = 3;
export const LOSS = 4;

/** More rows at a time would no longer fit the processor's cache. */
const CAPACITY = 4096;
const STRIDE = CAPACITY + PADDING_ROWS;
/** The registers of so many rows, on x86. */
const DETAIL_BYTES = 48 * CAPACITY;
const OWN_COLUMNS = 3;
const MESSAGE_BYTES = 512;

/** The places in `facts`. */
export const FACT = { rows: 0, progress: 1, isLast: 2, originSeconds: 3, startsWithHoles: 4, failureBytes: 5 } as const;
const FACTS = Object.keys(FACT).length;

/**
 * A stretch of a trace.dat's records, of all CPUs in the order of time. In the batch, functions are still the low halves
 * of their addresses, and tasks have no names. All of it is in one piece of memory, which two threads can share.
 */
export class MergedRows {
  readonly facts: Float64Array;
  readonly batch: RecordBatch;
  readonly fnHigh: Int32Array;
  readonly callerHigh: Int32Array;
  readonly instance: Int32Array;
  /** The halves of registers, and the words of other records. */
  readonly details: Int32Array;
  readonly detailBytes: Buffer;
  /** How much of that the rows so far take. */
  usedDetails = 0;
  private readonly message: Buffer;

  static bytesFor(pageSize: number): number {
    return (
      8 * FACTS + MESSAGE_BYTES + RecordBatch.bytesFor(CAPACITY) + 4 * OWN_COLUMNS * STRIDE + detailBytesFor(pageSize)
    );
  }

  constructor(pageSize: number, memory: ArrayBufferLike = new ArrayBuffer(MergedRows.bytesFor(pageSize)), offset = 0) {
    this.facts = new Float64Array(memory, offset, FACTS);
    this.message = Buffer.from(memory, offset + 8 * FACTS, MESSAGE_BYTES);
    this.batch = new RecordBatch(CAPACITY, memory, this.message.byteOffset + MESSAGE_BYTES);
    const own = this.message.byteOffset + MESSAGE_BYTES + RecordBatch.bytesFor(CAPACITY);
    const column = (index: number, length = CAPACITY): Int32Array =>
      new Int32Array(memory, own + 4 * STRIDE * index, length);
    this.fnHigh = column(0);
    this.callerHigh = column(1);
    this.instance = column(2);
    this.details = column(OWN_COLUMNS, detailBytesFor(pageSize) / 4);
    this.detailBytes = Buffer.from(memory, this.details.byteOffset, this.details.byteLength);
  }

  hasRoomAt(row: number): boolean {
    return row < CAPACITY && 4 * this.usedDetails < DETAIL_BYTES;
  }

  /** What was damaged, with the last rows. */
  get failure(): TraceError | null {
    const length = this.facts[FACT.failureBytes] as number;
    return length === 0 ? null : new TraceError(this.message.toString("utf8", 0, length));
  }

  set failure(error: TraceError | null) {
    this.facts[FACT.failureBytes] = this.message.write(error?.message ?? "");
  }
}

/** The last record can fill a page, and the registers of a 32-bit machine take twice their size. */
const detailBytesFor = (pageSize: number): number => DETAIL_BYTES + 8 * (Math.ceil(pageSize / 8) + MAX_REGISTERS);
