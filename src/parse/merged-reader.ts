import { Heap } from "../base/heap.ts";
import { isGraphRecord, markerRecord, type TraceRecord } from "../model/record.ts";
import type { RecordBatch } from "../model/record-batch.ts";
import type { RecordReader, RecordSink } from "../model/record-sink.ts";
import { passAsRecords } from "../model/record-sink.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Trace } from "../model/trace.ts";

/** Files that follow each other on one CPU are pieces of one recording only if they are closer than this. */
const MAX_GAP_NS = { beforeHeader: 10_000_000, otherwise: 1_000_000_000 } as const;

/** One file's records that have been read but not yet merged. */
class Queue implements RecordSink {
  /** The time of the file's next record. A file without timestamps stays at minus infinity, and so goes first. */
  timeNs = Number.NEGATIVE_INFINITY;
  hasHeader = false;
  hasBegun = false;
  /** The CPUs of the records that have been read. */
  readonly cpus = new Set<number | null>();
  readonly callCpus = new Set<number | null>();
  private records: TraceRecord[] = [];
  private at = 0;
  private hasMore = true;

  constructor(
    readonly reader: RecordReader,
    readonly order: number,
    private readonly symbols: Symbols,
  ) {}

  get isEmpty(): boolean {
    return this.at === this.records.length;
  }

  record(record: TraceRecord): void {
    const copy = record.copy();
    // Later stages could not say which file a line number belongs to.
    copy.line = 0;
    this.records.push(copy);
    this.cpus.add(record.cpu);
    if (isGraphRecord(record) && record.timeNs !== null) this.callCpus.add(record.cpu);
  }
  rows(batch: RecordBatch, from: number, to: number): void {
    passAsRecords(batch, from, to, this.symbols, this);
  }

  flush(): void {}
  finish(): void {}

  async refill(): Promise<void> {
    this.records = [];
    this.at = 0;
    while (this.hasMore && this.isEmpty) this.hasMore = await this.reader.read(this);
    // A loss or a banner has no time of its own.
    this.timeNs = this.records.find(({ timeNs }) => timeNs !== null)?.timeNs ?? this.timeNs;
  }

  take(): TraceRecord {
    this.hasBegun = true;
    const record = this.records[this.at++] as TraceRecord;
    this.timeNs = this.records[this.at]?.timeNs ?? this.timeNs;
    return record;
  }
}

/** Reads several inputs as one, such as `per_cpu/cpu*\/trace`, in the order of their timestamps. */
export class MergedReader implements RecordReader {
  private readonly queues = new Heap<Queue>((a, b) =>
    a.timeNs === b.timeNs ? a.order < b.order : a.timeNs < b.timeNs,
  );
  private all: Queue[] = [];
  /** The files that have to wait until another recording has ended. */
  private later: Queue[] = [];
  private started = false;

  constructor(
    private readonly trace: Trace,
    private readonly readers: readonly RecordReader[],
  ) {}

  get live(): boolean {
    return this.readers.some(({ live }) => live);
  }

  progress(): number {
    return this.readers.reduce((sum, reader) => sum + (reader.progress() ?? 0), 0) / this.readers.length;
  }

  async read(sink: RecordSink): Promise<boolean> {
    if (!this.started) await this.start();
    for (let queue = this.queues.peek(); queue !== undefined; queue = this.queues.peek()) {
      if (!queue.hasBegun && this.isOverlapped(queue)) {
        this.later.push(this.queues.pop() as Queue);
        continue;
      }
      sink.record(queue.take());
      if (queue.isEmpty) {
        await this.replenish(queue, sink);
        return true;
      }
      this.queues.resettleFirst();
    }
    if (this.later.length === 0) return false;
    for (const queue of this.later.splice(0)) this.queues.push(queue);
    this.all = this.all.filter(({ hasBegun }) => !hasBegun);
    sink.record(markerRecord("restart"));
    return true;
  }

  /** A CPU makes one call at a time, so two files with calls of one CPU at the same time are of two recordings. */
  private isOverlapped({ callCpus }: Queue): boolean {
    return this.all.some(
      (other) => other.hasBegun && !other.isEmpty && [...callCpus].some((cpu) => other.callCpus.has(cpu)),
    );
  }

  flush(): void {}

  close(): void {
    for (const reader of this.readers) reader.close();
  }

  private async start(): Promise<void> {
    this.started = true;
    for (const [order, reader] of this.readers.entries()) {
      const queue = new Queue(reader, order, this.trace.symbols);
      const { diagnostics } = this.trace;
      const { sawHeader } = diagnostics;
      diagnostics.sawHeader = false;
      await queue.refill();
      queue.hasHeader = diagnostics.sawHeader;
      diagnostics.sawHeader ||= sawHeader;
      if (!queue.isEmpty) this.queues.push(queue);
      this.all.push(queue);
    }
  }

  private async replenish(queue: Queue, sink: RecordSink): Promise<void> {
    await queue.refill();
    if (!queue.isEmpty) {
      this.queues.resettleFirst();
      return;
    }
    this.queues.pop();
    if (queue.timeNs === Number.NEGATIVE_INFINITY && this.queues.size > 0) {
      this.trace.diagnostics.notice("untimedFiles");
      sink.record(markerRecord("restart"));
      sink.record(markerRecord("gap"));
    } else if (this.isOtherRecordingNext(queue.timeNs)) {
      this.all = this.all.filter(({ hasBegun }) => !hasBegun);
      sink.record(markerRecord("restart"));
    }
  }

  /** The files of one buffer can follow each other in time too, but each has a CPU of its own. */
  private isOtherRecordingNext(endNs: number): boolean {
    const next = this.queues.peek();
    const begun = this.all.filter(({ hasBegun }) => hasBegun);
    if (next === undefined || begun.some(({ isEmpty }) => !isEmpty)) return false;
    const sharesCpu = begun.some(({ cpus }) => [...next.cpus].some((cpu) => cpus.has(cpu)));
    return sharesCpu && next.timeNs - endNs > MAX_GAP_NS[next.hasHeader ? "beforeHeader" : "otherwise"];
  }
}
