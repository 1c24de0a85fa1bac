import { TraceError } from "../../base/errors.ts";
import { EXIT, NONE, RecordBatch } from "../../model/record-batch.ts";
import { MAX_REGISTERS } from "../../model/saved-arguments.ts";

/** Beside the three kinds of call: any other record, with its bytes as its details, and a loss of `durationNs` records. */
export const OTHER = 3;
export const LOSS = 4;

/** More rows at a time would no longer fit the processor's cache. */
const CAPACITY = 8192;
/** The registers of so many rows, on x86. */
const DETAIL_BYTES = 48 * CAPACITY;
/** Two for the stretches, and four for the halves of a function's address and of its caller's. */
const OWN_COLUMNS = 6;
const MESSAGE_BYTES = 512;

/** The places in `facts`. */
export const FACT = {
  end: 0,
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

/** The last record can fill a page, and the registers of a 32-bit machine take twice their size. */
const detailBytesFor = (pageSize: number): number => DETAIL_BYTES + 8 * (Math.ceil(pageSize / 8) + MAX_REGISTERS);

const OWN_BYTES = 8 * FACTS + MESSAGE_BYTES + 4 * OWN_COLUMNS * CAPACITY;

/** Room for several lots of merged rows, in one piece of memory, which two threads can share. */
export class RowMemory {
  /** Functions and callers are still the numbers of their addresses. */
  readonly batch: RecordBatch;
  /** The halves of registers, and the words of other records. */
  readonly details: Int32Array;
  readonly detailView: DataView;
  readonly slots: MergedRows[];

  static bytesPerSlot(pageSize: number): number {
    return RecordBatch.bytesFor(CAPACITY) + detailBytesFor(pageSize) + OWN_BYTES;
  }

  constructor(
    pageSize: number,
    slots = 1,
    memory: ArrayBufferLike = new ArrayBuffer(RowMemory.bytesPerSlot(pageSize)),
  ) {
    const slotDetails = detailBytesFor(pageSize) / 4;
    this.batch = new RecordBatch(slots * CAPACITY, memory);
    this.batch.impliedFn.fill(NONE);
    this.details = new Int32Array(memory, RecordBatch.bytesFor(slots * CAPACITY), slots * slotDetails);
    this.detailView = new DataView(memory, this.details.byteOffset, this.details.byteLength);
    const own = this.details.byteOffset + this.details.byteLength;
    this.slots = Array.from(
      { length: slots },
      (_, slot) => new MergedRows(this, slot * CAPACITY, slot * slotDetails, own + slot * OWN_BYTES),
    );
  }
}

/** Some of a trace.dat's records, of all CPUs in the order of time: the rows of the memory's batch from `first` on. */
export class MergedRows {
  readonly facts: Float64Array;
  /** A stretch is a run of calls of one instance, or one other row. */
  readonly stretchEnds: Int32Array;
  readonly stretchInstances: Int32Array;
  /** The high and the low half of each address that has got its number with these rows. */
  readonly newAddresses: Int32Array;
  /** Where the next row's details go. */
  nextDetail = 0;
  /** Each stands for two records. */
  leaves = 0;
  private readonly message: Buffer;

  constructor(
    readonly memory: RowMemory,
    readonly first: number,
    private readonly firstDetail: number,
    offset: number,
  ) {
    const { buffer } = memory.details;
    this.facts = new Float64Array(buffer, offset, FACTS);
    this.message = Buffer.from(buffer, offset + 8 * FACTS, MESSAGE_BYTES);
    const column = (index: number, length = CAPACITY): Int32Array =>
      new Int32Array(buffer, this.message.byteOffset + MESSAGE_BYTES + 4 * CAPACITY * index, length);
    this.stretchEnds = column(0);
    this.stretchInstances = column(1);
    this.newAddresses = column(2, 4 * CAPACITY);
  }

  clear(): void {
    this.facts.fill(0);
    this.nextDetail = this.firstDetail;
    this.leaves = 0;
  }

  addAddress(high: number, low: number): void {
    this.newAddresses.set([high, low], 2 * (this.facts[FACT.newAddresses] as number)++);
  }

  /** For the rows from `from` up to `to`, which are of one CPU. */
  addStretch(from: number, to: number, instance: number): void {
    const { kind } = this.memory.batch;
    let count = this.facts[FACT.stretches] as number;
    const goesOn =
      from > this.first &&
      (kind[from - 1] as number) <= EXIT &&
      (kind[from] as number) <= EXIT &&
      this.stretchInstances[count - 1] === instance;
    if (!goesOn) this.facts[FACT.stretches] = ++count;
    this.stretchEnds[count - 1] = to;
    this.stretchInstances[count - 1] = instance;
  }

  hasRoomAt(row: number): boolean {
    return row - this.first < CAPACITY && this.nextDetail - this.firstDetail < DETAIL_BYTES / 4;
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
