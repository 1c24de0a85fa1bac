import { TraceRecord } from "./record.ts";
import type { RecordBatch } from "./record-batch.ts";
import type { Symbols } from "./symbols.ts";

/** A live input has gone quiet, and someone is watching the graph. */
export interface QuietInput {
  /** What the user's filters go by. A filter drops for good what it is shown too early, so with one the stages wait on. */
  readonly filters: "none" | "calls" | "tasks";
}

/** Stands for the pause after which nothing comes: the reading has ended, perhaps early. */
export const END_OF_INPUT: QuietInput = { filters: "none" };

/** What a record that is still to come can change: only where a call is drawn, or also its name or duration. */
export type WaitAffects = "place" | "outcome";

export const stopsWaiting = (quiet: QuietInput, affects: WaitAffects): boolean =>
  quiet === END_OF_INPUT || (affects === "place" && quiet.filters === "none");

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

/** Empties a list of records and copied rows into `sink`. Each is let go at once, with all that has been made of it. */
export function passHeld(held: (TraceRecord | RecordBatch)[], sink: RecordSink): void {
  held.reverse();
  for (let item = held.pop(); item !== undefined; item = held.pop()) {
    if (item instanceof TraceRecord) sink.record(item);
    else sink.rows(item, 0, item.capacity);
  }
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
