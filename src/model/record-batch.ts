import { Arena, viewOf } from "../base/arena.ts";
import { putCopy } from "../base/put-bytes.ts";
import { flagsText } from "../kernel/task-states.ts";
import type { TraceRecord } from "./record.ts";
import { type Parameter, SavedArguments } from "./saved-arguments.ts";
import type { Symbols } from "./symbols.ts";
import { type FieldList, RegisterValue, type Value } from "./value.ts";

/** The kinds of row. A leaf is an entry and its return in one. */
export const LEAF = 0;
export const ENTRY = 1;
export const EXIT = 2;

/** The bits of `flags`. */
export const IN_IRQ = 1;
export const HAS_RETVAL = 2;
export const HAS_ARGS = 4;
export const HAS_CALLER = 8;
/** With this bit, the next two bytes of `flags` hold `common_flags` and `common_preempt_count`. */
export const HAS_FLAGS = 16;
/** Only in `flagsWithin`: the call has other tasks' rows among its own. */
export const INTERLEAVED = 32;
/** The row begins a call of which the trace has only the return. */
export const UNTRACED_ENTRY = 1 << 24;

/** Stands for "none" or "unknown" in a column of whole numbers. A column of times has NaN for that. */
export const NONE = -1;

const KINDS = ["leaf", "entry", "exit"] as const;
/** Fewer rows than this are kept more cheaply as objects. */
export const LEAST_SLICE = 24;

/** The arguments of all rows, as the input has them: as text, or as registers. */
export type RowArguments =
  | { readonly kind: "printed"; readonly bytes: Buffer; readonly text: DataView; read(text: string): FieldList }
  | {
      readonly kind: "saved";
      readonly halves: Int32Array;
      readonly signatures: Signatures;
    };

export interface Signatures {
  readonly longSize: number;
  parametersOf(fnId: number): readonly Parameter[];
}

export const printedIn = (bytes: Buffer, read: (text: string) => FieldList): RowArguments => ({
  kind: "printed",
  bytes,
  text: viewOf(bytes),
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

/** For fewer rows than this, making a view to copy from takes longer than a loop. */
const LEAST_BULK_COPY = 48;

// These two are alike, as one function would be half as quick for having seen both kinds of array.
function copyTimes(source: Float64Array, from: number, target: Float64Array): void {
  if (target.length >= LEAST_BULK_COPY) target.set(source.subarray(from, from + target.length));
  else for (let row = 0; row < target.length; row++) target[row] = source[from + row] as number;
}

function copyNumbers(source: Int32Array, from: number, target: Int32Array): void {
  if (target.length >= LEAST_BULK_COPY) target.set(source.subarray(from, from + target.length));
  else for (let row = 0; row < target.length; row++) target[row] = source[from + row] as number;
}

/** Reads a time from a column. V8 keeps a small integer in a field as it is, but must put a double in a box. */
export function timeIn(column: Float64Array, row: number): number | null {
  const ns = column[row] as number;
  return ns === (ns | 0) ? ns | 0 : Number.isNaN(ns) ? null : ns;
}

/**
 * Records of function_graph as columns, which is how they come by the million. All other records are few, and travel
 * between the rows as objects. The columns are plain memory, so another thread can fill them.
 */
export class RecordBatch {
  /** All columns of each type, so that a copy cannot miss one. */
  private readonly times: Float64Array[] = [];
  private readonly numbers: Int32Array[] = [];
  readonly timeNs = this.timeColumn();
  readonly leafEndNs = this.timeColumn();
  readonly durationNs = this.timeColumn();
  readonly kind = this.numberColumn();
  readonly flags = this.numberColumn();
  readonly cpu = this.numberColumn();
  readonly pid = this.numberColumn();
  readonly depth = this.numberColumn();
  /** `comm`, `fn`, `impliedFn` and `caller` are ids in the trace's `Symbols`. */
  readonly comm = this.numberColumn();
  readonly fn = this.numberColumn();
  readonly impliedFn = this.numberColumn();
  readonly caller = this.numberColumn();
  readonly callerOffset = this.numberColumn();
  readonly retvalHigh = this.numberColumn();
  readonly retvalLow = this.numberColumn();
  /** Where a row's arguments are in `args`, or the rest of its line in the text. */
  readonly detailStart = this.numberColumn();
  readonly detailEnd = this.numberColumn();
  /** The next row of the same task. `rowPairing` fills in this column and all that follow. */
  readonly next = this.numberColumn();
  /** The return of an entry, and the entry of a return. A leaf has itself, and a call that is no subtree NONE. */
  readonly matchingRow = this.numberColumn();
  /** The row of the enclosing call's entry. Like the next four columns, it is set where a call begins. */
  readonly parent = this.numberColumn();
  readonly childNs = this.numberColumn();
  readonly children = this.numberColumn();
  readonly descendants = this.numberColumn();
  /** The `flags` of all rows of a call together. */
  readonly flagsWithin = this.numberColumn();
  /** stack/ fills these two in for a subtree, if the tracer's cost is known. Otherwise `netNs` is NONE. */
  readonly netNs = this.numberColumn();
  readonly netSelfNs = this.numberColumn();
  args: RowArguments | null = null;
  /** The ring buffer instance of the rows that are being passed on. */
  buffer = 0;
  /** The input line that row 0 would have, or null where the input has no lines. */
  firstLine: number | null = null;

  constructor(
    readonly capacity: number,
    private readonly arena: Arena,
  ) {}

  private timeColumn(): Float64Array {
    this.times.push(this.arena.column(Float64Array, this.capacity));
    return this.times.at(-1) as Float64Array;
  }

  private numberColumn(): Int32Array {
    this.numbers.push(this.arena.column(Int32Array, this.capacity));
    return this.numbers.at(-1) as Int32Array;
  }

  /** A copy of these rows, for a stage that must keep them. */
  slice(from: number, to: number): RecordBatch {
    const copy = Arena.allocate((arena) => new RecordBatch(to - from, arena));
    for (let index = 0; index < this.times.length; index++)
      copyTimes(this.times[index] as Float64Array, from, copy.times[index] as Float64Array);
    for (let index = 0; index < this.numbers.length; index++)
      copyNumbers(this.numbers[index] as Int32Array, from, copy.numbers[index] as Int32Array);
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

  argumentsOf(row: number): FieldList {
    const [start, end] = [this.detailStart[row] as number, this.detailEnd[row] as number];
    const args = this.args as RowArguments;
    if (args.kind === "printed") return args.read(args.bytes.toString("latin1", start, end));
    const halves = new Array<number>(end - start);
    for (let at = start; at < end; at++) halves[at - start] = args.halves[at] as number;
    return new SavedArguments(args.signatures.parametersOf(this.fn[row] as number), halves, args.signatures.longSize);
  }

  flagsOf(row: number): string | null {
    const bits = this.flags[row] as number;
    return bits & HAS_FLAGS ? flagsText(bits >> 8) : null;
  }

  /** Fills in the return address of a row that has one. */
  readCaller(row: number, symbols: Symbols, into: Pick<TraceRecord, "caller" | "callerOffset">): void {
    if (((this.flags[row] as number) & HAS_CALLER) === 0) return;
    into.caller = symbols.fnWithId(this.caller[row] as number);
    into.callerOffset = this.callerOffset[row] === NONE ? null : (this.callerOffset[row] as number);
  }

  /** Makes `record` say only where and when the row was written. */
  readColumns(row: number, symbols: Symbols, record: TraceRecord): TraceRecord {
    record.reset(this.lineOf(row));
    record.buffer = this.buffer;
    record.cpu = this.cpu[row] as number;
    record.pid = this.pid[row] === NONE ? null : (this.pid[row] as number);
    record.comm = symbols.wordWithId(this.comm[row] as number);
    record.timeNs = timeIn(this.timeNs, row);
    record.inIrq = ((this.flags[row] as number) & IN_IRQ) !== 0;
    record.flags = this.flagsOf(row);
    return record;
  }

  /** Makes `record` say what the row says, for the stages that work on objects. */
  read(row: number, symbols: Symbols, record: TraceRecord): TraceRecord {
    this.readColumns(row, symbols, record);
    record.kind = KINDS[this.kind[row] as number] ?? "event";
    record.leafEndNs = timeIn(this.leafEndNs, row);
    record.durationNs = timeIn(this.durationNs, row);
    record.depth = this.depth[row] as number;
    record.fn = symbols.fnWithId(this.fn[row] as number);
    record.impliedFn = symbols.fnWithId(this.impliedFn[row] as number);
    record.retval = this.retvalOf(row);
    if ((this.flags[row] as number) & HAS_ARGS) record.args = this.argumentsOf(row);
    this.readCaller(row, symbols, record);
    return record;
  }
}
