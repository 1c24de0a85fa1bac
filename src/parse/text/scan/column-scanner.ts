import { textInterner } from "../../../base/byte-interner.ts";
import { flagsBits } from "../../../kernel/task-states.ts";
import { EXIT, HAS_FLAGS, IN_IRQ, NONE } from "../../../model/record-batch.ts";
import { FLAGS, flagsSayInterrupt } from "../columns/cells.ts";
import { bodyScanner } from "./body-scanner.ts";
import { Byte, byteClass, byteCursor, wordOf } from "./bytes.ts";
import type { KnownNames, NameNumbers } from "./name-numbers.ts";
import { BANNER, BLANK, COMMENT, type ScanMemory, TRACE_CMD } from "./scan-memory.ts";

/** trace-cmd aligns the task's name to end here. */
const COMM_WIDTH = 16;
const MAX_CELL_BYTES = 32;
/** The most that the columns before a duration can take, and still be remembered. */
const MAX_REPEATED_BYTES = 96;

/** What a task or flags column says. */
interface Cell {
  readonly pid: number;
  readonly comm: number;
  readonly flags: number;
}

const TASK_CELL =
  /^(?![/|>[<+*#](?!idle>|\.\.\.>))([^\p{Cc}\p{Cf}\p{Zs}][^\p{Cc}\p{Cf}\u00a0\u202f]{0,14})-(\d{1,10}) *$/u;
/** A name with these can also be read as trace-cmd's name of an instance, as HTML, or as columns. */
const AMBIGUOUS_NAME = /: |&|\ufffd|\|(?!\w)|-\d+ *\||=>/;
const FLAGS_CELL = new RegExp(`^(${FLAGS}) $`);

function cellOf(names: NameNumbers, text: string): Cell | null {
  const flags = FLAGS_CELL.exec(text)?.[1];
  if (flags !== undefined)
    return {
      pid: NONE,
      comm: NONE,
      flags: (flagsSayInterrupt(flags) ? IN_IRQ : 0) | HAS_FLAGS | (flagsBits(flags) << 8),
    };
  const [, comm, pid] = TASK_CELL.exec(text) ?? [];
  if (comm === undefined || AMBIGUOUS_NAME.test(text) || Number(pid) > 0x7fffffff) return null;
  return { pid: Number(pid), comm: names.numberOf(comm), flags: 0 };
}

/** Reads a line of either layout into its row. Most functions give the offset after what they have read, or -1. */
export function columnScanner(
  memory: ScanMemory,
  names: NameNumbers,
  known: KnownNames,
  skipPrefix: (start: number) => number,
) {
  const { text, view, seconds, word: nextComm, nextPid } = memory;
  const { kind, flags, cpu, pid, comm, impliedFn, timeNs, durationNs } = memory.batch;
  const { words: knownWords, originSeconds } = known;
  const cursor = byteCursor(memory);
  const { number, skipSpaces, digits, threeDigits, lineEnd } = cursor;
  const { graphBody, eventBody, returnLine } = bodyScanner(memory, cursor, names, known);
  const cells = textInterner((cell) => cellOf(names, cell));

  const microseconds = wordOf(" us ");
  const fourDashes = wordOf("----");
  const arrow = wordOf(" => ");
  const [fun, cgra, phE] = [wordOf(" fun"), wordOf("cgra"), wordOf("ph_e")];
  const [entrySuffix, exitSuffix] = [wordOf("ntry"), wordOf("xit:")];
  const isMark = byteClass(/[+!#*@$]/);
  const isInWord = byteClass(/\w/);
  /** The columns that were read last in this chunk, and where they stand. */
  const last = { start: 0, length: 0, cpu: 0, pid: NONE, comm: NONE, flags: 0 };

  const remember = (row: number, start: number, end: number): void => {
    last.start = start;
    last.length = end - start > MAX_REPEATED_BYTES ? 0 : end - start;
    last.cpu = cpu[row] as number;
    last.pid = pid[row] as number;
    last.comm = comm[row] as number;
    last.flags = flags[row] as number;
  };

  /** Takes the CPU, the task and the flags from the line before, where their bytes are the same, as mostly. */
  const repeatedColumns = (row: number, at: number, layout: number): number => {
    const { start, length } = last;
    if (length < 4 || view.getInt32(at + length - 4, true) !== view.getInt32(start + length - 4, true)) return -1;
    let done = 0;
    for (; done + 8 <= length; done += 8)
      if (view.getFloat64(at + done, true) !== view.getFloat64(start + done, true)) return -1;
    if (done + 4 < length && view.getInt32(at + done, true) !== view.getInt32(start + done, true)) return -1;
    if ((last.flags & TRACE_CMD) !== layout) return -1;
    cpu[row] = last.cpu;
    pid[row] = last.pid;
    comm[row] = last.comm;
    flags[row] = last.flags;
    return at + length;
  };

  const fill = (row: number, cell: Cell): void => {
    (flags[row] as number) |= cell.flags;
    if (cell.pid === NONE) return;
    pid[row] = cell.pid;
    comm[row] = names.idIn(knownWords, cell.comm);
  };

  /** The offset of `mark`, if it comes soon. */
  const cellEnd = (start: number, mark: Byte): number => {
    for (let at = start; at < start + MAX_CELL_BYTES; at++) {
      // A task can have a bar in its name.
      if (text[at] === mark && (mark !== Byte.Bar || isInWord[text[at + 1] as number] === 0)) return at;
      if (text[at] === Byte.Newline) break;
    }
    return -1;
  };

  /** Reads the fraction of a timestamp, whose whole seconds are in `number`. */
  const timestamp = (row: number, dot: number): number => {
    const millis = threeDigits(dot + 1);
    const micros = millis < 0 ? -1 : threeDigits(dot + 4);
    if (micros < 0) return -1;
    const nanos = threeDigits(dot + 7);
    const fractionNs = (1000 * millis + micros) * 1000 + Math.max(0, nanos);
    const ns = ((number[0] as number) - (originSeconds[0] as number)) * 1e9 + fractionNs;
    if (Number.isNaN(ns)) names.isResolved = false;
    seconds[row] = Number.isNaN(ns) ? (number[0] as number) : NONE;
    timeNs[row] = Number.isNaN(ns) ? fractionNs : ns;
    return dot + (nanos < 0 ? 7 : 10);
  };

  /** `+ 12.480 us   |`, or only the bar, behind spaces. Gives the offset of the bar, or -1. */
  const duration = (row: number, from: number): number => {
    const start = skipSpaces(from);
    const first = text[start] as number;
    if (first === Byte.Bar) {
      durationNs[row] = Number.NaN;
      return start;
    }
    const at = start + 2 * ((isMark[first] as number) & Number(text[start + 1] === Byte.Space));
    let end = digits(at);
    if (end === at) return -1;
    let ns = (number[0] as number) * 1000;
    if (text[end] === Byte.Dot) {
      const dot = end;
      let nanos = threeDigits(dot + 1);
      end = dot + 4;
      if (nanos < 0) {
        end = digits(dot + 1);
        if (end === dot + 1) return -1;
        nanos = (number[0] as number) * (end === dot + 3 ? 10 : 100);
      }
      ns += nanos;
    }
    if (view.getInt32(end, true) !== microseconds) return -1;
    end = skipSpaces(end + 4);
    durationNs[row] = ns;
    return text[end] === Byte.Bar ? end : -1;
  };

  /** ` 1)` */
  const cpuColumn = (row: number, from: number): number => {
    const start = skipSpaces(from);
    const end = digits(start);
    cpu[row] = number[0] as number;
    return text[end] === Byte.CloseParen && end > start && end - start <= 4 ? end + 1 : -1;
  };

  /** ` 1)    cat-4021    |  ...1. |   0.250 us    |`. Gives the offset of the last bar. */
  const columns = (row: number, start: number): number => {
    let at = cpuColumn(row, start);
    if (at < 0) return -1;
    pid[row] = comm[row] = NONE;
    flags[row] = 0;
    let bar = duration(row, at);
    for (let count = 0; bar < 0; count++) {
      const from = skipSpaces(at);
      at = cellEnd(from, Byte.Bar) + 1;
      const cell = at > 0 ? cells.get(view, from, at - 1) : null;
      // A task may come first, and then flags.
      if (cell === null || count > (cell.pid === NONE && pid[row] !== NONE ? 1 : 0)) return -1;
      fill(row, cell);
      bar = duration(row, at);
    }
    remember(row, start, text[at] === Byte.Space ? at + 1 : at);
    return bar;
  };

  const rule = (start: number): number => {
    let at = start;
    while (view.getInt32(at, true) === fourDashes) at += 4;
    if (at === start) return -1;
    while (text[at] === Byte.Minus) at++;
    return lineEnd(at);
  };

  /** ` 1)    cat-4021    =>   kworker-58` with the rules around it, and the empty line after. */
  const banner = (row: number, start: number, end: number): number => {
    let at = rule(start);
    at = at < 0 || at === end ? -1 : cpuColumn(row, skipPrefix(at));
    if (at < 0 || text[at] !== Byte.Space) return -1;
    let from = skipSpaces(at);
    at = cellEnd(from, Byte.Equals);
    const leaving = at > from && view.getInt32(at - 1, true) === arrow ? cells.get(view, from, at) : null;
    if (leaving === null || leaving.pid === NONE) return -1;
    from = skipSpaces(at + 2);
    at = cellEnd(from, Byte.Newline);
    const coming = at > from ? cells.get(view, from, text[at - 1] === Byte.Return ? at - 1 : at) : null;
    if (coming === null || coming.pid === NONE || at + 1 === end) return -1;
    kind[row] = BANNER;
    flags[row] = 0;
    fill(row, leaving);
    nextPid[row] = coming.pid;
    nextComm[row] = coming.comm;
    at = rule(skipSpaces(skipPrefix(at + 1)));
    return at < 0 || at === end ? -1 : lineEnd(skipSpaces(skipPrefix(at)));
  };

  /** `  812.000104 |   1)    cat-4021    |  ...1. |   0.250 us    |    rw_verify_area();`. The chunk ends at `end`. */
  const kernelLine = (row: number, start: number, end: number): number => {
    let from = start;
    let at = repeatedColumns(row, start, 0);
    timeNs[row] = Number.NaN;
    seconds[row] = NONE;
    if (at < 0) {
      const first = skipSpaces(start);
      const dot = digits(first);
      if (dot === first) {
        kind[row] = BLANK;
        flags[row] = 0;
        return text[first] === Byte.Minus ? banner(row, first, end) : lineEnd(first);
      }
      if (text[dot] === Byte.Dot) {
        from = timestamp(row, dot) + 2;
        if (from === 1 || text[from - 2] !== Byte.Space || text[from - 1] !== Byte.Bar) return -1;
        at = repeatedColumns(row, from, 0);
      }
    }
    let bar = at < 0 ? -1 : duration(row, at);
    if (bar < 0) bar = columns(row, from);
    // A duration of zero can be a latency tracer's made-up call.
    return bar < 0 || durationNs[row] === 0 ? -1 : graphBody(row, bar + 1);
  };

  /** `             cat-4021  [001]` */
  const taskAndCpu = (row: number, start: number): number => {
    let at = skipSpaces(start);
    let end = digits(start + COMM_WIDTH + 1);
    const isOneLine = text[end] === Byte.Space && cellEnd(at, Byte.Minus) >= 0;
    const task = isOneLine && at < end ? cells.get(view, at, end) : null;
    if (task === null || task.pid === NONE) return -1;
    at = skipSpaces(end);
    end = digits(at + 1);
    if (text[at] !== Byte.OpenBracket || text[end] !== Byte.CloseBracket || end !== at + 4) return -1;
    cpu[row] = number[0] as number;
    flags[row] = TRACE_CMD;
    fill(row, task);
    remember(row, start, end + 1);
    return end + 1;
  };

  /** `             cat-4021  [001] ...1.   812.000115: funcgraph_exit:       + 12.480 us  |  }` */
  const traceCmdLine = (row: number, start: number): number => {
    let at = repeatedColumns(row, start, TRACE_CMD);
    if (at < 0) at = taskAndCpu(row, start);
    if (at < 0) return -1;
    at = skipSpaces(at);
    let end = digits(at);
    if (end === at) {
      end = cellEnd(at, Byte.Space) + 1;
      const cell = end > at ? cells.get(view, at, end) : null;
      if (cell === null || cell.pid !== NONE) return -1;
      fill(row, cell);
      at = skipSpaces(end);
      end = digits(at);
    }
    at = text[end] === Byte.Dot && end > at ? timestamp(row, end) : -1;
    if (at < 0 || text[at] !== Byte.Colon || text[at + 1] !== Byte.Space) return -1;

    impliedFn[row] = NONE;
    if (view.getInt32(at + 1, true) !== fun || view.getInt32(at + 5, true) !== cgra) return eventBody(row, at + 1);
    const suffix = view.getInt32(at + 9, true) === phE ? view.getInt32(at + 13, true) : 0;
    const isExit = suffix === exitSuffix;
    at += isExit ? 17 : 18;
    if (!(isExit || suffix === entrySuffix) || text[at - 1] !== Byte.Colon || text[at] !== Byte.Space) return -1;
    const bar = duration(row, at);
    const next = bar < 0 ? -1 : graphBody(row, bar + 1);
    return isExit === (kind[row] === EXIT) && kind[row] !== COMMENT ? next : -1;
  };

  return {
    kernelLine,
    traceCmdLine,
    returnLine,
    mayBeTraceCmd: (start: number): boolean => text[start + COMM_WIDTH] === Byte.Minus,
    /** Forgets the columns that were read last, as the chunk that they stood in is gone. */
    forgetColumns(): void {
      last.length = 0;
    },
  };
}
