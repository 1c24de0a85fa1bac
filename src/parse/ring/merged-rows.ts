import { TraceError } from "../../base/errors.ts";
import { EXIT, NONE, PADDING_ROWS, RecordBatch } from "../../model/record-batch.ts";
import { MAX_REGISTERS } from "../../model/saved-arguments.ts";

/** Beside the three kinds of call: any other record, with its bytes as its details, and a loss of `durationNs` records. */
export const OTHER = 3;
export const LOSS = 4;

/** More rows at a time would no longer fit the processor's cache. */
const CAPACITY = 4096;
const STRIDE = CAPACITY + PADDING_ROWS;
/** The registers of so many rows, on x86. */
const DETAIL_BYTES = 48 * CAPACITY;
/** Two for the stretches, and four for the halves of a function's address and of its caller's. */
const OWN_COLUMNS = 6;
const MESSAGE_BYTES = 512;

/** The places in `facts`. */
export const FACT = {
  rows: 0,
  progress: 1,
  isLast: 2,
  originSeconds: 3,
  startsWithHoles: 4,
  failureBytes: 5,
  stretches: 6,
  newAddresses: 7,
  leaves: 8,
} as const;
const FACTS = Object.keys(FACT).length;

/**
 * Some of a trace.dat's records, of all CPUs in the order of time. In the batch, functions and callers are still the
 * numbers of their addresses. All of it is in one piece of memory, which two threads can share.
 */
export class MergedRows {
  readonly facts: Float64Array;
  readonly batch: RecordBatch;
  /** A stretch is a run of calls of one instance, or one other row. */
  readonly stretchEnds: Int32Array;
  readonly stretchInstances: Int32Array;
  /** The high and the low half of each address that has got its number with these rows. */
  readonly newAddresses: Int32Array;
  /** The halves of registers, and the words of other records. */
  readonly details: Int32Array;
  readonly detailBytes: Buffer;
  /** How much of that the rows so far take. */
  usedDetails = 0;
  /** Each stands for two records. */
  leaves = 0;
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
    this.batch.impliedFn.fill(NONE);
    const own = this.message.byteOffset + MESSAGE_BYTES + RecordBatch.bytesFor(CAPACITY);
    const column = (index: number, length = CAPACITY): Int32Array =>
      new Int32Array(memory, own + 4 * STRIDE * index, length);
    this.stretchEnds = column(0);
    this.stretchInstances = column(1);
    this.newAddresses = column(2, 4 * CAPACITY);
    this.details = column(OWN_COLUMNS, detailBytesFor(pageSize) / 4);
    this.detailBytes = Buffer.from(memory, this.details.byteOffset, this.details.byteLength);
  }

  clear(): void {
    this.facts.fill(0);
    this.usedDetails = this.leaves = 0;
  }

  addAddress(high: number, low: number): void {
    this.newAddresses.set([high, low], 2 * (this.facts[FACT.newAddresses] as number)++);
  }

  /** For the rows from `from` up to `to`, which are of one CPU. */
  addStretch(from: number, to: number, instance: number): void {
    const { kind } = this.batch;
    let count = this.facts[FACT.stretches] as number;
    const goesOn =
      from > 0 &&
      (kind[from - 1] as number) <= EXIT &&
      (kind[from] as number) <= EXIT &&
      this.stretchInstances[count - 1] === instance;
    if (!goesOn) this.facts[FACT.stretches] = ++count;
    this.stretchEnds[count - 1] = to;
    this.stretchInstances[count - 1] = instance;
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
