import { putCopy } from "../base/put-bytes.ts";
import { spellFlags } from "../kernel/task-states.ts";
import type { QuietInput } from "./quiet-input.ts";
import { TraceRecord } from "./record.ts";
import { type Parameter, SavedArguments } from "./saved-arguments.ts";
import type { Symbols } from "./symbols.ts";
import { type FieldList, RegisterValue, type Value } from "./value.ts";

/** The kinds of row. */
export const LEAF = 0;
export const ENTRY = 1;
export const EXIT = 2;

/** The bits of `flags`. */
export const IN_IRQ = 1;
export const HAS_RETVAL = 2;
export const HAS_ARGS = 4;
export const HAS_CALLER = 8;
export const HAS_DETAILS = HAS_ARGS | HAS_CALLER;
/** The two bytes above hold `common_flags` and `common_preempt_count`. */
export const HAS_FLAGS = 16;
/** Only in `flagsWithin`: the call has other tasks' rows among its own. */
export const INTERLEAVED = 32;
/** Likewise: it, or a call beneath it, may be wanted for the estimate of the tracer's cost. */
export const HOLDS_SAMPLE = 64;

/** In a column of whole numbers. In one of times it is NaN. */
export const NONE = -1;

const KINDS = ["leaf", "entry", "exit"] as const;
const TIME_COLUMNS = 3;
const NUMBER_COLUMNS = 21;
/** Columns that begin a power of two apart would all compete for one set of the processor's cache. */
export const PADDING_ROWS = 16;
/** Fewer rows than this are kept more cheaply as objects. */
export const LEAST_SLICE = 24;

/** The arguments of all rows, as the input has them: as text, or as registers. */
export type RowArguments =
  | { readonly kind: "printed"; readonly bytes: Buffer; readonly text: DataView; read(text: string): FieldList | null }
  | {
      readonly kind: "saved";
      readonly halves: Int32Array;
      readonly signatures: Signatures;
    };

export interface Signatures {
  readonly longSize: number;
  parametersOf(fnId: number): readonly Parameter[];
}

export const printedIn = (bytes: Buffer, read: (text: string) => FieldList | null): RowArguments => ({
  kind: "printed",
  bytes,
  text: new DataView(bytes.buffer, bytes.byteOffset, bytes.length),
  read,
});

/** Copies the arguments of all of `batch`'s rows out of `args`, and points the rows at the copies. */
function ownArguments({ capacity, flags, detailStart, detailEnd }: RecordBatch, args: RowArguments): RowArguments {
  let length = 0;
  for (let row = 0; row < capacity; row++)
    if ((flags[row] as number) & HAS_ARGS) length += (detailEnd[row] as number) - (detailStart[row] as number);
  // Text is copied eight bytes at a time.
  const own: RowArguments =
    args.kind === "saved"
      ? { kind: "saved", halves: new Int32Array(length), signatures: args.signatures }
      : printedIn(Buffer.allocUnsafe(length + 8), args.read);
  for (let row = 0, used = 0; row < capacity; row++) {
    if (((flags[row] as number) & HAS_ARGS) === 0) continue;
    const start = detailStart[row] as number;
    const end = detailEnd[row] as number;
    if (own.kind === "printed" && args.kind === "printed") putCopy(own.text, used, args.text, start, end);
    else if (own.kind === "saved" && args.kind === "saved")
      for (let at = start; at < end; at++) own.halves[used + at - start] = args.halves[at] as number;
    detailStart[row] = used;
    used += end - start;
    detailEnd[row] = used;
  }
  return own;
}

/** V8 keeps a small integer in a field as it is, but must put a double in a box. */
export function timeIn(column: Float64Array, row: number): number | null {
  const ns = column[row] as number;
  return ns === (ns | 0) ? ns | 0 : Number.isNaN(ns) ? null : ns;
}

/**
 * Records of function_graph as columns, which is how they come by the million. All other records are few, and go
 * between the runs of rows as objects. The columns are plain memory, so another thread can fill them.
 */
export class RecordBatch {
  readonly timeNs: Float64Array;
  readonly leafEndNs: Float64Array;
  readonly durationNs: Float64Array;
  readonly kind: Int32Array;
  readonly flags: Int32Array;
  readonly cpu: Int32Array;
  readonly pid: Int32Array;
  readonly depth: Int32Array;
  /** These four are ids in the trace's `Symbols`. */
  readonly comm: Int32Array;
  readonly fn: Int32Array;
  readonly impliedFn: Int32Array;
  readonly caller: Int32Array;
  readonly callerOffset: Int32Array;
  readonly retvalHigh: Int32Array;
  readonly retvalLow: Int32Array;
  /** Where a row's arguments are in `args`, or the rest of its line in the text. */
  readonly detailStart: Int32Array;
  readonly detailEnd: Int32Array;
  /** `rowPairing` fills in the rest. The next row of the same task. */
  readonly next: Int32Array;
  /** The return of an entry, and the entry of a return. A leaf has itself, and a call that is no subtree NONE. */
  readonly matchingRow: Int32Array;
  /** These five are at the row where a call begins. */
  readonly parent: Int32Array;
  readonly childNs: Int32Array;
  readonly children: Int32Array;
  readonly descendants: Int32Array;
  /** The flags of all its rows together. */
  readonly flagsWithin: Int32Array;
  args: RowArguments | null = null;
  /** The ring buffer instance of the rows that are being passed on, and the line that row 0 would have. */
  buffer = 0;
  firstLine: number | null = null;
  private readonly times: Float64Array[] = [];
  private readonly numbers: Int32Array[] = [];

  static bytesFor(capacity: number): number {
    return (capacity + PADDING_ROWS) * (8 * TIME_COLUMNS + 4 * NUMBER_COLUMNS);
  }

  constructor(
    readonly capacity: number,
    memory: ArrayBufferLike = new ArrayBuffer(RecordBatch.bytesFor(capacity)),
    offset = 0,
  ) {
    const stride = capacity + PADDING_ROWS;
    for (let index = 0; index < TIME_COLUMNS; index++)
      this.times.push(new Float64Array(memory, offset + 8 * stride * index, capacity));
    for (let index = 0; index < NUMBER_COLUMNS; index++)
      this.numbers.push(new Int32Array(memory, offset + stride * (8 * TIME_COLUMNS + 4 * index), capacity));
    const times = (index: number): Float64Array => this.times[index] as Float64Array;
    const numbers = (index: number): Int32Array => this.numbers[index] as Int32Array;
    this.timeNs = times(0);
    this.leafEndNs = times(1);
    this.durationNs = times(2);
    this.kind = numbers(0);
    this.flags = numbers(1);
    this.cpu = numbers(2);
    this.pid = numbers(3);
    this.depth = numbers(4);
    this.comm = numbers(5);
    this.fn = numbers(6);
    this.impliedFn = numbers(7);
    this.caller = numbers(8);
    this.callerOffset = numbers(9);
    this.retvalHigh = numbers(10);
    this.retvalLow = numbers(11);
    this.detailStart = numbers(12);
    this.detailEnd = numbers(13);
    this.next = numbers(14);
    this.matchingRow = numbers(15);
    this.parent = numbers(16);
    this.childNs = numbers(17);
    this.children = numbers(18);
    this.descendants = numbers(19);
    this.flagsWithin = numbers(20);
  }

  /** A copy of these rows, for a stage that must keep them. */
  slice(from: number, to: number): RecordBatch {
    const copy = new RecordBatch(to - from);
    // Most slices are short, and making a view to copy from would take longer.
    for (let index = 0; index < TIME_COLUMNS; index++) {
      const [source, target] = [this.times[index] as Float64Array, copy.times[index] as Float64Array];
      for (let row = from; row < to; row++) target[row - from] = source[row] as number;
    }
    for (let index = 0; index < NUMBER_COLUMNS; index++) {
      const [source, target] = [this.numbers[index] as Int32Array, copy.numbers[index] as Int32Array];
      for (let row = from; row < to; row++) target[row - from] = source[row] as number;
    }
    for (const rows of [copy.next, copy.matchingRow, copy.parent])
      for (let row = 0; row < to - from; row++) rows[row] = Math.max(NONE, (rows[row] as number) - from);
    copy.args = this.args && ownArguments(copy, this.args);
    copy.buffer = this.buffer;
    copy.firstLine = this.firstLine === null ? null : this.lineOf(from);
    return copy;
  }

  lineOf(row: number): number {
    return this.firstLine === null ? 0 : this.firstLine + row;
  }

  retvalOf(row: number): Value | null {
    if (((this.flags[row] as number) & HAS_RETVAL) === 0) return null;
    return new RegisterValue((this.retvalHigh[row] as number) >>> 0, (this.retvalLow[row] as number) >>> 0);
  }

  argumentsOf(row: number): FieldList | null {
    const [start, end] = [this.detailStart[row] as number, this.detailEnd[row] as number];
    const args = this.args as RowArguments;
    if (args.kind === "printed") return args.read(args.bytes.toString("latin1", start, end));
    const halves: number[] = [];
    for (let at = start; at < end; at++) halves.push(args.halves[at] as number);
    return new SavedArguments(args.signatures.parametersOf(this.fn[row] as number), halves, args.signatures.longSize);
  }

  /** Fills in the arguments and the return address of a row that has any. */
  readDetails(row: number, symbols: Symbols, into: Pick<TraceRecord, "args" | "caller" | "callerOffset">): void {
    const flags = this.flags[row] as number;
    if (flags & HAS_ARGS) into.args = this.argumentsOf(row);
    if ((flags & HAS_CALLER) === 0) return;
    into.caller = symbols.fnWithId(this.caller[row] as number);
    into.callerOffset = this.callerOffset[row] === NONE ? null : (this.callerOffset[row] as number);
  }

  /** Makes `record` say what the row says, for the stages that work on objects. */
  read(row: number, symbols: Symbols, record: TraceRecord): TraceRecord {
    record.reset(this.lineOf(row));
    record.kind = KINDS[this.kind[row] as number] ?? "event";
    record.buffer = this.buffer;
    record.cpu = this.cpu[row] as number;
    record.pid = this.pid[row] === NONE ? null : (this.pid[row] as number);
    record.comm = symbols.wordWithId(this.comm[row] as number);
    record.timeNs = timeIn(this.timeNs, row);
    record.leafEndNs = timeIn(this.leafEndNs, row);
    record.durationNs = timeIn(this.durationNs, row);
    record.depth = this.depth[row] as number;
    record.fn = symbols.fnWithId(this.fn[row] as number);
    record.impliedFn = symbols.fnWithId(this.impliedFn[row] as number);
    record.inIrq = ((this.flags[row] as number) & IN_IRQ) !== 0;
    const bits = this.flags[row] as number;
    if (bits & HAS_FLAGS) record.flags = spellFlags((bits >> 8) & 255, bits >> 16);
    record.retval = this.retvalOf(row);
    this.readDetails(row, symbols, record);
    return record;
  }
}

export interface RecordSink {
  record(record: TraceRecord): void;
  /** The same as `record` for each row from `from` up to `to`. The batch is filled anew afterwards. */
  rows(batch: RecordBatch, from: number, to: number): void;
  /** Passes on what is held and can wait no longer. More may follow. */
  flush(quiet: QuietInput): void;
  finish(): void;
}

/** For a sink that has no quicker way. */
export function passAsRecords(
  batch: RecordBatch,
  from: number,
  to: number,
  symbols: Symbols,
  sink: Pick<RecordSink, "record">,
): void {
  const record = new TraceRecord();
  for (let row = from; row < to; row++) sink.record(batch.read(row, symbols, record));
}

/** An open input, read a batch at a time. */
export interface RecordReader {
  /** Whether a read can wait for a writer. */
  readonly live: boolean;
  /** The part that has been read, from 0 to 1, or null where the size is unknown. */
  progress(): number | null;
  /** Passes the next batch to `sink`, which is the same each time. Resolves to false at the end of the input. */
  read(sink: RecordSink): Promise<boolean>;
  /** Passes on what waits for a next line: all of it, or without a pause only what looks whole. */
  flush(quiet: QuietInput | null): void;
  close(): void;
}
