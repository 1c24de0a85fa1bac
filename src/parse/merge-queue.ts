import { isGraphRecord, TraceRecord } from "../model/record.ts";
import { LEAST_SLICE, type RecordBatch, timeIn } from "../model/record-batch.ts";
import type { RecordReader, RecordSink } from "../model/record-sink.ts";
import { passAsRecords } from "../model/record-sink.ts";
import type { Symbols } from "../model/symbols.ts";

/** Fewer rows than this are passed on more cheaply as records. */
const LEAST_ROWS = 4;

function firstTimeIn(item: TraceRecord | RecordBatch | undefined, row = 0): number | null {
  if (item === undefined) return null;
  return item instanceof TraceRecord ? item.timeNs : timeIn(item.timeNs, row);
}

/** One file's records that have been read but not yet merged. */
export class MergeQueue implements RecordSink {
  /** The time of the file's next record. A file without timestamps stays at minus infinity, and so goes first. */
  timeNs = Number.NEGATIVE_INFINITY;
  hasHeader = false;
  hasBegun = false;
  /** The CPUs of the records that have been read. */
  readonly cpus = new Set<number | null>();
  readonly callCpus = new Set<number | null>();
  /** Records, and copies of rows. The next to be merged is at `at`, and in a batch at `row`. */
  private items: (TraceRecord | RecordBatch)[] = [];
  private at = 0;
  private row = 0;
  private hasMore = true;
  private readonly scratch = new TraceRecord();

  constructor(
    readonly reader: RecordReader,
    private readonly order: number,
    private readonly symbols: Symbols,
  ) {}

  get isEmpty(): boolean {
    return this.at === this.items.length;
  }

  isBefore(other: MergeQueue | undefined): boolean {
    if (other === undefined) return true;
    return this.timeNs === other.timeNs ? this.order < other.order : this.timeNs < other.timeNs;
  }

  record(record: TraceRecord): void {
    const copy = record.copy();
    // Later stages could not say which file a line number belongs to.
    copy.line = 0;
    this.items.push(copy);
    this.see(record.cpu, isGraphRecord(record) && record.timeNs !== null);
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    if (to - from < LEAST_SLICE) {
      passAsRecords(batch, from, to, this.symbols, this);
      return;
    }
    const copy = batch.slice(from, to);
    copy.firstLine = null;
    this.items.push(copy);
    const { cpu, timeNs } = batch;
    for (let row = from; row < to; row++) {
      const hasTime = !Number.isNaN(timeNs[row]);
      if (row === from || cpu[row] !== cpu[row - 1] || hasTime === Number.isNaN(timeNs[row - 1]))
        this.see(cpu[row] as number, hasTime);
    }
  }

  flush(): void {}
  finish(): void {}

  async refill(): Promise<void> {
    this.items = [];
    this.at = 0;
    while (this.hasMore && this.isEmpty) this.hasMore = await this.reader.read(this);
    // A loss or a banner has no time of its own.
    this.timeNs = firstTimeIn(this.items.find((item) => firstTimeIn(item) !== null)) ?? this.timeNs;
  }

  /** Passes its next record on, and those after it for as long as they come before `rival`'s. */
  passOn(sink: RecordSink, rival: MergeQueue | undefined): void {
    this.hasBegun = true;
    do {
      const item = this.items[this.at] as TraceRecord | RecordBatch;
      if (item instanceof TraceRecord) {
        this.at++;
        sink.record(item);
      } else {
        this.passRows(item, sink, rival);
      }
      this.timeNs = firstTimeIn(this.items[this.at], this.row) ?? this.timeNs;
    } while (!this.isEmpty && this.isBefore(rival));
  }

  private passRows(batch: RecordBatch, sink: RecordSink, rival: MergeQueue | undefined): void {
    const from = this.row;
    let to = from + 1;
    for (; to < batch.capacity; to++) {
      this.timeNs = timeIn(batch.timeNs, to) ?? this.timeNs;
      if (!this.isBefore(rival)) break;
    }
    this.row = to % batch.capacity;
    if (this.row === 0) this.at++;
    if (to - from >= LEAST_ROWS) sink.rows(batch, from, to);
    else for (let row = from; row < to; row++) sink.record(batch.read(row, this.symbols, this.scratch));
  }

  private see(cpu: number | null, isTimedCall: boolean): void {
    this.cpus.add(cpu);
    if (isTimedCall) this.callCpus.add(cpu);
  }
}
