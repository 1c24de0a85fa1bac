import { errnoInRegister, MAX_ERRNO } from "../../../kernel/errno.ts";
import { ENTRY, EXIT, HAS_ARGS, HAS_CALLER, HAS_RETVAL, IN_IRQ, LEAF, NONE } from "../../../model/record-batch.ts";
import { isName } from "../bodies/graph-body.ts";
import { depthAfterColumn, FLAGS, flagsSayInterrupt } from "../columns/cells.ts";
import { ByteInterner, firstBytes, mixHash } from "./byte-interner.ts";
import { BANNER, BLANK, COMMENT, EVENT, ScannedLines, TRACE_CMD } from "./scanned-lines.ts";

const NEWLINE = 0x0a;
const RETURN = 0x0d;
const SPACE = 0x20;
const OPEN_PAREN = 0x28;
const CLOSE_PAREN = 0x29;
const STAR = 0x2a;
const MINUS = 0x2d;
const DOT = 0x2e;
const SLASH = 0x2f;
const ZERO = 0x30;
const COLON = 0x3a;
const SEMICOLON = 0x3b;
const LESS = 0x3c;
const EQUALS = 0x3d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const LETTER_X = 0x78;
const OPEN_BRACE = 0x7b;
const BAR = 0x7c;
const CLOSE_BRACE = 0x7d;

const wordOf = (text: string): number => Buffer.from(text).readInt32LE();
const FOUR_SPACES = wordOf("    ");
const MICROSECONDS = wordOf(" us ");
const EVENT_PREFIX = [wordOf(" fun"), wordOf("cgra"), wordOf("ph_e")] as const;
const [ENTRY_SUFFIX, EXIT_SUFFIX] = [wordOf("ntry"), wordOf("xit:")];
const [COMMENT_START, COMMENT_END, RET_EQUALS] = [wordOf(" /* "), wordOf(" */\n") & 0xffffff, wordOf("ret=")];
/** As trace-cmd 3.4 prints a call whose arguments were not recorded. */
const NO_ARGUMENTS = wordOf("...)");
const FOUR_DASHES = wordOf("----");
const HEX_DIGITS = Int8Array.from({ length: 256 }, (_, byte) => "0123456789abcdef".indexOf(String.fromCharCode(byte)));
/** Printable, and no sign of a paste's doing or of a line's structure. */
const IS_ARGUMENT = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(/[ -~]/.test(String.fromCharCode(byte)) && !/[&|;{}*]/.test(String.fromCharCode(byte))),
);
const IS_MARK = Uint8Array.from({ length: 256 }, (_, byte) => Number("+!#*@$".includes(String.fromCharCode(byte))));

/** trace-cmd aligns the task's name to end here. */
const COMM_WIDTH = 16;
/** In place of an offset: no bar follows the CPU. */
const NO_CELL = -2;
const MAX_CELL_BYTES = 32;
const MAX_NAME_BYTES = 256;
const MAX_BODY_BYTES = 4096;
/** Words are read up to this far past a line's newline, so that many bytes must follow it in the chunk. */
const SCAN_MARGIN = 24;

export const scannableBytes = (chunk: Buffer): number =>
  chunk.length > SCAN_MARGIN ? chunk.lastIndexOf(NEWLINE, chunk.length - SCAN_MARGIN) + 1 : 0;

/** Of a little-endian word that is not 0. */
const firstMarkedByte = (marks: number): number => (31 - Math.clz32(marks & -marks)) >> 3;

const HIGH_BITS = 0x80808080 | 0;

/** The usual test for a zero byte. Of the HIGH_BITS, it sets that of the first. */
const zeroBytes = (word: number): number => ((word - 0x01010101) | 0) & ~word;

/** Marks the first of a word's bytes that is "(" or a newline. */
function nameStops(word: number): number {
  return (zeroBytes(word ^ 0x28282828) | zeroBytes(word ^ 0x0a0a0a0a)) & HIGH_BITS;
}

/** Whether one of a word's bytes is not IS_ARGUMENT, or is a "~". */
function mayEndArguments(word: number): boolean {
  const isOutside = (word - 0x20202020) | 0 | ((word + 0x05050505) | 0) | word;
  const isMark = zeroBytes(word ^ 0x26262626) | zeroBytes(word ^ 0x2a2a2a2a) | zeroBytes(word ^ 0x3b3b3b3b);
  return ((isOutside | isMark) & HIGH_BITS) !== 0;
}

/** What a task or flags column says. */
interface Cell {
  readonly pid: number;
  readonly comm: number;
  readonly flags: number;
}

export interface Layouts {
  readonly kernel: boolean;
  readonly traceCmd: boolean;
}

const TASK_CELL =
  /^(?![/|>[<+*#](?!idle>|\.\.\.>))([^\p{Cc}\p{Cf}\p{Zs}|][^\p{Cc}\p{Cf}\u00a0\u202f|]{0,14})-(\d{1,10}) *$/u;
const FLAGS_CELL = new RegExp(`^(${FLAGS}) $`);

const RETURN_ADDRESS = /^[\w.$]+(?:\+0x[\da-f]{1,7}\/0x[\da-f]+)?(?: \[[\w-]+\])?$/;

/**
 * The fast path for the two layouts that come by the gigabyte: the kernel's function_graph with a CPU column, and
 * trace-cmd's report. It reads lines straight from bytes into rows, and declines every line that is the least unusual.
 * LineParser reads those, and a property test holds the two to the same records. It knows no trace, so that it can
 * run in another thread. Most of its methods give the offset after what they have read, or -1.
 */
export class ByteScanner {
  private readonly numbers = new Map<string, number>();
  private readonly functions = new ByteInterner((name, start) => (isName(name) ? this.numberOf(name, start) : NONE));
  private readonly places = new ByteInterner((place, start) =>
    RETURN_ADDRESS.test(place) ? this.numberOf(place, start) : NONE,
  );
  private readonly cells = new ByteInterner((text, start) => this.cellOf(text, start));
  private input: Buffer = Buffer.alloc(0);
  private view: DataView = new DataView(new ArrayBuffer(0));
  private lines = new ScannedLines(0);
  private batch = this.lines.batch;
  private row = 0;
  private flags = 0;
  /** The number that was read last. */
  private number = 0;
  /** The columns before the duration that were read last in this chunk, and where they stand. */
  private readonly known = { start: 0, length: 0, cpu: 0, pid: NONE, comm: NONE, flags: 0 };

  constructor(private readonly layouts: Layouts) {}

  /** `startsLine` is false where the chunk begins in the middle of one. */
  scan(chunk: Buffer, startsLine: boolean, lines: ScannedLines): void {
    const { batch, start, end, counts } = lines;
    const { kernel, traceCmd } = this.layouts;
    const scanEnd = scannableBytes(chunk);
    this.input = chunk;
    this.view = new DataView(chunk.buffer, chunk.byteOffset, chunk.length);
    this.lines = lines;
    this.batch = batch;
    counts[1] = this.known.length = 0;
    let row = 0;
    // A line that is declined can have brought new names too.
    const mostNames = lines.newNames.length / 2 - 6;
    for (
      let at = startsLine ? 0 : chunk.indexOf(NEWLINE) + 1;
      at < scanEnd && row < batch.capacity && (counts[1] as number) < mostNames;
    ) {
      this.row = row;
      let next = kernel ? this.kernelLine(at) : -1;
      if (next < 0 && traceCmd) next = this.traceCmdLine(at);
      if (next < 0) {
        at = chunk.indexOf(NEWLINE, at) + 1;
      } else {
        batch.flags[row] = this.flags;
        start[row] = at;
        end[row++] = at = next;
      }
    }
    counts[0] = row;
    lines.pair(0, row);
  }

  private clearRow(flags: number): void {
    const { batch, row } = this;
    batch.pid[row] = batch.comm[row] = batch.fn[row] = this.lines.seconds[row] = NONE;
    batch.durationNs[row] = batch.timeNs[row] = batch.leafEndNs[row] = Number.NaN;
    this.flags = flags;
  }

  /** `  812.000104 |   1)    cat-4021    |  ...1. |   0.250 us    |    rw_verify_area();` */
  private kernelLine(start: number): number {
    const { input, batch, row } = this;
    this.clearRow(0);
    let at = this.skipSpaces(start);
    const end = this.digits(at);
    if (end === at) return this.blank(at);
    if (input[end] === DOT) {
      at = this.timestamp(end);
      if (at < 0 || input[at] !== SPACE || input[at + 1] !== BAR) return -1;
      at = this.skipSpaces(at + 2);
    }
    let bar = this.repeatsColumns(at) ? this.duration(this.skipSpaces(at + this.known.length)) : -1;
    if (bar >= 0) {
      batch.cpu[row] = this.known.cpu;
      this.fill(this.known);
    } else {
      bar = this.columns(at);
      if (bar < 0) return bar === NO_CELL ? this.rest(BANNER, start) : -1;
    }
    // A duration of zero can be a latency tracer's made-up call.
    return batch.durationNs[row] === 0 ? -1 : this.body(bar + 1);
  }

  /** `1)    cat-4021    |  ...1. |   0.250 us    |`. Gives the offset of the last bar. */
  private columns(start: number): number {
    const { input, batch, row, known } = this;
    let end = this.digits(start);
    if (input[end] !== CLOSE_PAREN || end === start || end - start > 4) return -1;
    batch.cpu[row] = this.number;
    let at = this.skipSpaces(end + 1);
    let bar = this.duration(at);
    for (let cells = 0; bar < 0; cells++) {
      end = this.cellEnd(at, BAR);
      if (end < 0) return cells === 0 ? NO_CELL : -1;
      const cell = this.cells.get(this.view, at, end);
      // A task may come first, and then flags.
      if (cell === null || cells > (cell.pid === NONE && batch.pid[row] !== NONE ? 1 : 0)) return -1;
      this.fill(cell);
      at = this.skipSpaces(end + 1);
      bar = this.duration(at);
    }
    known.start = start;
    known.length = end + 1 - start;
    known.cpu = batch.cpu[row] as number;
    known.pid = batch.pid[row] as number;
    known.comm = batch.comm[row] as number;
    known.flags = this.flags;
    return bar;
  }

  /** Most lines have the CPU, the task and the flags of the one before. */
  private repeatsColumns(at: number): boolean {
    const { view } = this;
    const { start, length } = this.known;
    if (length < 8 || at + length > this.input.length - SCAN_MARGIN) return false;
    for (let done = 0; done < length - 8; done += 8)
      if (view.getFloat64(at + done, true) !== view.getFloat64(start + done, true)) return false;
    return view.getFloat64(at + length - 8, true) === view.getFloat64(start + length - 8, true);
  }

  /** `             cat-4021  [001] ...1.   812.000115: funcgraph_exit:       + 12.480 us  |  }` */
  private traceCmdLine(start: number): number {
    const { input, view, batch, row } = this;
    if (input[start + COMM_WIDTH] !== MINUS) return -1;
    this.clearRow(TRACE_CMD);
    let at = this.skipSpaces(start);
    let end = this.digits(start + COMM_WIDTH + 1);
    const isOneLine = input[end] === SPACE && this.cellEnd(at, MINUS) >= 0;
    const task = isOneLine ? this.cells.get(view, at, end) : null;
    if (task === null || task.pid === NONE) return -1;
    at = this.skipSpaces(end);
    if (input[at] !== OPEN_BRACKET) return -1;
    this.fill(task);

    end = this.digits(at + 1);
    if (input[end] !== CLOSE_BRACKET || end !== at + 4) return -1;
    batch.cpu[row] = this.number;
    at = this.skipSpaces(end + 1);
    end = this.digits(at);
    if (end === at) {
      end = this.cellEnd(at, SPACE) + 1;
      const flags = end > at ? this.cells.get(view, at, end) : null;
      if (flags === null || flags.pid !== NONE) return -1;
      this.fill(flags);
      at = this.skipSpaces(end);
      end = this.digits(at);
    }
    at = input[end] === DOT && end > at ? this.timestamp(end) : -1;
    if (at < 0 || input[at] !== COLON) return -1;

    if (view.getInt32(at + 1, true) !== EVENT_PREFIX[0] || view.getInt32(at + 5, true) !== EVENT_PREFIX[1])
      return this.rest(EVENT, at + 1);
    const suffix = view.getInt32(at + 9, true) === EVENT_PREFIX[2] ? view.getInt32(at + 13, true) : 0;
    const isExit = suffix === EXIT_SUFFIX;
    at += isExit ? 17 : 18;
    if (!(isExit || suffix === ENTRY_SUFFIX) || input[at - 1] !== COLON || input[at] !== SPACE) return -1;
    const bar = this.duration(this.skipSpaces(at));
    const next = bar < 0 ? -1 : this.body(bar + 1);
    return isExit === (batch.kind[row] === EXIT) && batch.kind[row] !== COMMENT ? next : -1;
  }

  /** An empty line, or the rule around a banner. */
  private blank(start: number): number {
    let at = start;
    if (this.view.getInt32(at, true) === FOUR_DASHES) while (this.input[at] === MINUS) at++;
    this.batch.kind[this.row] = BLANK;
    return this.lineEnd(at);
  }

  /** Leaves the rest of the line to be read as text. */
  private rest(kind: number, start: number): number {
    const end = this.input.indexOf(NEWLINE, start);
    this.batch.kind[this.row] = kind;
    this.batch.detailStart[this.row] = start;
    this.batch.detailEnd[this.row] = this.input[end - 1] === RETURN ? end - 1 : end;
    return end - start > MAX_BODY_BYTES ? -1 : end + 1;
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

  /** The seconds are in `number`. */
  private timestamp(dot: number): number {
    this.lines.seconds[this.row] = this.number;
    const end = this.digits(dot + 1);
    this.batch.timeNs[this.row] = end === dot + 7 ? this.number * 1000 : this.number;
    return end === dot + 7 || end === dot + 10 ? end : -1;
  }

  /** `+ 12.480 us   |`, or only the bar. Gives the offset of the bar, or -1. */
  private duration(start: number): number {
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
    this.batch.durationNs[this.row] = ns;
    return end;
  }

  private cellEnd(start: number, mark: number): number {
    const { input } = this;
    for (let at = start; at < start + MAX_CELL_BYTES && input[at] !== NEWLINE; at++) if (input[at] === mark) return at;
    return -1;
  }

  private fill({ pid, comm, flags }: Cell): void {
    this.flags |= flags;
    if (pid === NONE) return;
    this.batch.pid[this.row] = pid;
    this.batch.comm[this.row] = comm;
  }

  private body(afterBar: number): number {
    const { input, view, batch, row } = this;
    const start = this.skipSpaces(afterBar);
    if (start === afterBar || (start - afterBar) & 1) return -1;
    batch.depth[row] = depthAfterColumn(start - afterBar);
    if (input[start] === CLOSE_BRACE) {
      batch.kind[row] = EXIT;
      return this.tail(start + 1, true);
    }
    if (input[start] === SLASH) return this.rest(COMMENT, start);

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
    if (input[at] !== OPEN_PAREN || at - start > MAX_NAME_BYTES) return -1;
    const name = this.functions.getHashed(view, start, at, mixHash(hash, firstBytes(word, firstMarkedByte(stops))));
    batch.fn[row] = name;
    at = input[at + 1] === CLOSE_PAREN ? at + 2 : this.arguments(at + 1);
    if (name === NONE || at < 0) return -1;
    const isLeaf = input[at] === SEMICOLON;
    batch.kind[row] = isLeaf ? LEAF : ENTRY;
    return isLeaf
      ? this.tail(at + 1, false)
      : input[at] === SPACE && input[at + 1] === OPEN_BRACE
        ? this.tail(at + 2, false)
        : -1;
  }

  /** `file=0xffff8881, count=2)` */
  private arguments(start: number): number {
    const { input } = this;
    let at = start;
    while (!mayEndArguments(this.view.getInt32(at, true))) at += 4;
    while (IS_ARGUMENT[input[at] as number] === 1) at++;
    const end = input[at] === SEMICOLON ? at : at - 1;
    if (this.view.getInt32(start, true) !== NO_ARGUMENTS || end !== start + 4) this.flags |= HAS_ARGS;
    this.batch.detailStart[this.row] = start;
    this.batch.detailEnd[this.row] = end - 1;
    return input[end - 1] === CLOSE_PAREN && end - start < MAX_BODY_BYTES ? end : -1;
  }

  /** What follows the brace or the semicolon: nothing, a comment, or trace-cmd's ` (ret=0x0)`. */
  private tail(start: number, isClose: boolean): number {
    const { input, view } = this;
    if (input[start] !== SPACE) return this.lineEnd(start);
    let at = view.getInt32(start, true) === COMMENT_START ? this.comment(start + 4, isClose) : start;
    if (at >= 0 && input[at] === SPACE && input[at + 1] === OPEN_PAREN && view.getInt32(at + 2, true) === RET_EQUALS) {
      at = this.retval(at + 6);
      at = at >= 0 && input[at] === CLOSE_PAREN ? at + 1 : -1;
    }
    return at < 0 ? -1 : this.lineEnd(at);
  }

  /** Each part is optional: the name on a close, `<-g+0x1c/0x90` on any other line, and `= 0x0` or `ret=0x0`. */
  private comment(start: number, isClose: boolean): number {
    const { input, view, batch, row } = this;
    let at = start;
    const hasPlace = !isClose && input[at] === LESS && input[at + 1] === MINUS;
    if (hasPlace || (isClose && input[at] !== EQUALS && view.getInt32(at, true) !== RET_EQUALS)) {
      const from = hasPlace ? at + 2 : at;
      for (at = from; (input[at] as number) > SPACE || (input[at] === SPACE && input[at + 1] === OPEN_BRACKET); ) at++;
      const name = at - from > MAX_NAME_BYTES ? NONE : (hasPlace ? this.places : this.functions).get(view, from, at);
      if (name === NONE || input[at++] !== SPACE) return -1;
      (hasPlace ? batch.caller : batch.fn)[row] = name;
      if (hasPlace) this.flags |= HAS_CALLER;
      if (input[at] === STAR && input[at + 1] === SLASH) return at + 2;
    }
    if (input[at] === EQUALS && input[at + 1] === SPACE) at = this.retval(at + 2);
    else at = view.getInt32(at, true) === RET_EQUALS ? this.retval(at + 4) : -1;
    return at >= 0 && (view.getInt32(at, true) & 0xffffff) === COMMENT_END ? at + 3 : -1;
  }

  /** Takes only what a RegisterValue spells in the same way. */
  private retval(start: number): number {
    const { input, batch, row } = this;
    let high = 0;
    let low = 0;
    let at = start + 2;
    if (input[start] === MINUS) {
      at = this.digits(start + 1);
      if (input[start + 1] === ZERO || this.number < 1 || this.number > MAX_ERRNO) return -1;
      high = -1;
      low = -this.number;
    } else {
      for (
        let digit = HEX_DIGITS[input[at] as number] as number;
        digit >= 0;
        digit = HEX_DIGITS[input[++at] as number] as number
      ) {
        high = (high << 4) | (low >>> 28);
        low = (low << 4) | digit;
      }
      const digits = at - start - 2;
      const isHex = input[start] === ZERO && input[start + 1] === LETTER_X && digits >= 1 && digits <= 16;
      if (!isHex || (digits > 1 && input[start + 2] === ZERO) || errnoInRegister(high >>> 0, low >>> 0) !== null)
        return -1;
    }
    this.flags |= HAS_RETVAL;
    batch.retvalHigh[row] = high;
    batch.retvalLow[row] = low;
    return at;
  }

  private lineEnd(at: number): number {
    const end = this.input[at] === RETURN ? at + 1 : at;
    return this.input[end] === NEWLINE ? end + 1 : -1;
  }

  private cellOf(text: string, start: number): Cell | null {
    const flags = FLAGS_CELL.exec(text)?.[1];
    if (flags !== undefined) return { pid: NONE, comm: NONE, flags: flagsSayInterrupt(flags) ? IN_IRQ : 0 };
    const [, comm, pid] = TASK_CELL.exec(text) ?? [];
    // A name with ": " in it can also be read as trace-cmd's name of an instance, and one with & as HTML.
    if (comm === undefined || /: |&|\ufffd/.test(text) || Number(pid) > 0x7fffffff) return null;
    return { pid: Number(pid), comm: this.numberOf(comm, start), flags: 0 };
  }

  private numberOf(name: string, start: number): number {
    const { newNames, counts } = this.lines;
    if (!this.numbers.has(name)) {
      const count = counts[1] as number;
      newNames.set([start, start + Buffer.byteLength(name)], 2 * count);
      counts[1] = count + 1;
      this.numbers.set(name, this.numbers.size);
    }
    return this.numbers.get(name) as number;
  }
}
