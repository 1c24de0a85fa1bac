import type { QuietInput } from "./quiet-input.ts";
import { TraceRecord } from "./record.ts";
import type { RecordBatch } from "./record-batch.ts";
import type { Symbols } from "./symbols.ts";

export interface RecordSink {
  record(record: TraceRecord): void;
  /** The same as `record` for each row from `from` up to `to`. The batch is filled anew afterwards. */
  rows(batch: RecordBatch, from: number, to: number): void;
  /** Passes on what is held and can wait no longer. More may follow. */
  flush(quiet: QuietInput): void;
  finish(): void;
}

/** Gives `sink` each row as a record, for a sink that has no quicker way. */
export function passAsRecords(
  batch: RecordBatch,
  from: number,
  to: number,
  symbols: Symbols,
  sink: Pick<RecordSink, "record">,
): void {
  const record = new TraceRecord();
  for (let row = from; row < to; row++) sink.record(batch.read(row, symbols, record));
}

/** A sink that passes everything on. Stages override what they change. */
export class RecordStage implements RecordSink {
  constructor(protected readonly next: RecordSink | null) {}

  record(record: TraceRecord): void {
    this.next?.record(record);
  }
  rows(batch: RecordBatch, from: number, to: number): void {
    this.next?.rows(batch, from, to);
  }
  flush(quiet: QuietInput): void {
    this.next?.flush(quiet);
  }
  finish(): void {
    this.next?.finish();
  }
}

/** An open input, read a batch at a time. */
export interface RecordReader {
  /** Whether a read can wait for a writer. */
  readonly live: boolean;
  /** The part that has been read, from 0 to 1, or null where the size is unknown. */
  progress(): number | null;
  /** Passes the next batch to `sink`, which is the same each time. Resolves to false at the end of the input. */
  read(sink: RecordSink): Promise<boolean>;
  /** Passes on what waits for a next line: all of it, or without a pause only what looks whole. */
  flush(quiet: QuietInput | null): void;
  close(): void;
}
