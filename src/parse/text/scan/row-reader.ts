import { TraceRecord } from "../../../model/record.ts";
import { EXIT, HAS_CALLER, NONE, printedIn, timeIn } from "../../../model/record-batch.ts";
import type { Trace } from "../../../model/trace.ts";
import { type Place, placeAt, setCaller } from "../bodies/code-places.ts";
import { TextEvent } from "../bodies/event-fields.ts";
import { named } from "../bodies/graph-body.ts";
import { setReturn } from "../bodies/return-tracer.ts";
import { readComm } from "../columns/cells.ts";
import type { LineParser } from "../line-parser.ts";
import { KNOWN_BIAS, newKnownNames, toggleUnresolved } from "./name-numbers.ts";
import type { ScannedChunk } from "./scan-memory.ts";
import { BANNER, BLANK, COMMENT, FUNCTION, IS_PLAIN, RETURN_2008, type ScanMemory, TRACE_CMD } from "./scan-memory.ts";

/** A banner has a rule above it, and a rule and an empty line below. */
const BANNER_LINES = 4;

// What the paste cleaner might not leave as it is. The letters of most scripts are no such thing.
const LETTERS = String.raw`\xa1-\u167f\u3001-\ud7ff`;
const UNUSUAL_TEXT = new RegExp(`[^ -%'-~${LETTERS}]`);

/** Completes the scanner's rows with what only the trace knows, and hands them to the parser. */
export class RowReader {
  private readonly record = new TraceRecord();

  constructor(
    private readonly trace: Trace,
    private readonly parser: LineParser,
  ) {}

  /**
   * Reads the rest of a stretch, which begins at line number `line`. Gives the number of its lines, or 0 to decline.
   */
  read(memory: ScanMemory, chunk: ScannedChunk, names: ScannedNames, from: number, to: number, line: number): number {
    const { batch } = memory;
    const kind = batch.kind[from] as number;
    const format = (batch.flags[from] as number) & TRACE_CMD ? "trace-cmd" : "graph";
    if (kind === RETURN_2008) return this.readReturns(memory, names, from, to, line);
    if (format === "graph" && !this.parser.trustsIndentation) return 0;
    batch.firstLine = line - from;
    if (kind > EXIT) return this.readOther(memory, chunk, names, from);
    if (!chunk.isResolved) for (let row = from; row < to; row++) resolveCall(memory, names, row);
    batch.args ??= printedIn(memory.text, (text) => new TextEvent("", text));
    this.trace.diagnostics.lines += to - from;
    this.parser.acceptRows(batch, from, to, format);
    return to - from;
  }

  private readOther(memory: ScanMemory, chunk: ScannedChunk, names: ScannedNames, row: number): number {
    const { diagnostics } = this.trace;
    const kind = memory.batch.kind[row];
    if (kind === BLANK) {
      diagnostics.headerLines++;
    } else if (kind === BANNER) {
      diagnostics.headerLines += BANNER_LINES - 1;
      this.readBanner(memory, names, row);
    } else if (kind !== COMMENT && !isFollowedByRow(memory, chunk, row)) {
      // Only the next line shows that an event was not wrapped.
      return 0;
    } else if (kind === FUNCTION) {
      this.readFunction(memory, names, row);
    } else if (!this.readText(memory, names, row)) {
      return 0;
    }
    const count = kind === BANNER ? BANNER_LINES : 1;
    diagnostics.lines += count;
    return count;
  }

  private readBanner({ batch, word, nextPid }: ScanMemory, names: ScannedNames, row: number): void {
    const { record } = this;
    const { symbols } = this.trace;
    record.reset(batch.lineOf(row) + 1);
    record.kind = "switch";
    record.cpu = batch.cpu[row] as number;
    record.pid = batch.pid[row] as number;
    record.comm = symbols.wordWithId(wordId(batch.comm[row] as number, names));
    record.next = { pid: nextPid[row] as number, comm: symbols.wordWithId(names.word(word[row] as number)) };
    this.parser.emit(record);
  }

  private readReturns(
    { batch, word }: ScanMemory,
    names: ScannedNames,
    from: number,
    to: number,
    line: number,
  ): number {
    if (!this.parser.isIn2008Trace) return 0;
    const { record } = this;
    for (let row = from; row < to; row++) {
      record.reset(line + row - from);
      setReturn(record, names.place(word[row] as number).fn, (batch.durationNs[row] as number) | 0);
      setCaller(record, names.place(batch.caller[row] as number));
      this.trace.diagnostics.lines++;
      this.parser.acceptReturn(record, 0);
    }
    return to - from;
  }

  private readFunction(memory: ScanMemory, names: ScannedNames, row: number): void {
    const record = this.readColumns(memory, names, row);
    record.kind = "function";
    record.fn = names.place(memory.word[row] as number).fn;
    setCaller(record, names.place(memory.batch.caller[row] as number));
    this.parser.acceptRead("ftrace", record);
  }

  private readText(memory: ScanMemory, names: ScannedNames, row: number): boolean {
    const { batch, word } = memory;
    const isPlain = ((batch.flags[row] as number) & IS_PLAIN) !== 0;
    const text = memory.text.toString(isPlain ? "latin1" : "utf8", batch.detailStart[row], batch.detailEnd[row]);
    if (!isPlain && UNUSUAL_TEXT.test(text)) return false;
    const name = word[row] === NONE ? null : this.trace.symbols.wordWithId(names.word(word[row] as number));
    if (batch.kind[row] !== COMMENT) {
      const columns = { tool: "ftrace", name, rest: name === null ? text.trimEnd() : text } as const;
      return this.parser.acceptEvent(columns, this.readColumns(memory, names, row), text);
    }
    if (name === null && !(text.length > 4 && text.endsWith("*/"))) return false;
    const record = this.readColumns(memory, names, row);
    record.durationNs = timeIn(batch.durationNs, row);
    this.parser.acceptComment(name, name === null ? text.slice(2, -2).trim() : text, record);
    return true;
  }

  private readColumns(memory: ScanMemory, names: ScannedNames, row: number): TraceRecord {
    resolveColumns(memory, names, row);
    return memory.batch.readColumns(row, this.trace.symbols, this.record);
  }
}

const isFollowedByRow = ({ start, end }: ScanMemory, { endRow }: ScannedChunk, row: number): boolean =>
  row + 1 < endRow && start[row + 1] === end[row];

const wordId = (id: number, names: ScannedNames): number => (id < NONE ? names.word(toggleUnresolved(id)) : id);

function resolveColumns({ batch, seconds }: ScanMemory, names: ScannedNames, row: number): void {
  const { comm, timeNs } = batch;
  comm[row] = wordId(comm[row] as number, names);
  if (seconds[row] !== NONE) timeNs[row] = names.timeNs(seconds[row] as number, timeNs[row] as number);
}

function resolveCall(memory: ScanMemory, names: ScannedNames, row: number): void {
  const { fn, flags, caller, callerOffset } = memory.batch;
  resolveColumns(memory, names, row);
  if ((fn[row] as number) < NONE) fn[row] = names.fn(toggleUnresolved(fn[row] as number));
  if (((flags[row] as number) & HAS_CALLER) === 0) return;
  const place = names.place(caller[row] as number);
  caller[row] = place.fn.id;
  callerOffset[row] = place.offset ?? NONE;
}

/** Turns one scanner's numbers for names into the trace's own, each when it is first used, and tells the scanner. */
export class ScannedNames {
  readonly known = newKnownNames();
  private readonly texts: string[] = [];
  private readonly functions: (number | null)[] = [];
  private readonly words: (number | null)[] = [];
  private readonly places: (Place | null)[] = [];

  constructor(private readonly trace: Trace) {}

  /** Takes the new names of each chunk, in the order in which the scanner did the chunks. */
  learn({ newNames }: ScannedChunk): void {
    for (const name of newNames) {
      this.texts.push(name);
      this.functions.push(null);
      this.words.push(null);
      this.places.push(null);
    }
  }

  fn(name: number): number {
    return this.functions[name] ?? this.resolveFn(name);
  }

  /** The name of a task or of an event. */
  word(name: number): number {
    return this.words[name] ?? this.resolveWord(name);
  }

  place(name: number): Place {
    this.places[name] ??= placeAt(this.trace.symbols, this.texts[name] as string);
    return this.places[name];
  }

  timeNs(seconds: number, fractionNs: number): number {
    const { clock } = this.trace;
    const ns = clock.toNs(seconds, fractionNs);
    if (Number.isNaN(this.known.originSeconds[0])) this.known.originSeconds[0] = clock.split(0)[0];
    return ns;
  }

  private resolveFn(name: number): number {
    const id = named(this.trace.symbols, this.texts[name] as string)?.id ?? NONE;
    this.functions[name] = id;
    this.known.functions[name] = id + KNOWN_BIAS;
    return id;
  }

  private resolveWord(name: number): number {
    const { symbols } = this.trace;
    const id = symbols.wordId(readComm(symbols, this.texts[name]));
    this.words[name] = id;
    this.known.words[name] = id + KNOWN_BIAS;
    return id;
  }
}
