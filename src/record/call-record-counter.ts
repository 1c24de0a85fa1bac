import type { QuietInput } from "../model/quiet-input.ts";
import type { TraceRecord } from "../model/record.ts";
import { EXIT, type RecordBatch, type RecordSink } from "../model/record-batch.ts";

/** Counts the calls that the tracer has recorded, on their way to `next`. */
export class CallRecordCounter implements RecordSink {
  calls = 0;

  constructor(private readonly next: RecordSink | null) {}

  record(record: TraceRecord): void {
    if (record.kind === "entry" || record.kind === "leaf" || record.kind === "function") this.calls++;
    this.next?.record(record);
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    for (let row = from; row < to; row++) if (batch.kind[row] !== EXIT) this.calls++;
    this.next?.rows(batch, from, to);
  }

  flush(quiet: QuietInput): void {
    this.next?.flush(quiet);
  }

  finish(): void {
    this.next?.finish();
  }
}
