import { formatDuration } from "../../base/duration.ts";
import type { Anomaly } from "../../model/diagnostics.ts";
import { stackEvent } from "../../model/event.ts";
import type { InputFormat, TextFormat } from "../../model/formats.ts";
import { markerRecord, TraceRecord, UNKNOWN_DEPTH } from "../../model/record.ts";
import type { RecordBatch } from "../../model/record-batch.ts";
import type { RecordSink } from "../../model/record-sink.ts";
import { detach, labelOf } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import {
  isDecoration,
  readBanner,
  readLoss,
  readOverruns,
  readStackFrame,
  recordingBegun,
} from "./bodies/between-records.ts";
import { type BodyFormat, EventBodyReader } from "./bodies/event-body.ts";
import { isBareBody, readGraphBody } from "./bodies/graph-body.ts";
import { LatencyTracer } from "./bodies/latency-tracer.ts";
import { isProfilerHeader, readProfilerRow } from "./bodies/profiler-table.ts";
import { readReturnLine } from "./bodies/return-tracer.ts";
import { EventColumnReader, type EventColumns } from "./columns/event-columns.ts";
import { isInterruptMarker, readGraphColumns } from "./columns/graph-columns.ts";
import { FoldedLines } from "./printed-graph/comments.ts";
import { type Continuation, commentLines, stackLines, wrappedLine } from "./repair/continuations.ts";
import { lineAfterCut } from "./repair/cut-lines.ts";
import { IdleFolds } from "./repair/idle-folds.ts";
import { IndentCheck } from "./repair/indent-check.ts";
import { LastLine } from "./repair/last-line.ts";
import { PrinterMemory } from "./repair/printer-memory.ts";
import { RecordingBreaks } from "./repair/recording-breaks.ts";

/** The values of `--input-format` under which a line may be an event. */
const EVENT_FORMATS: readonly InputFormat[] = ["auto", "ftrace", "trace-cmd", "perf"];

/** Turns lines of any text format into records, and accounts for the lines that are none. It knows no stacks. */
export class LineParser {
  /** The indentation of the outermost level in function_graph without any column, or null while that is not expected. */
  bareIndent: number | null = null;
  /** The number of the last line, once it has turned out to lack its line end. */
  unterminatedLine: number | null = null;
  private readonly idleFolds = new IdleFolds((record) => this.sink.record(record));
  private readonly record = new TraceRecord();
  private readonly columns: EventColumnReader;
  private readonly bodies: EventBodyReader;
  private readonly memory: PrinterMemory;
  private readonly foldedLines: FoldedLines;
  private readonly breaks = new RecordingBreaks();
  private unfinished: Continuation | null = null;
  private lastFormat: TextFormat | null = null;
  private tracer = "";
  private readonly indents = new IndentCheck();
  private readonly lastLine: LastLine;
  private overruns = 0;
  private readonly latency: LatencyTracer;
  private isInProfile = false;

  /** `file` names the input in messages, where there are several. */
  constructor(
    private readonly trace: Trace,
    private readonly format: InputFormat,
    private readonly file: string | null,
    private readonly sink: RecordSink,
  ) {
    this.columns = new EventColumnReader(trace);
    this.bodies = new EventBodyReader(trace);
    this.memory = new PrinterMemory(trace.symbols);
    this.foldedLines = new FoldedLines(trace.diagnostics);
    this.lastLine = new LastLine(trace);
    this.latency = new LatencyTracer(trace.diagnostics);
  }

  get skippedLines(): number {
    return this.trace.diagnostics.skippedLines;
  }

  get hasRecords(): boolean {
    return this.lastFormat !== null;
  }

  /** A graph that fgraph drew counts only where the input has no trace of its own. Beside one, it would repeat its calls. */
  get takesPrintedGraph(): boolean {
    return this.allows("fgraph") && (this.lastFormat ?? "fgraph") === "fgraph";
  }

  /** Whether the next line's meaning depends on that line alone. */
  get isBetweenRecords(): boolean {
    return this.unfinished === null && this.hasRecords && this.foldedLines.isEmpty;
  }

  get isIn2008Trace(): boolean {
    return this.lastFormat === "ret2008";
  }

  get trustsIndentation(): boolean {
    return this.indents.isDone && !this.indents.isCollapsed;
  }

  /** Reads one line, from which all that a mail or a log had added has been taken off. */
  parse(line: string, number: number): void {
    if (this.unfinished !== null && this.extend(this.unfinished, line)) return;
    const text = line.trim();
    if (text === "") this.trace.diagnostics.headerLines++;
    else if (!this.parseRecord(line, text, number) && !this.parseNotice(line, text, number)) this.salvage(line, number);
  }

  /** Takes calls that the byte scanner has read. */
  acceptRows(batch: RecordBatch, from: number, to: number, format: TextFormat): void {
    this.see(format);
    if (format === "graph") this.memory.completeRows(batch, from, to);
    if (format === "graph" && this.idleFolds.isEmpty) {
      this.sink.rows(batch, from, to);
      return;
    }
    for (let row = from; row < to; ) {
      let end = row;
      if (this.idleFolds.isEmpty) while (end < to && batch.pid[end] !== 0) end++;
      if (end > row) this.sink.rows(batch, row, end);
      else this.emit(batch.read(end++, this.trace.symbols, this.record));
      row = end;
    }
  }

  /** Takes a comment among calls. `name` is that of its event, where that has been taken off the text. */
  acceptComment(name: string | null, text: string, record: TraceRecord, format: TextFormat = "graph"): void {
    this.bodies.readComment(text, record, name);
    this.accept(record, format);
  }

  /** Takes an event whose columns are in `record`, and whose line ends in `text`. False where it is none. */
  acceptEvent(columns: EventColumns, record: TraceRecord, text: string): boolean {
    const { line: number } = record;
    const knownFunctions = this.trace.symbols.count;
    const format = this.bodies.read(columns, record);
    if (format === null) return false;
    if (number === this.unterminatedLine && this.lastLine.isCut(text, record, knownFunctions)) {
      this.skip("cutLastLine", number, 1);
      return true;
    }
    this.acceptRead(format, record);
    return true;
  }

  /** Takes an event, or a line of the function tracer, whose body is in `record` too. */
  acceptRead(format: BodyFormat, record: TraceRecord): void {
    this.lastLine.see(record);
    if (this.latency.isOn && format === "ftrace") this.markLatency(record);
    if (format === "ftrace" && this.breaks.isBefore(record)) this.emit(markerRecord("restart"));
    const stack = format === "stack" || (format === "perf" && record.event !== null) ? record.copy() : null;
    // Most events look the same from the kernel and from trace-cmd.
    if (format !== "stack") this.accept(record, format === "ftrace" ? this.eventFormat() : format);
    if (stack !== null) this.awaitFrames(stack);
  }

  /** Takes a line of the 2008 tracer. */
  acceptReturn(record: TraceRecord, overruns: number): void {
    this.countOverruns(overruns, record.line);
    this.accept(record, "ret2008");
  }

  private awaitFrames(stack: TraceRecord): void {
    // Among the lines of a graph, a stack has columns of its own, with another clock and another length of name.
    if (this.lastFormat === "graph") stack.timeNs = stack.comm = null;
    this.unfinished = stackLines((frames) => {
      stack.kind = "event";
      stack.event = stackEvent(frames.map((frame) => this.trace.symbols.word(frame)));
      this.emit(stack);
    });
  }

  /** Passes on all that waits for more lines. */
  flush(): void {
    this.endUnfinished();
    this.idleFolds.release(0);
  }

  /** Passes on all that is left, as the input has ended. */
  end(): void {
    this.flush();
    this.latency.end();
  }

  private markLatency(record: TraceRecord): void {
    const mark = this.latency.markOf(record, this.trace.clock.firstNs);
    const [before, ns] = this.latency.gapBefore(record) ?? [];
    if (before !== undefined)
      this.acceptComment(
        null,
        `${formatDuration(ns ?? null, "us")} until the next record`,
        Object.assign(before, { fn: null, caller: null }),
        "ftrace",
      );
    if (mark === null) return;
    record.fn = record.caller = null;
    this.bodies.readComment(`latency mark in ${mark}`, record);
  }

  private see(format: TextFormat): void {
    if (format === this.lastFormat) return;
    this.lastFormat = format;
    this.trace.diagnostics.sawRecordIn(format);
  }

  accept(record: TraceRecord, format: TextFormat): void {
    this.see(format);
    this.foldedLines.see(record);
    if (format === "graph" && record.event === null) this.memory.complete(record);
    this.emit(record);
  }

  emit(record: TraceRecord): void {
    if (this.lastFormat === "trace-cmd" || !this.idleFolds.isEmpty) this.idleFolds.push(record);
    else this.sink.record(record);
  }

  private endUnfinished(): void {
    const { unfinished } = this;
    this.unfinished = null;
    unfinished?.end();
  }

  allows(format: TextFormat): boolean {
    return this.format === "auto" || this.format === format;
  }

  private parseRecord(line: string, text: string, number: number): boolean {
    if (this.lastFormat === "ret2008" && this.parseReturn(text, number)) return true;
    if (this.allows("graph") && this.parseGraph(line, number)) return true;
    if (EVENT_FORMATS.includes(this.format) && this.parseEvent(text, number)) return true;
    return this.allows("ret2008") && this.parseReturn(text, number);
  }

  private parseReturn(text: string, number: number): boolean {
    this.record.reset(number);
    const overruns = readReturnLine(this.trace.symbols, text, this.record);
    if (overruns !== null) this.acceptReturn(this.record, overruns);
    return overruns !== null;
  }

  private parseGraph(line: string, number: number): boolean {
    const { record } = this;
    record.reset(number);
    const columns = readGraphColumns(this.trace, line.trimEnd(), record);
    const { body, count, hasRelativeTime, hasOddIndent } = columns;
    if (count === 0) {
      if (this.bareIndent === null || !(isBareBody(body) || /^(?:\/\* |=====|<====)/.test(body))) return false;
      record.depth = Math.max(0, record.depth - (this.bareIndent >> 1));
    }
    if (isInterruptMarker(body)) {
      if (body.startsWith("=")) this.memory.expectInterrupt(record.cpu);
      return true;
    }
    if (body.startsWith("/* ") || body === "/*") {
      const isWhole = body.endsWith("*/");
      const comment = record.copy();
      this.unfinished = commentLines(body.slice(2, isWhole ? -2 : undefined).trim(), (text) =>
        this.acceptComment(null, text, comment),
      );
      if (isWhole) this.endUnfinished();
      return true;
    }
    if (!readGraphBody(this.trace.symbols, body, record)) return false;
    if (this.isMadeUp(record, hasRelativeTime)) {
      record.durationNs = null;
      this.bodies.readComment(`latency mark in ${labelOf(record.fn)}`, record);
    } else if (this.indents.see(line, columns, record)) {
      record.depth = UNKNOWN_DEPTH;
      this.trace.diagnostics.count("flattenedLines", number, 1, this.file);
    }
    if (hasOddIndent && !this.indents.isCollapsed) this.trace.diagnostics.notice("oddIndent");
    this.accept(record, "graph");
    return true;
  }

  /** The latency tracers mark their start and end with leaves of 0.000 us at depth 0, whatever the real depth. */
  private isMadeUp({ kind, durationNs, depth, fn }: TraceRecord, hasRelativeTime: boolean): boolean {
    if (kind !== "leaf" || durationNs !== 0 || (depth > 0 && fn !== null)) return false;
    return hasRelativeTime || this.latency.isOn;
  }

  private parseEvent(text: string, number: number): boolean {
    const { record } = this;
    record.reset(number);
    const columns = this.columns.read(text, record);
    if (columns === null || (this.format !== "auto" && (this.format === "perf") !== (columns.tool === "perf"))) {
      return false;
    }
    return this.acceptEvent(columns, record, text);
  }

  private eventFormat(): TextFormat {
    return this.tracer === "trace-cmd" || this.lastFormat === "trace-cmd" ? "trace-cmd" : "ftrace";
  }

  private parseNotice(line: string, text: string, number: number): boolean {
    const { record, trace } = this;
    record.reset(number);
    if (readBanner(trace.symbols, text, record)) {
      this.emit(record);
      return true;
    }
    if (readLoss(text, record)) {
      this.memory.trustBareCloses();
      trace.diagnostics.countLoss(record.lost, number, this.file);
      this.emit(record);
      return true;
    }
    const overruns = readOverruns(text);
    if (overruns !== null) {
      this.countOverruns(overruns, number);
      return true;
    }
    if (this.isInProfile && readProfilerRow(trace, text)) {
      this.see("profile");
      return true;
    }
    this.isInProfile ||= this.allows("profile") && isProfilerHeader(text);
    if (this.latency.isOn) this.latency.readHeader(text);
    const tracer = recordingBegun(text);
    if (tracer !== null) this.beginRecording(tracer);
    else if (/^cpus=\d+$/.test(text)) this.beginRecording("trace-cmd");
    // The latency tracers end with a stack, whose first line is often left out.
    const isTrailer = this.latency.isOn && readStackFrame(line) !== null;
    if (tracer === null && !isTrailer && !isDecoration(text) && !isProfilerHeader(text)) return false;
    trace.diagnostics.headerLines++;
    return true;
  }

  private beginRecording(tracer: string): void {
    if (this.hasRecords) this.emit(markerRecord("restart"));
    this.trace.diagnostics.sawHeader = true;
    this.tracer = detach(tracer);
    this.latency.begin(tracer);
    this.memory.forget();
  }

  private countOverruns(total: number, number: number): void {
    if (total > 0 && total !== this.overruns) this.trace.diagnostics.count("overruns", number, 1, this.file);
    this.overruns = total;
  }

  /** Tries `line` as the next part of what is unfinished. Where it is not, that ends. */
  private extend(unfinished: Continuation, line: string): boolean {
    // Taking the line can parse a record, which can leave something else unfinished.
    this.unfinished = null;
    const verdict = unfinished.take(line, (next) => this.beginsRecord(next));
    if (verdict === "more") this.unfinished = unfinished;
    else unfinished.end();
    return verdict !== "unrelated";
  }

  beginsRecord(line: string): boolean {
    const scratch = new TraceRecord();
    const { count, body } = readGraphColumns(this.trace, line, scratch);
    if (count > 0 || /^-{40}/.test(body) || readLoss(line.trim(), scratch)) return true;
    if (this.bareIndent !== null) return isBareBody(body.trimEnd());
    // An event that has no columns is more likely the rest of a wrapped line.
    const rest = this.columns.read(line.trim(), scratch)?.rest;
    return rest !== undefined && (rest !== line.trim() || /^f(?:unc)?graph_/.test(rest));
  }

  /** Accounts for `lines` lines from `number` on, which give no record. */
  skip(kind: Anomaly, number: number, lines: number): void {
    this.trace.diagnostics.skippedLines += lines;
    this.trace.diagnostics.count(kind, number, 1, this.file);
  }

  private salvage(line: string, number: number): void {
    const skip = (kind: Anomaly, lines: number): void => this.skip(kind, number, lines);
    const whole = this.lastFormat === "graph" ? lineAfterCut(this.trace, line) : null;
    if (whole !== null) {
      this.trace.diagnostics.count("cutLines", number, 1, this.file);
      this.memory.forget();
      this.emit(markerRecord("gap"));
      this.parseGraph(whole, number);
    } else if (this.beginsRecord(line) && number === this.unterminatedLine) {
      skip("cutLastLine", 1);
    } else if (this.beginsRecord(line)) {
      this.unfinished = wrappedLine(line, (joined) => this.parseRecord(joined, joined.trim(), number), skip);
    } else {
      skip("notUnderstood", 1);
    }
  }
}
