import type { TraceRecord } from "../model/record.ts";
import { EXIT, type RecordBatch } from "../model/record-batch.ts";
import { RecordStage } from "../model/record-sink.ts";

/** Counts the calls that the tracer has recorded, on their way to `next`. */
export class CallRecordCounter extends RecordStage {
  calls = 0;

  override record(record: TraceRecord): void {
    if (record.kind === "entry" || record.kind === "leaf" || record.kind === "function") this.calls++;
    super.record(record);
  }

  override rows(batch: RecordBatch, from: number, to: number): void {
    for (let row = from; row < to; row++) if (batch.kind[row] !== EXIT) this.calls++;
    super.rows(batch, from, to);
  }
}
