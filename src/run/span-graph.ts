import { Pager } from "../base/pager.ts";
import type { Call } from "../model/call.ts";
import { CallMapper } from "../model/call-sink.ts";
import type { TraceRecord } from "../model/record.ts";
import { Trace } from "../model/trace.ts";
import { ByteBuffer } from "../output/byte-buffer.ts";
import { nestRecords } from "../stack/nesting.ts";
import { createGraph } from "./create-graph.ts";

/** Calls reach beyond a span on both sides, which is no loss. */
function withinSpan(call: Call, hasEnded: boolean): Call {
  const ended = hasEnded && call.exit === "open" ? call.with({ exit: "untraced" }) : call;
  return call.entry === "lost" ? ended.with({ entry: "untraced", partial: false }) : ended;
}

/** The lines of the graph of some records from the middle of `trace`. */
export function spanGraph(trace: Trace, records: readonly TraceRecord[]): string[] {
  const [span, out] = [new Trace(trace), new ByteBuffer()];
  const { sink } = createGraph(span, { columns: ["time"], events: true }, out);
  const nesting = nestRecords(
    span,
    { pager: new Pager(Number.POSITIVE_INFINITY) },
    "runs",
    new CallMapper(withinSpan, sink),
  );
  for (const record of records) nesting.record(record.copy());
  nesting.finish();
  return out.contents().toString().trimEnd().split("\n");
}
