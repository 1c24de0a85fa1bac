import type { CallSink } from "../model/call.ts";
import type { Trace } from "../model/trace.ts";
import type { ByteBuffer } from "../render/byte-buffer.ts";

/** Takes calls, and may write to the output as they come. */
export interface Exporter {
  readonly sink: CallSink;
  /** What is left to write once the sink has finished. */
  rest(): Iterable<string | Uint8Array>;
}

export type CreateExporter = (trace: Trace, out: ByteBuffer, title: string) => Exporter;

/** Each is loaded only when it is used. */
export const EXPORTERS = {
  jsonl: async () => (await import("./jsonl.ts")).jsonl,
  folded: async () => (await import("./folded.ts")).folded,
  chrome: async () => (await import("./chrome.ts")).chrome,
  speedscope: async () => (await import("./speedscope.ts")).speedscope,
  pprof: async () => (await import("./pprof.ts")).pprof,
} satisfies Record<string, () => Promise<CreateExporter>>;
