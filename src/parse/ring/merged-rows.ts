import type { Arena } from "../../base/arena.ts";
import { viewOf } from "../../base/arena.ts";
import { EXIT, NONE, RecordBatch } from "../../model/record-batch.ts";
import { MAX_REGISTERS } from "../../model/saved-arguments.ts";

/**
 * The merger's kinds of row that are no calls: any other record, with its bytes as its details, and a loss of
 * `durationNs` records.
 */
export const OTHER = 3;
export const LOSS = 4;

/** The rows of one job. More would no longer fit the processor's cache. */
const CAPACITY = 8192;
/** The room for the registers of one job's rows, on x86. */
const DETAIL_BYTES = 48 * CAPACITY;

/** Room for the rows of several jobs. Each job has a slot: its own range of each column. */
export class RowMemory {
  /** Its functions and callers are still the numbers of their addresses. */
  readonly batch: RecordBatch;
  /** The halves of registers, and the words of other records. */
  readonly details: Int32Array;
  readonly detailView: DataView;
  readonly slotDetails: number;
  /** From a slot's first row on, the row after each stretch: adjacent calls of one instance, or one other row. */
  readonly stretchEnds: Int32Array;
  /** The instance of each stretch. */
  readonly stretchInstances: Int32Array;

  constructor(pageSize: number, slots: number, arena: Arena) {
    // The last record can fill a page, and the registers of a 32-bit machine take twice their size.
    this.slotDetails = DETAIL_BYTES / 4 + 2 * (Math.ceil(pageSize / 8) + MAX_REGISTERS);
    this.batch = new RecordBatch(slots * CAPACITY, arena);
    this.batch.impliedFn.fill(NONE);
    this.details = arena.column(Int32Array, slots * this.slotDetails);
    this.detailView = viewOf(this.details);
    this.stretchEnds = arena.column(Int32Array, slots * CAPACITY);
    this.stretchInstances = arena.column(Int32Array, slots * CAPACITY);
  }
}

/** Some of a trace.dat's records, of all CPUs in the order of time: the rows of a RowMemory from `first` up to `end`. */
export interface MergedRows {
  readonly first: number;
  readonly end: number;
  /** How many of them are leaves, which stand for two records each. */
  readonly leaves: number;
  /** The high and the low half of each address that has got its number with these rows. */
  readonly newAddresses: readonly number[];
  /** The part of the file that has been read, from 0 to 1. */
  readonly progress: number;
  readonly isLast: boolean;
  /** The second from which the rows' times count. */
  readonly originSeconds: number;
  /** Some CPU has lost the records before its first. */
  readonly startsWithHoles: boolean;
  /** The first damage that has been met. It is a message, as an error cannot pass between threads with its class. */
  readonly failure: string | null;
}

/** Keeps track of one slot of a RowMemory while it is being filled. */
export class SlotFiller {
  readonly first: number;
  readonly newAddresses: number[] = [];
  /** Where the next row's details go. */
  nextDetail: number;
  leaves = 0;
  private readonly endDetail: number;
  private lastStretch: number;

  constructor(
    private readonly memory: RowMemory,
    slot: number,
  ) {
    this.first = slot * CAPACITY;
    this.lastStretch = this.first - 1;
    this.nextDetail = slot * memory.slotDetails;
    this.endDetail = this.nextDetail + DETAIL_BYTES / 4;
  }

  /** For the rows from `from` up to `to`, which are of one CPU. */
  addStretch(from: number, to: number, instance: number): void {
    const { batch, stretchEnds, stretchInstances } = this.memory;
    const goesOn =
      from > this.first &&
      (batch.kind[from - 1] as number) <= EXIT &&
      (batch.kind[from] as number) <= EXIT &&
      stretchInstances[this.lastStretch] === instance;
    if (!goesOn) this.lastStretch++;
    stretchEnds[this.lastStretch] = to;
    stretchInstances[this.lastStretch] = instance;
  }

  hasRoomAt(row: number): boolean {
    return row - this.first < CAPACITY && this.nextDetail < this.endDetail;
  }
}
