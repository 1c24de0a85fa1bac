import type { TraceRecord } from "../../model/record.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { ByteInterner, firstBytes, mixHash } from "./byte-interner.ts";
import { depthAfterColumn, FLAGS, flagsSayInterrupt, readComm } from "./columns.ts";
import { isName, named, readGraphBody } from "./graph-body.ts";

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const OPEN_PAREN = 0x28;
const CLOSE_PAREN = 0x29;
const MINUS = 0x2d;
const DOT = 0x2e;
const SLASH = 0x2f;
const ZERO = 0x30;
const COLON = 0x3a;
const SEMICOLON = 0x3b;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const OPEN_BRACE = 0x7b;
const BAR = 0x7c;
const CLOSE_BRACE = 0x7d;

const wordOf = (text: string): number => Buffer.from(text).readInt32LE();
const FOUR_SPACES = wordOf("    ");
const MICROSECONDS = wordOf(" us ");
const EVENT_PREFIX = [wordOf(" fun"), wordOf("cgra"), wordOf("ph_e")] as const;
const [ENTRY_SUFFIX, EXIT_SUFFIX] = [wordOf("ntry"), wordOf("xit:")];
const IS_MARK = Uint8Array.from({ length: 256 }, (_, byte) => Number("+!#*@$".includes(String.fromCharCode(byte))));

/** trace-cmd aligns the task's name to end here. */
const COMM_WIDTH = 16;
const MAX_CELL_BYTES = 32;
const MAX_NAME_BYTES = 256;
const MAX_BODY_BYTES = 4096;
/** Words are read up to this far past a line's newline, so that many bytes must follow it in the chunk. */
export const SCAN_MARGIN = 24;

/** Of a little-endian word that is not 0. */
const firstMarkedByte = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;

/** Marks the first of a word's bytes that is "(" or a newline, by the usual test for a zero byte. */
function nameStops(word: number): number {
  const parens = word ^ 0x28282828;
  const newlines = word ^ 0x0a0a0a0a;
  return ((((parens - 0x01010101) | 0) & ~parens) | (((newlines - 0x01010101) | 0) & ~newlines)) & (0x80808080 | 0);
}

/** What a task or flags column says. */
interface ColumnValue {
  readonly pid: number | null;
  readonly comm: string | null;
  readonly inIrq: boolean;
}

const TASK_CELL =
  /^(?![/|>[<+*#](?!idle>|\.\.\.>))([^\p{Cc}\p{Cf}\p{Zs}|][^\p{Cc}\p{Cf}\u00a0\u202f|]{0,14})-(\d{1,10}) *$/u;
const FLAGS_CELL = new RegExp(`^(${FLAGS}) $`);

/**
 * The fast path for the two layouts that come by the gigabyte: the kernel's function_graph with a CPU column, and
 * trace-cmd's report of it. It reads calls straight from bytes, and declines every line that is the least unusual.
 * LineParser reads those, and a property test holds the two to the same records.
 */
export class ByteScanner {
  /** After a scan, the offset of the line's newline. */
  at = 0;
  private readonly trace: Trace;
  private readonly names: ByteInterner<Fn | null>;
  private readonly cells: ByteInterner<ColumnValue | null>;
  private input: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  /** The number that was read last. */
  private number = 0;

  constructor(trace: Trace) {
    this.trace = trace;
    this.names = new ByteInterner((name) => (isName(name) ? named(trace.symbols, name) : null));
    this.cells = new ByteInterner((text): ColumnValue | null => {
      const flags = FLAGS_CELL.exec(text)?.[1];
      if (flags !== undefined) return { pid: null, comm: null, inIrq: flagsSayInterrupt(flags) };
      const [, comm, pid] = TASK_CELL.exec(text) ?? [];
      // A name with ": " in it can also be read as trace-cmd's name of an instance, and one with & as HTML.
      return pid === undefined || /: |&/.test(text)
        ? null
        : { pid: Number(pid), comm: readComm(trace.symbols, comm), inIrq: false };
    });
  }

  setInput(input: Buffer): void {
    this.input = input;
    this.view = new DataView(input.buffer, input.byteOffset, input.length);
  }

  /** `  812.000104 |   1)    cat-4021    |  ...1. |   0.250 us    |    rw_verify_area();` */
  scanKernel(start: number, record: TraceRecord): boolean {
    const { input } = this;
    let at = this.skipSpaces(start);
    let end = this.digits(at);
    if (input[end] === DOT && end > at) {
      at = this.timestamp(end, record);
      if (at < 0 || input[at] !== SPACE || input[at + 1] !== BAR) return false;
      at = this.skipSpaces(at + 2);
      end = this.digits(at);
    }
    if (input[end] !== CLOSE_PAREN || end === at || end - at > 4) return false;
    record.cpu = this.number;

    at = this.skipSpaces(end + 1);
    let bar = this.duration(at, record);
    for (let cells = 0; bar < 0; cells++) {
      end = this.cellEnd(at, BAR);
      const cell = end < 0 ? null : this.cells.get(this.view, at, end);
      // A task may come first, and then flags.
      if (cell === null || cells > (cell.pid === null && record.pid !== null ? 1 : 0)) return false;
      this.fill(cell, record);
      at = this.skipSpaces(end + 1);
      bar = this.duration(at, record);
    }
    // A duration of zero can be a latency tracer's made-up call.
    return record.durationNs !== 0 && this.body(bar + 1, record);
  }

  /** `             cat-4021  [001] ...1.   812.000115: funcgraph_exit:       + 12.480 us  |  }` */
  scanTraceCmd(start: number, record: TraceRecord): boolean {
    const { input, view } = this;
    if (input[start + COMM_WIDTH] !== MINUS) return false;
    let at = this.skipSpaces(start);
    let end = this.digits(start + COMM_WIDTH + 1);
    const isOneLine = input[end] === SPACE && this.cellEnd(at, MINUS) >= 0;
    const task = isOneLine ? this.cells.get(this.view, at, end) : null;
    if (task === null || task.pid === null) return false;
    at = this.skipSpaces(end);
    if (input[at] !== OPEN_BRACKET) return false;
    this.fill(task, record);
    end = this.digits(at + 1);
    if (input[end] !== CLOSE_BRACKET || end !== at + 4) return false;
    record.cpu = this.number;

    at = this.skipSpaces(end + 1);
    end = this.digits(at);
    if (end === at) {
      end = this.cellEnd(at, SPACE) + 1;
      const flags = end > at ? this.cells.get(this.view, at, end) : null;
      if (flags === null || flags.pid !== null) return false;
      this.fill(flags, record);
      at = this.skipSpaces(end);
      end = this.digits(at);
    }
    at = input[end] === DOT && end > at ? this.timestamp(end, record) : -1;
    if (at < 0 || input[at] !== COLON) return false;

    if (view.getInt32(at + 1, true) !== EVENT_PREFIX[0] || view.getInt32(at + 5, true) !== EVENT_PREFIX[1])
      return false;
    const suffix = view.getInt32(at + 9, true) === EVENT_PREFIX[2] ? view.getInt32(at + 13, true) : 0;
    const isExit = suffix === EXIT_SUFFIX;
    at += isExit ? 17 : 18;
    if (!(isExit || suffix === ENTRY_SUFFIX) || input[at - 1] !== COLON || input[at] !== SPACE) return false;
    const bar = this.duration(this.skipSpaces(at), record);
    return bar >= 0 && this.body(bar + 1, record) && isExit === (record.kind === "exit");
  }

  private skipSpaces(start: number): number {
    const { view } = this;
    let at = start;
    let others = view.getInt32(at, true) ^ FOUR_SPACES;
    while (others === 0) {
      at += 4;
      others = view.getInt32(at, true) ^ FOUR_SPACES;
    }
    return at + firstMarkedByte(others);
  }

  /** Reads up to nine digits into `number`, and gives the offset after them. */
  private digits(start: number): number {
    const { input } = this;
    let number = 0;
    let at = start;
    for (let digit = (input[at] as number) - ZERO; digit >= 0 && digit <= 9 && at < start + 9; ) {
      number = (number * 10 + digit) | 0;
      digit = (input[++at] as number) - ZERO;
    }
    this.number = number;
    return at;
  }

  /** The seconds are in `number`. Gives the offset after the decimals, or -1. */
  private timestamp(dot: number, record: TraceRecord): number {
    const seconds = this.number;
    const end = this.digits(dot + 1);
    if (end !== dot + 7 && end !== dot + 10) return -1;
    record.timeNs = this.trace.clock.toNs(seconds, end === dot + 7 ? this.number * 1000 : this.number);
    return end;
  }

  /** `+ 12.480 us   |`, or only the bar. Gives the offset of the bar, or -1. */
  private duration(start: number, record: TraceRecord): number {
    const { input } = this;
    const first = input[start] as number;
    if (first === BAR) return start;
    const at = IS_MARK[first] === 1 && input[start + 1] === SPACE ? start + 2 : start;
    let end = this.digits(at);
    if (end === at) return -1;
    let ns = this.number * 1000;
    if (input[end] === DOT) {
      const dot = end;
      end = this.digits(dot + 1);
      if (end === dot + 1 || end > dot + 4) return -1;
      ns += this.number * (end === dot + 4 ? 1 : end === dot + 3 ? 10 : 100);
    }
    if (this.view.getInt32(end, true) !== MICROSECONDS) return -1;
    end = this.skipSpaces(end + 4);
    if (input[end] !== BAR) return -1;
    record.durationNs = ns <= 0x7fffffff ? ns | 0 : ns;
    return end;
  }

  private cellEnd(start: number, mark: number): number {
    const { input } = this;
    for (let at = start; at < start + MAX_CELL_BYTES && input[at] !== NEWLINE; at++) if (input[at] === mark) return at;
    return -1;
  }

  private fill({ pid, comm, inIrq }: ColumnValue, record: TraceRecord): void {
    if (pid === null) {
      record.inIrq = inIrq;
    } else {
      record.pid = pid;
      record.comm = comm;
    }
  }

  private body(afterBar: number, record: TraceRecord): boolean {
    const { input, view } = this;
    const start = this.skipSpaces(afterBar);
    if (start === afterBar || (start - afterBar) & 1) return false;
    record.depth = depthAfterColumn(start - afterBar);
    const byte = input[start];
    if (byte === CLOSE_BRACE) {
      record.kind = "exit";
      return this.endsAt(start + 1) || this.longBody(start, record);
    }
    if (byte === SLASH) return false;

    let at = start;
    let hash = 0;
    let word = view.getInt32(at, true);
    let stops = nameStops(word);
    while (stops === 0) {
      hash = mixHash(hash, word);
      at += 4;
      word = view.getInt32(at, true);
      stops = nameStops(word);
    }
    at += firstMarkedByte(stops);
    if (input[at] !== OPEN_PAREN) return false;
    hash = mixHash(hash, firstBytes(word, firstMarkedByte(stops)));
    const isLeaf = input[at + 2] === SEMICOLON;
    const isSimple =
      input[at + 1] === CLOSE_PAREN && (isLeaf || (input[at + 2] === SPACE && input[at + 3] === OPEN_BRACE));
    if (!isSimple || at - start > MAX_NAME_BYTES || !this.endsAt(at + (isLeaf ? 3 : 4)))
      return this.longBody(start, record);
    record.kind = isLeaf ? "leaf" : "entry";
    record.fn = this.names.getHashed(view, start, at, hash);
    return record.fn !== null;
  }

  private endsAt(at: number): boolean {
    this.at = this.input[at] === RETURN ? at + 1 : at;
    return this.input[this.at] === NEWLINE;
  }

  /** Arguments, return values and closing names go to the same reader as on the general path. */
  private longBody(start: number, record: TraceRecord): boolean {
    this.at = this.input.indexOf(NEWLINE, start);
    if (this.at - start > MAX_BODY_BYTES) return false;
    const text = this.input.toString("latin1", start, this.input[this.at - 1] === RETURN ? this.at - 1 : this.at);
    return !/[^ -%'-~]/.test(text) && readGraphBody(this.trace.symbols, text, record);
  }
}
