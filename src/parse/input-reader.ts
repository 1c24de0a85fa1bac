// The main file of parse/, which turns bytes into records. text/ reads every text format, and dat/ a trace.dat, whose
// pages and events ring/ decodes. No parser knows a stack.

import { setImmediate } from "node:timers/promises";
import { describeSystemError, TraceError } from "../base/errors.ts";
import { type ByteSource, type Input, nameOf, openBytes } from "../input/byte-source.ts";
import { sniff } from "../input/sniff.ts";
import type { QuietInput, RecordReader, RecordSink } from "../model/record-sink.ts";
import type { Trace } from "../model/trace.ts";
import type { DatReader } from "./dat/dat-reader.ts";
import { MergedReader } from "./merged-reader.ts";
import type { ReaderSettings } from "./reader-settings.ts";
import { ScanAhead } from "./text/scan/scan-ahead.ts";
import { ScanJobs, type TextFile } from "./text/scan/scan-jobs.ts";
import { CHUNK_BYTES } from "./text/scan/scan-memory.ts";
import { TextTraceDecoder } from "./text/text-decoder.ts";

/** A worker takes about as long to start as this much text takes without one. */
const WORKER_TEXT_BYTES = 8 * 1024 * 1024;
/** With a file per CPU, hundreds can be open, each with a chunk's records queued. Their chunks share this much. */
const SHARED_BYTES = 1024 * 1024;
const LEAST_CHUNK_BYTES = 16 * 1024;

interface Closable {
  close(): void;
}

/** What the readers of one trace share. The first that needs the worker starts it, and ends it when it is closed. */
interface Shared {
  scanJobs: ScanJobs | null;
}

/** One reader for all inputs, whose records it merges if they are several. */
export function readerOf(inputs: readonly Input[], trace: Trace, settings: ReaderSettings): RecordReader {
  const shared: Shared = { scanJobs: null };
  const readers = inputs.map((input) => new InputReader(input, trace, settings, shared));
  return readers.length === 1 && readers[0] ? readers[0] : new MergedReader(trace, readers);
}

/** Reads one input, whatever its format. It opens it on the first read, as that can wait as long as any other. */
class InputReader implements RecordReader {
  private source: ByteSource | null = null;
  private text: TextTraceDecoder | null = null;
  private dat: DatReader | null = null;
  private ahead: ScanAhead | null = null;
  private readonly resources: Closable[] = [];
  private textBytes = 0;
  private readonly closing = new AbortController();

  constructor(
    private readonly input: Input,
    private readonly trace: Trace,
    private readonly settings: ReaderSettings,
    private readonly shared: Shared,
  ) {}

  get live(): boolean {
    return this.dat === null && (this.source?.live ?? true);
  }

  private get closed(): boolean {
    return this.closing.signal.aborted;
  }

  progress(): number | null {
    if (this.ahead?.file) return Math.min(1, this.ahead.bytesTaken / this.ahead.file.size);
    return this.dat?.progress() ?? this.source?.progress() ?? null;
  }

  async read(sink: RecordSink): Promise<boolean> {
    try {
      this.source ??= await this.open(sink);
      if (this.dat !== null) return await this.dat.read(sink);
      const text = this.text as TextTraceDecoder;
      const hasMore = await (this.ahead?.file
        ? this.readFile(this.ahead, this.ahead.file)
        : this.readText(this.source, text));
      if (!hasMore && !this.closed) text.end();
      return hasMore;
    } catch (error) {
      throw this.blame(error);
    }
  }

  flush(quiet: QuietInput | null): void {
    this.text?.flush(quiet);
  }

  close(): void {
    this.closing.abort();
    for (const resource of this.resources.splice(0).reverse()) resource.close();
  }

  /** Takes charge of what has just been opened. An abort can have closed the reader meanwhile. */
  private own<Resource extends Closable>(resource: Resource): Resource {
    this.resources.push(resource);
    if (!this.closed) return resource;
    this.close();
    throw new TraceError("the reading has ended");
  }

  private async readText(source: ByteSource, text: TextTraceDecoder): Promise<boolean> {
    const { done, value } = await source.chunks.next().catch((error) => {
      this.ahead?.catchUp();
      throw error;
    });
    if (this.closed) return false;
    if (done) {
      this.ahead?.catchUp();
      return false;
    }
    // The size of a packed file's text shows only as it is read.
    this.textBytes += value.length;
    // Several inputs must each be decoded at the same pace with a worker as without, for names to come in the same order.
    if (this.settings.inputs === 1 && this.paysForWorker(source)) this.ahead ??= this.scanAhead(text, null);
    (this.ahead ?? text).push(value);
    return true;
  }

  private async readFile(ahead: ScanAhead, file: TextFile): Promise<boolean> {
    // This is where a Ctrl-C gets its turn.
    await setImmediate();
    return !this.closed && ahead.readFile(file, this.settings.jobsPerRead);
  }

  private paysForWorker({ live, file }: ByteSource): boolean {
    const isLarge = !live && (file?.size ?? this.textBytes) * this.settings.inputs >= WORKER_TEXT_BYTES;
    return isLarge && this.settings.usesWorker;
  }

  private scanAhead(text: TextTraceDecoder, file: TextFile | null): ScanAhead {
    const { shared, trace, settings } = this;
    shared.scanJobs ??= this.own(new ScanJobs(trace, text.layouts, text.chunkBytes, settings.inputs));
    return new ScanAhead(text, shared.scanJobs, file);
  }

  private async open(sink: RecordSink): Promise<ByteSource> {
    const { settings } = this;
    const chunkBytes = Math.min(
      CHUNK_BYTES,
      LEAST_CHUNK_BYTES * Math.ceil(SHARED_BYTES / LEAST_CHUNK_BYTES / settings.inputs),
    );
    this.source = this.own(await openBytes(this.input, chunkBytes));
    const { kind, source } = await sniff(this.source, {
      diagnostics: this.trace.diagnostics,
      signal: this.closing.signal,
    });
    if (settings.format !== "auto" && (settings.format === "dat") !== (kind === "dat")) {
      throw new TraceError(`is ${kind === "dat" ? "a trace.dat" : "not a trace.dat"}; leave out --input-format`);
    }
    if (kind === "dat") {
      const { openDat } = await import("./dat/dat-reader.ts");
      this.dat = this.own(await openDat(source, this.trace, settings));
    } else {
      const name = settings.inputs > 1 ? nameOf(this.input) : null;
      this.text = new TextTraceDecoder(this.trace, settings, name, sink, chunkBytes);
      // A file that was open already may have been read in part, and is then read on from there.
      if (source.file !== null && typeof this.input === "string" && this.paysForWorker(source))
        this.ahead = this.scanAhead(this.text, source.file);
    }
    return source;
  }

  private blame(error: unknown): unknown {
    const cause = error instanceof TraceError ? error.message : describeSystemError(error);
    if (cause === null) return error;
    return new TraceError(`${nameOf(this.input)}${cause.startsWith("is ") ? "" : ":"} ${cause}`, { cause: error });
  }
}
