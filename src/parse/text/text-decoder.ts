// The main file of parse/text/. The scanner reads the usual lines straight from bytes. Each other line goes through the
// printed-graph reader, the paste cleaner, the line joiner and the columnless detector, and then to the line parser.

import split2 from "split2";
import { Arena } from "../../base/arena.ts";
import { TraceError } from "../../base/errors.ts";
import { MAX_LINE_LENGTH } from "../../model/limits.ts";
import type { QuietInput, RecordSink } from "../../model/record-sink.ts";
import { END_OF_INPUT, stopsWaiting } from "../../model/record-sink.ts";
import type { Trace } from "../../model/trace.ts";
import type { ReaderSettings } from "../reader-settings.ts";
import { LineParser } from "./line-parser.ts";
import { PrintedGraphReader } from "./printed-graph/reader.ts";
import { ColumnlessDetector } from "./repair/columnless-detector.ts";
import { LineJoiner } from "./repair/line-joiner.ts";
import { Misprints } from "./repair/misprints.ts";
import { PasteCleaner } from "./repair/paste-cleaner.ts";
import { ShiftedLines } from "./repair/shifted-lines.ts";
import { type ByteScanner, byteScanner, type Layouts } from "./scan/byte-scanner.ts";
import { RowReader, ScannedNames } from "./scan/row-reader.ts";
import type { ScannedChunk } from "./scan/scan-memory.ts";
import { CHUNK_BYTES, ScanMemory } from "./scan/scan-memory.ts";

const NEWLINE = 0x0a;
const RETURN = 0x0d;
// A carriage return alone ends a line too, but only the next byte can tell, and that may be in the next chunk.
const LINE_END = /\r?\n|\r(?=[^\r\n])/;

/** Turns chunks of text into records. All work is done before `push` returns, so the chunk can be reused. */
export class TextTraceDecoder {
  readonly layouts: Layouts;
  private readonly parser: LineParser;
  private readonly columnless: ColumnlessDetector;
  private readonly cleaner: PasteCleaner;
  private readonly joiner: LineJoiner;
  private readonly printedGraph: PrintedGraphReader;
  private readonly rowReader: RowReader;
  /** The main thread's own scanner, for the chunks that no worker scans. */
  private here: { readonly memory: ScanMemory; readonly names: ScannedNames; readonly scan: ByteScanner } | null = null;
  // The mapper returns nothing, so the stream never fills, and each write runs to its end at once.
  private readonly lines = split2(LINE_END, (line: string) => this.parseLine(line), { maxLength: MAX_LINE_LENGTH });
  private lineNumber = 0;
  private lastEmptyLine = -1;
  private readonly misprints: Misprints;
  private readonly shiftedLines: ShiftedLines;
  private lastByte = NEWLINE;

  constructor(
    private readonly trace: Trace,
    { format, usesScanner }: Pick<ReaderSettings, "format" | "usesScanner">,
    file: string | null,
    sink: RecordSink,
    readonly chunkBytes = CHUNK_BYTES,
  ) {
    this.misprints = new Misprints(trace, sink);
    this.shiftedLines = new ShiftedLines(trace.symbols, this.misprints);
    this.parser = new LineParser(trace, format, file, this.shiftedLines);
    this.columnless = new ColumnlessDetector(this.parser);
    this.cleaner = new PasteCleaner(
      () => trace.diagnostics.count("zeroedBytes", this.lineNumber, 1, file),
      () => this.parser.hasRecords,
    );
    this.joiner = new LineJoiner(
      (line) => this.parser.beginsRecord(line),
      (line, number) => this.columnless.push(line, number),
    );
    this.printedGraph = new PrintedGraphReader(
      trace,
      this.parser,
      (line, number) => this.joiner.push(this.cleaner.clean(line), number, line.length),
      () => {
        this.joiner.release();
        this.columnless.release();
      },
    );
    this.layouts = {
      kernel: usesScanner && this.parser.allows("graph"),
      traceCmd: usesScanner && this.parser.allows("trace-cmd"),
      returns2008: usesScanner && this.parser.allows("ret2008"),
    };
    this.rowReader = new RowReader(trace, this.parser);
    // split() throws the error itself.
    this.lines.on("error", () => {});
  }

  get lineIsOpen(): boolean {
    return this.lastByte !== NEWLINE;
  }

  push(chunk: Buffer): void {
    if (this.here === null) {
      const memory = Arena.allocate((arena) => new ScanMemory(this.chunkBytes, 1, arena));
      const names = new ScannedNames(this.trace);
      this.here = { memory, names, scan: byteScanner(memory, this.layouts, names.known) };
    }
    const { memory, names, scan } = this.here;
    for (let at = 0; at < chunk.length; at += this.chunkBytes) {
      const to = chunk.copy(memory.text, 0, at, at + this.chunkBytes);
      const scanned = scan({ from: 0, to, startsLine: !this.lineIsOpen }, 0);
      names.learn(scanned);
      this.take(memory, scanned, names);
    }
  }

  /** Decodes a scanned chunk. The lines that the scanner knew have rows, and split2 gets those between them. */
  take(memory: ScanMemory, chunk: ScannedChunk, names: ScannedNames): void {
    const { firstRow, endRow } = chunk;
    const { text, start, end, stretchEnds } = memory;
    let unsent = chunk.from;
    for (let row = firstRow, stretch = firstRow; row < endRow; ) {
      if (stretchEnds[stretch] === row) stretch++;
      if (unsent < (start[row] as number)) this.split(text.subarray(unsent, start[row]));
      unsent = start[row] as number;
      if (!this.printedGraph.isEmpty) this.printedGraph.decide();
      this.joiner.release();
      const to = stretchEnds[stretch] as number;
      const isReady = this.columnless.isEmpty && this.parser.isBetweenRecords;
      const taken = isReady ? this.rowReader.read(memory, chunk, names, row, to, this.lineNumber + 1) : 0;
      this.lineNumber += taken;
      if (taken > 0) unsent = end[to - 1] as number;
      row = taken > 0 ? to : row + 1;
    }
    this.split(text.subarray(unsent, chunk.to));
  }

  flush(quiet: QuietInput | null): void {
    if (quiet === END_OF_INPUT) this.printedGraph.decide();
    if (this.joiner.looksWhole || quiet === END_OF_INPUT) this.joiner.release();
    if (quiet === null) return;
    if (stopsWaiting(quiet, "place")) {
      this.printedGraph.decide();
      this.columnless.decide(false);
    }
    this.parser.flush();
    this.shiftedLines.flush();
    this.misprints.flush(quiet);
  }

  end(): void {
    if (this.lineIsOpen) {
      this.parser.unterminatedLine = this.lastByte === RETURN ? null : this.lineNumber + 1;
      this.split(Buffer.from("\n"));
    }
    this.printedGraph.decide();
    this.joiner.release();
    this.columnless.decide(true);
    this.parser.end();
    this.shiftedLines.finish();
    this.misprints.finish();
  }

  /** Decodes bytes that have not been scanned, line by line. */
  split(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.lastByte = bytes[bytes.length - 1] as number;
    this.lines.write(bytes);
    const error = this.lines.errored;
    if (error !== null) throw error.message === "maximum buffer reached" ? this.lineTooLong() : error;
  }

  private parseLine(line: string): void {
    if (line.length > MAX_LINE_LENGTH) throw this.lineTooLong();
    this.trace.diagnostics.lines++;
    this.lineNumber++;
    // The first empty line of a run has ended all that one can end.
    if (line === "" && this.lastEmptyLine === this.lineNumber - 1) this.trace.diagnostics.headerLines++;
    else this.printedGraph.push(line, this.lineNumber);
    if (line === "") this.lastEmptyLine = this.lineNumber;
  }

  private lineTooLong(): TraceError {
    const cause =
      this.lastByte === 0 ? "runs into zeros, as a file does after a crash" : "is longer than the limit of 1 MiB";
    return new TraceError(`line ${this.lineNumber + 1} ${cause}`);
  }
}
