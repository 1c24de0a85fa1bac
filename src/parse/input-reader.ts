import { describeSystemError, TraceError } from "../base/errors.ts";
import { type ByteSource, type Input, nameOf, openBytes } from "../input/byte-source.ts";
import { sniff } from "../input/sniff.ts";
import type { InputFormat } from "../model/formats.ts";
import type { QuietInput } from "../model/quiet-input.ts";
import type { RecordReader, RecordSink } from "../model/record-batch.ts";
import type { Trace } from "../model/trace.ts";
import type { DatReader } from "./dat/dat-reader.ts";
import { CHUNK_BYTES, ScanAhead } from "./text/scan/scan-ahead.ts";
import { TextTraceDecoder } from "./text/text-decoder.ts";

/** A worker takes about as long to start as this much text takes without one. */
const WORKER_TEXT_BYTES = 8 * 1024 * 1024;
/** With a file per CPU, hundreds can be open, each with a chunk's records queued. */
const SHARED_CHUNK_BYTES = 16 * 1024;

/** Reads one input, whatever its format. It opens it on the first read, as that can wait as long as any other. */
export class InputReader implements RecordReader {
  private source: ByteSource | null = null;
  private text: TextTraceDecoder | null = null;
  private dat: DatReader | null = null;
  private ahead: ScanAhead | null = null;
  private textBytes = 0;
  private closed = false;

  constructor(
    private readonly input: Input,
    private readonly trace: Trace,
    private readonly format: InputFormat,
    private readonly isOneOfMany: boolean,
  ) {}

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
      return await this.readText(this.source, this.text as TextTraceDecoder);
    } catch (error) {
      throw this.blame(error);
    }
  }

  flush(quiet: QuietInput | null): void {
    this.text?.flush(quiet);
  }

  close(): void {
    this.closed = true;
    this.ahead?.close();
    this.dat?.close();
    this.source?.close();
  }

  private async readText(source: ByteSource, text: TextTraceDecoder): Promise<boolean> {
    const { done, value } = await source.chunks.next().catch((error) => {
      this.ahead?.catchUp();
      throw error;
    });
    if (this.closed) return false;
    if (done) {
      this.ahead?.catchUp();
      text.end();
      return false;
    }
    // The size of a packed file's text shows only as it is read.
    this.textBytes += value.length;
    const isLarge = !source.live && (source.file?.size ?? this.textBytes) >= WORKER_TEXT_BYTES;
    if (isLarge && !this.isOneOfMany && this.trace.fastPaths.has("worker"))
      this.ahead ??= new ScanAhead(text, this.trace.symbols);
    (this.ahead ?? text).push(value);
    return true;
  }

  private async open(sink: RecordSink): Promise<ByteSource> {
    this.source = await openBytes(this.input, this.isOneOfMany ? SHARED_CHUNK_BYTES : CHUNK_BYTES);
    const { kind, source } = await sniff(this.source);
    if (this.format !== "auto" && (this.format === "dat") !== (kind === "dat")) {
      throw new TraceError(`is ${kind === "dat" ? "a trace.dat" : "not a trace.dat"}; leave out --input-format`);
    }
    if (kind === "dat") {
      const { openDat } = await import("./dat/dat-reader.ts");
      this.dat = await openDat(source, this.trace, !this.isOneOfMany);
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
