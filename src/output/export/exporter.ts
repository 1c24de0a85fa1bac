// The main file of output/export/, which writes calls in the formats of other tools. exporters.ts lists them.

import { StackCalls } from "../../analysis/tree/stack-calls.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import type { Trace } from "../../model/trace.ts";
import type { ByteBuffer } from "../byte-buffer.ts";

/** Takes calls, and may write to the output as they come. */
interface Exporter {
  readonly sink: CallSink;
  /** Takes every note, whatever the filters. */
  readonly seeNote?: (note: Note) => void;
  /** What is left to write once the sink has finished. */
  rest(): Iterable<string | Uint8Array>;
}

export type CreateExporter = (trace: Trace, out: ByteBuffer, origin: { readonly title: string }) => Exporter;

/** For a trace that has recorded stacks and no durations, exports those in place of its calls. */
export const withStackFallback =
  (create: CreateExporter): CreateExporter =>
  (trace, out, origin) => {
    const [ofCalls, ofStacks] = [create(trace, out, origin), create(trace, out, origin)];
    const sink = new StackCalls(trace, ofStacks.sink, ofCalls.sink);
    const rest = (): Iterable<string | Uint8Array> => {
      if (sink.isBetter) sink.noticeUse();
      return (sink.isBetter ? ofStacks : ofCalls).rest();
    };
    return { ...ofCalls, sink, rest };
  };
