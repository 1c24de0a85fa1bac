import split2 from "split2";
import { TraceError } from "../../base/errors.ts";
import { MAX_LINE_LENGTH } from "../../model/limits.ts";
import { LAST_PAUSE, PATIENCE, type Pause, WaitTimer } from "../../model/pause.ts";
import { type RecordSink, TraceRecord } from "../../model/record.ts";
import type { Trace } from "../../model/trace.ts";
import type { InputFormat, TextFormat } from "../formats.ts";
import { ByteScanner, SCAN_MARGIN } from "./byte-scanner.ts";
import { ColumnlessDetector } from "./columnless-detector.ts";
import { LineJoiner } from "./line-joiner.ts";
import { LineParser } from "./line-parser.ts";
import { PasteCleaner } from "./paste-cleaner.ts";

const NEWLINE = 0x0a;
const RETURN = 0x0d;
// A carriage return alone ends a line too, but only the next byte can tell, and that may be in the next chunk.
const LINE_END = /\r?\n|\r(?=[^\r\n])/;

/** Turns chunks of text into records. All work is done before `push` returns, so the chunk can be reused. */
export class TextTraceDecoder {
  private readonly trace: Trace;
  private readonly parser: LineParser;
  private readonly columnless: ColumnlessDetector;
  private readonly cleaner: PasteCleaner;
  private readonly joiner: LineJoiner;
  private readonly scanner: ByteScanner;
  private readonly record = new TraceRecord();
  // The mapper returns nothing, so the stream never fills, and each write runs to its end at once.
  private readonly lines = split2(LINE_END, (line: string) => this.parseLine(line), { maxLength: MAX_LINE_LENGTH });
  private readonly wait = new WaitTimer();
  private lineNumber = 0;
  private lastByte = NEWLINE;

  constructor(trace: Trace, format: InputFormat, file: string | null, sink: RecordSink) {
    this.trace = trace;
    this.parser = new LineParser(trace, format, file, sink);
    this.columnless = new ColumnlessDetector(this.parser);
    this.cleaner = new PasteCleaner(() => trace.diagnostics.count("zeroedBytes", this.lineNumber, 1, file));
    this.joiner = new LineJoiner(
      (line) => this.parser.beginsRecord(line),
      (line, number) => this.columnless.push(line, number),
    );
    this.scanner = new ByteScanner(trace);
    // split() throws the error itself.
    this.lines.on("error", () => {});
  }

  /** The scanner takes the lines that it knows, and split2 gets the stretches between them. */
  push(chunk: Buffer): void {
    const { scanner, parser, record } = this;
    const { diagnostics } = this.trace;
    const scanEnd = chunk.length > SCAN_MARGIN ? chunk.lastIndexOf(NEWLINE, chunk.length - SCAN_MARGIN) : -1;
    const [allowsKernel, allowsTraceCmd] = [parser.allows("graph"), parser.allows("trace-cmd")];
    scanner.setInput(chunk);
    let unsent = 0;
    let at = this.lineIsOpen ? chunk.indexOf(NEWLINE) + 1 : 0;
    let isReady = false;
    while (at <= scanEnd) {
      let format: TextFormat | null = "graph";
      record.reset(0);
      if (!(allowsKernel && scanner.scanKernel(at, record))) {
        record.reset(0);
        format = allowsTraceCmd && scanner.scanTraceCmd(at, record) ? "trace-cmd" : null;
      }
      if (format !== null && (unsent < at || !isReady)) {
        this.split(chunk.subarray(unsent, at));
        unsent = at;
        this.joiner.release();
        isReady = this.isReady;
      }
      if (format === null || !isReady) {
        at = chunk.indexOf(NEWLINE, at) + 1;
        continue;
      }
      diagnostics.lines++;
      record.line = ++this.lineNumber;
      parser.accept(record, format);
      unsent = at = scanner.at + 1;
    }
    this.split(chunk.subarray(unsent));
  }

  flush(pause: Pause | null): void {
    if (this.joiner.looksWhole || pause === LAST_PAUSE) this.joiner.release();
    if (pause === null) return;
    if (pause === LAST_PAUSE || this.wait.isOver(pause, PATIENCE.forPlace)) this.columnless.decide(false);
    this.parser.flush();
  }

  end(): void {
    if (this.lineIsOpen) {
      this.parser.unterminatedLine = this.lastByte === RETURN ? null : this.lineNumber + 1;
      this.split(Buffer.from("\n"));
    }
    this.joiner.release();
    this.columnless.decide(true);
    this.parser.flush();
  }

  private get lineIsOpen(): boolean {
    return this.lastByte !== NEWLINE;
  }

  private get isReady(): boolean {
    return this.parser.isBetweenRecords && this.columnless.isEmpty;
  }

  private split(bytes: Buffer): void {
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
    this.joiner.push(this.cleaner.clean(line), this.lineNumber, line.length);
  }

  private lineTooLong(): TraceError {
    const cause =
      this.lastByte === 0 ? "runs into zeros, as a file does after a crash" : "is longer than the limit of 1 MiB";
    return new TraceError(`line ${this.lineNumber + 1} ${cause}`);
  }
}
