import { TraceRecord } from "../../../model/record.ts";
import { EXIT, HAS_CALLER, NONE, printedIn, type RowArguments } from "../../../model/record-batch.ts";
import type { Trace } from "../../../model/trace.ts";
import { printedArguments } from "../bodies/event-fields.ts";
import type { LineParser } from "../line-parser.ts";
import { BANNER, BLANK, COMMENT, EVENT, type ScannedLines, TRACE_CMD } from "./scanned-lines.ts";
import type { ScannedNames } from "./scanned-names.ts";

// What the paste cleaner would leave as it is.
const PLAIN_COMMENT = /^\/\* [ -%'-~]*\*\/$/;
const PLAIN_BANNER = /^[ -%'-;=-{]*(?:<(?:idle|\.\.\.)>[ -%'-;=-{]*){0,2}$/;
const UNUSUAL_EVENT = /[^ -%'-{]|<(?!-\w)|\/\/|>$/;

/** Completes the scanner's rows with what only the trace knows, and hands them to the parser. */
export class RowReader {
  private readonly record = new TraceRecord();
  private chunk: Buffer | null = null;
  private args: RowArguments | null = null;

  constructor(
    private readonly trace: Trace,
    private readonly parser: LineParser,
  ) {}

  /** Reads the run of calls that begins at `row`, or one other line. Gives the number of rows, or 0 to decline. */
  read(chunk: Buffer, lines: ScannedLines, names: ScannedNames, row: number, line: number): number {
    const { batch } = lines;
    const { diagnostics } = this.trace;
    const kind = batch.kind[row] as number;
    const format = (batch.flags[row] as number) & TRACE_CMD ? "trace-cmd" : "graph";
    batch.firstLine = line - row;
    if (format === "graph" && !this.parser.trustsIndentation) return 0;
    if (kind > EXIT) {
      const isRead = kind === BLANK || this.readText(chunk, lines, names, row);
      if (kind === BLANK) diagnostics.headerLines++;
      if (isRead) diagnostics.lines++;
      return Number(isRead);
    }
    if (chunk !== this.chunk) {
      this.chunk = chunk;
      this.args = printedIn(chunk, printedArguments);
    }
    batch.args = this.args;
    const to = this.resolveRun(lines, names, row);
    diagnostics.lines += to - row;
    this.parser.acceptRows(batch, row, to, format);
    return to - row;
  }

  private resolveRun(lines: ScannedLines, names: ScannedNames, from: number): number {
    const { batch, start, end } = lines;
    const { kind, flags, fn, impliedFn } = batch;
    const rows = lines.counts[0] as number;
    const layout = (flags[from] as number) & TRACE_CMD;
    let row = from;
    do {
      this.resolveColumns(lines, names, row);
      fn[row] = names.fn(fn[row] as number);
      if (layout !== 0) impliedFn[row] = NONE;
      if ((flags[row] as number) & HAS_CALLER) this.resolveCaller(lines, names, row);
      row++;
    } while (
      row < rows &&
      (kind[row] as number) <= EXIT &&
      start[row] === end[row - 1] &&
      ((flags[row] as number) & TRACE_CMD) === layout
    );
    return row;
  }

  private resolveColumns({ batch, seconds }: ScannedLines, names: ScannedNames, row: number): void {
    const { comm, timeNs } = batch;
    comm[row] = names.comm(comm[row] as number);
    if (seconds[row] !== NONE) timeNs[row] = this.trace.clock.toNs(seconds[row] as number, timeNs[row] as number);
  }

  private resolveCaller({ batch }: ScannedLines, names: ScannedNames, row: number): void {
    const { fn, offset } = names.place(batch.caller[row] as number);
    batch.caller[row] = fn.id;
    batch.callerOffset[row] = offset ?? NONE;
  }

  private readText(chunk: Buffer, lines: ScannedLines, names: ScannedNames, row: number): boolean {
    const { batch, start, end } = lines;
    const kind = batch.kind[row];
    const text = chunk.toString("latin1", batch.detailStart[row], batch.detailEnd[row]);
    if (kind === BANNER) return PLAIN_BANNER.test(text) && this.parser.acceptBanner(text.trim(), batch.lineOf(row));
    // Only the next line shows that an event was not wrapped.
    const isWhole =
      row + 1 < (lines.counts[0] as number) && start[row + 1] === end[row] && batch.kind[row + 1] !== BANNER;
    if (kind === COMMENT ? !PLAIN_COMMENT.test(text) : !isWhole || UNUSUAL_EVENT.test(text)) return false;
    this.resolveColumns(lines, names, row);
    batch.impliedFn[row] = NONE;
    if (kind === EVENT) batch.depth[row] = 0;
    const record = batch.read(row, this.trace.symbols, this.record);
    if (kind === EVENT) return this.parser.acceptEvent({ tool: "ftrace", rest: text.trimEnd() }, record, text);
    this.parser.acceptComment(text.slice(2, -2).trim(), record);
    return true;
  }
}
