import split2 from "split2";
import { MAX_LINE_LENGTH, TraceError } from "../../model/limits.ts";
import type { RecordSink } from "../../model/record.ts";
import type { Trace } from "../../model/trace.ts";
import type { InputFormat } from "../formats.ts";
import { BareGate } from "./bare-gate.ts";
import { LineParser } from "./line-parser.ts";
import { unwrap } from "./unwrap.ts";

// A carriage return alone ends a line too, but only the next byte can tell, and that may be in the next chunk.
const LINE_END = /\r?\n|\r(?=[^\r\n])/;

/** Turns chunks of text into records. All work is done before `push` returns, so the chunk can be reused. */
export class TextTraceDecoder {
  private readonly trace: Trace;
  private readonly parser: LineParser;
  private readonly gate: BareGate;
  // The mapper returns nothing, so the stream never fills, and each write runs to its end at once.
  private readonly lines = split2(LINE_END, (line: string) => this.parseLine(line), { maxLength: MAX_LINE_LENGTH });
  private lineNumber = 0;
  private lineIsOpen = false;

  constructor(trace: Trace, format: InputFormat, file: string | null, sink: RecordSink) {
    this.trace = trace;
    this.parser = new LineParser(trace, format, file, sink);
    this.gate = new BareGate(this.parser);
    // split() throws the error itself.
    this.lines.on("error", () => {});
  }

  push(chunk: Buffer): void {
    this.split(chunk);
  }

  flush(): void {
    this.gate.decide(false);
    this.parser.flush();
  }

  end(): void {
    if (this.lineIsOpen) this.split(Buffer.from("\n"));
    this.gate.decide(true);
    this.parser.flush();
  }

  private split(bytes: Buffer): void {
    if (bytes.length === 0) return;
    this.lineIsOpen = bytes[bytes.length - 1] !== 0x0a;
    this.lines.write(bytes);
    const error = this.lines.errored;
    if (error !== null) throw error.message === "maximum buffer reached" ? this.lineTooLong() : error;
  }

  private parseLine(line: string): void {
    if (line.length > MAX_LINE_LENGTH) throw this.lineTooLong();
    this.trace.ledger.lines++;
    this.gate.push(unwrap(line), ++this.lineNumber);
  }

  private lineTooLong(): TraceError {
    return new TraceError(`line ${this.lineNumber + 1} is longer than the limit of 1 MiB`);
  }
}
