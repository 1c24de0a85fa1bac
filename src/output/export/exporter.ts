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

export type CreateExporter = (
  trace: Trace,
  out: ByteBuffer,
  origin: { readonly title: string; readonly commandLine: string },
) => Exporter;
