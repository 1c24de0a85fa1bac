import { describeSystemError, TraceError } from "../base/errors.ts";
import { type ByteSource, type Input, nameOf, openBytes } from "../input/byte-source.ts";
import { sniff } from "../input/sniff.ts";
import type { Pause } from "../model/pause.ts";
import type { RecordReader, RecordSink } from "../model/record.ts";
import type { Trace } from "../model/trace.ts";
import type { DatReader } from "./dat/dat-reader.ts";
import type { InputFormat } from "./formats.ts";
import { TextTraceDecoder } from "./text/text-decoder.ts";

const CHUNK_BYTES = 256 * 1024;
/** With a file per CPU, hundreds can be open, each with a chunk's records queued. */
const SHARED_CHUNK_BYTES = 16 * 1024;

/** Reads one input, whatever its format. It opens it on the first read, as that can wait as long as any other. */
export class InputReader implements RecordReader {
  private readonly input: Input;
  private readonly trace: Trace;
  private readonly format: InputFormat;
  private readonly isOneOfMany: boolean;
  private source: ByteSource | null = null;
  private text: TextTraceDecoder | null = null;
  private dat: DatReader | null = null;
  private closed = false;

  constructor(input: Input, trace: Trace, format: InputFormat, isOneOfMany: boolean) {
    this.input = input;
    this.trace = trace;
    this.format = format;
    this.isOneOfMany = isOneOfMany;
  }

  get live(): boolean {
    return this.dat === null && (this.source?.live ?? true);
  }

  progress(): number | null {
    return this.dat?.progress() ?? this.source?.progress() ?? null;
  }

  async read(sink: RecordSink): Promise<boolean> {
    try {
      this.source ??= await this.open(sink);
      if (this.dat !== null) return await this.dat.read(sink);
      const { done, value } = await this.source.chunks.next();
      if (this.closed) return false;
      if (done) this.text?.end();
      else this.text?.push(value);
      return !done;
    } catch (error) {
      throw this.blame(error);
    }
  }

  flush(pause: Pause | null): void {
    this.text?.flush(pause);
  }

  close(): void {
    this.closed = true;
    this.dat?.close();
    this.source?.close();
  }

  private async open(sink: RecordSink): Promise<ByteSource> {
    this.source = await openBytes(this.input, this.isOneOfMany ? SHARED_CHUNK_BYTES : CHUNK_BYTES);
    const { kind, source } = await sniff(this.source);
    if (this.format !== "auto" && (this.format === "dat") !== (kind === "dat")) {
      throw new TraceError(`is ${kind === "dat" ? "a trace.dat" : "not a trace.dat"}; leave out --input-format`);
    }
    if (kind === "dat") {
      const { openDat } = await import("./dat/dat-reader.ts");
      this.dat = await openDat(source, this.trace);
    } else {
      this.text = new TextTraceDecoder(this.trace, this.format, this.isOneOfMany ? nameOf(this.input) : null, sink);
    }
    return source;
  }

  private blame(error: unknown): unknown {
    const cause = error instanceof TraceError ? error.message : describeSystemError(error);
    if (cause === null) return error;
    return new TraceError(`${nameOf(this.input)}${cause.startsWith("is ") ? "" : ":"} ${cause}`, { cause: error });
  }
}
