import type { Call } from "../model/call.ts";
import { CallStage } from "../model/call-sink.ts";
import type { TraceRecord } from "../model/record.ts";
import { Trace } from "../model/trace.ts";
import { ByteBuffer } from "../output/byte-buffer.ts";
import { nestRecords } from "../stack/nesting.ts";
import { createGraph } from "./graph-pipeline.ts";

/** Calls reach beyond the span on both sides, which is no loss. */
class SpanEdges extends CallStage {
  override enter(call: Call, level: number): void {
    this.next.enter(withoutLostEntry(call), level);
  }

  override leave(call: Call, level: number): void {
    this.next.leave(withoutLostEntry(call.exit === "open" ? call.with({ exit: "untraced" }) : call), level);
  }
}

const withoutLostEntry = (call: Call): Call =>
  call.entry === "lost" ? call.with({ entry: "untraced", partial: false }) : call;

/** The lines of the graph of some records from the middle of `trace`. */
export function spanGraph(trace: Trace, records: readonly TraceRecord[]): string[] {
  const span = new Trace(trace);
  const out = new ByteBuffer();
  const nesting = nestRecords(
    span,
    {},
    "runs",
    new SpanEdges(createGraph(span, { columns: ["time"], events: true }, out).sink),
  );
  for (const record of records) nesting.record(record.copy());
  nesting.finish();
  return out.contents().toString().trimEnd().split("\n");
}
