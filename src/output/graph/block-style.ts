import { formatDuration } from "../../base/duration.ts";
import { grown } from "../../base/grown.ts";
import { NUMBER_BYTES, putHex, putSpaces, putThousandths } from "../../base/put-bytes.ts";
import { MAX_ERRNO } from "../../kernel/errno.ts";
import type { Call } from "../../model/call.ts";
import { isLoss, type Note } from "../../model/note.ts";
import { PerFunction } from "../../model/per-function.ts";
import { ENTRY, EXIT, HAS_ARGS, HAS_RETVAL, NONE, timeIn } from "../../model/record-batch.ts";
import { type SourceLine, sourceOf, sourceText } from "../../model/source-lines.ts";
import { fnOfRow, SUSPECT_SELF_NS, type Subtree } from "../../model/subtree.ts";
import { type Fn, fnName, labelOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { Value } from "../../model/value.ts";
import { ByteBuffer, Encoded } from "../byte-buffer.ts";
import { writeDuration, writeRegister } from "../numbers.ts";
import { noteText, retvalText } from "../phrases.ts";
import { printable } from "../printable.ts";
import { TextPool } from "../text-pool.ts";
import { ArgumentWriter } from "./argument-writer.ts";
import { Columns } from "./columns.ts";
import {
  entryComments,
  exitComments,
  isPlain,
  linked,
  sourceComments,
  taskComment,
  withoutScissors,
} from "./comments.ts";
import {
  type CommentPart,
  cutLineEnd,
  cutLineStart,
  fitParts,
  type LineParts,
  labelIn,
  messageParts,
  partsOf,
} from "./fit-width.ts";
import { type Context, FAR_LINES, type Palette, type RunHeading, type Style, type StyleOptions } from "./style.ts";

const SCISSORS = "------8<------";
const SHORT_SCISSORS = "-8<-";
const SLOW_NS = 100_000;
const VERY_SLOW_NS = 1_000_000;
const NEWLINE = new Encoded("\n");
const EQUALS = new Encoded(" = ");
const INSIDE = new Encoded(" > ");
/** Up to four characters, to be written at once. */
const wordOf = (text: string): number => Buffer.from(text.padEnd(4)).readInt32LE();
const ARGUMENTS_END = wordOf(") ");
const MICROSECONDS = wordOf("us");
const EQUALS_ZERO = wordOf(" = 0");
const LETTER_X = 0x78;
const LINE_FEED = 0x0a;
const ELLIPSIS = new Encoded("...");
const CACHED_SEPARATORS = 256;
const NO_COMMENTS: readonly CommentPart[] = [];

export type Shape = "open" | "leaf" | "close";

/** A function's name, and what its closing line ends with where that names it. */
interface FunctionBytes {
  readonly name: Encoded;
  readonly namedEnd: Encoded;
}

interface Separator extends Omit<RunHeading, "task"> {
  readonly pid: number | null;
  readonly bytes: Encoded;
}

/** fgraph's own look: `func() <` ... `> 12us`, or the same with braces. */
export class BlockStyle implements Style {
  runCpu: number | null = null;
  readonly namesCpuOnEachLine = false;

  private readonly columns: Columns | null;
  private readonly opener: Encoded;
  private readonly args = new ArgumentWriter();
  private readonly pool = new TextPool();
  /** In the pool, by function id: each name with its opening parenthesis, outside an interrupt and inside one. */
  private starts = new Int32Array(0);
  /** By level in a subtree, how many lines it had at that opening. */
  private readonly openedAt: number[] = [];
  private readonly closer: Encoded;
  private readonly openerWord: number;
  private readonly closerWord: number;
  private readonly byFunction = new PerFunction((fn) => this.encode(fn));
  private readonly contextStart: Encoded;
  private readonly contextEnd: Encoded;
  /** With `--order time`, nearly every line has one. */
  private readonly separators: (Separator | undefined)[] = new Array(CACHED_SEPARATORS).fill(undefined);
  private readonly sourceEnds = new Map<SourceLine, Encoded>();
  private readonly measured = new ByteBuffer();

  constructor(
    private readonly trace: Trace,
    private readonly options: StyleOptions,
    hasBraces: boolean,
  ) {
    this.columns = options.columns.length === 0 ? null : new Columns(options.columns, trace.clock);
    const [start, end] = paint(options.palette, "comment", "/* in \0 */").split("\0");
    this.contextStart = new Encoded(`${start}`);
    this.contextEnd = new Encoded(`${end}\n`);
    this.opener = new Encoded(hasBraces ? "{" : "<");
    this.openerWord = wordOf(hasBraces ? ") {\n" : ") <\n");
    this.closerWord = wordOf(hasBraces ? "} " : "> ");
    this.closer = new Encoded(hasBraces ? "} " : "> ");
  }

  separator(out: ByteBuffer, { task, comm, cpu }: RunHeading, previous: RunHeading | null): void {
    if (!this.options.hasSeparators) return;
    // A lone CPU that never names its task has nothing to switch between.
    if (previous === null && task.pid === null && this.trace.cpuCount < 2) return;
    const { pid } = task;
    const slot = ((pid ?? 0) * 7 + (cpu ?? 0)) % CACHED_SEPARATORS;
    let known = this.separators[slot];
    if (known === undefined || known.pid !== pid || known.comm !== comm || known.cpu !== cpu) {
      known = { pid, comm, cpu, bytes: new Encoded(this.separatorLine(pid, comm, cpu)) };
      this.separators[slot] = known;
    }
    out.encoded(known.bytes);
  }

  heading(out: ByteBuffer, text: string): void {
    out.text(this.headingLine(printable(text)));
  }

  context(out: ByteBuffer, calls: Context): void {
    if (this.options.width !== null) {
      this.commentLine(out, null, `in ${calls.map((call) => (call ? fnName(call.fn) : "...")).join(" > ")}`, 0);
      return;
    }
    for (let index = 0; index < calls.length; index++) {
      const call = calls[index];
      out.encoded(index === 0 ? this.contextStart : INSIDE);
      out.encoded(call ? this.byFunction.get(call.fn).name : ELLIPSIS);
    }
    out.encoded(this.contextEnd);
  }

  open(out: ByteBuffer, call: Call, level: number): void {
    this.callLine(out, "open", call, level, this.isBare(call) ? NO_COMMENTS : this.commentsOf("open", call), false);
  }

  leaf(out: ByteBuffer, call: Call, level: number): void {
    const comments = this.saysNothing(call) && this.isBare(call) ? NO_COMMENTS : this.commentsOf("leaf", call);
    this.callLine(out, "leaf", call, level, comments, false);
  }

  subtree(out: ByteBuffer, tree: Subtree, level: number): number {
    const { width, breakdownNs, hasSources, palette, unit } = this.options;
    if (width !== null || hasSources || (breakdownNs !== null && tree.durationNs >= breakdownNs)) return 0;
    const { batch, first, last, inIrq } = tree;
    const { next, mate, kind, fn, depth, flags, durationNs } = batch;
    const { columns, openedAt, pool } = this;
    const shift = level - (depth[first] as number);
    // A duration below this is only digits and "us".
    const plainNs = unit !== "us" ? 0 : palette === null ? SUSPECT_SELF_NS : SLOW_NS;
    let lines = 0;
    for (let row = first; row <= last; row = next[row] as number) {
      const rowLevel = (depth[row] as number) + shift;
      const isClose = kind[row] === EXIT;
      const start = isClose ? 0 : this.startOf(fn[row] as number, inIrq);
      lines++;
      if (columns !== null) columns.write(out, tree.task, tree.comm, tree.cpu, timeIn(batch.timeNs, row));
      let view = out.room(2 * rowLevel + (isClose ? 0 : pool.lengthOf(start)) + 2 * NUMBER_BYTES);
      let at = putSpaces(view, out.length, 2 * rowLevel);
      if (isClose) {
        view.setInt32(at, this.closerWord, true);
      } else {
        at = pool.put(view, at, start);
        if ((flags[row] as number) & HAS_ARGS) {
          out.length = at;
          this.args.writeRow(out, batch, row);
          view = out.room(2 * NUMBER_BYTES);
          at = out.length;
        }
        if (kind[row] === ENTRY && next[row] !== mate[row]) {
          openedAt[rowLevel - level] = lines;
          view.setInt32(at, this.openerWord, true);
          out.length = at + 4;
          continue;
        }
        view.setInt32(at, ARGUMENTS_END, true);
        row = mate[row] as number;
      }
      const ns = (durationNs[row] as number) | 0;
      const hasRetval = ((flags[row] as number) & HAS_RETVAL) !== 0;
      const high = hasRetval ? (batch.retvalHigh[row] as number) : 0;
      const low = hasRetval ? (batch.retvalLow[row] as number) : 0;
      if (ns < plainNs && (low >= 0 || low < -MAX_ERRNO)) {
        at = putThousandths(view, at + 2, ns) + 2;
        view.setInt32(at - 2, MICROSECONDS, true);
        if (hasRetval) {
          view.setInt32(at, EQUALS_ZERO, true);
          view.setUint8(at + 4, LETTER_X);
          at = putHex(view, at + 5, high, low);
        }
      } else {
        out.length = at + 2;
        this.result(out, ns, batch.retvalOf(row), palette);
        view = out.room(1);
        at = out.length;
      }
      if (isClose && lines - (openedAt[rowLevel - level] as number) > FAR_LINES) {
        out.length = at;
        out.encoded(this.byFunction.get(fnOfRow(tree, mate[row] as number)).namedEnd);
      } else {
        view.setUint8(at, LINE_FEED);
        out.length = at + 1;
      }
    }
    return lines;
  }

  private startOf(fnId: number, inIrq: boolean): number {
    const index = 2 * (fnId + 1) + Number(inIrq);
    return (index < this.starts.length && this.starts[index]) || this.addStart(index, fnId, inIrq);
  }

  private addStart(index: number, fnId: number, inIrq: boolean): number {
    const label = printable(labelOf(this.trace.symbols.fnWithId(fnId)));
    this.starts = grown(this.starts, index + 1);
    this.starts[index] = this.pool.add(`${paint(inIrq ? this.options.palette : null, "interrupt", label)}(`);
    return this.starts[index] as number;
  }

  close(out: ByteBuffer, call: Call, level: number, isFar: boolean): void {
    const comments = this.saysNothing(call) ? NO_COMMENTS : this.commentsOf("close", call);
    this.callLine(out, "close", call, level, comments, isFar && call.fn !== null);
  }

  note(out: ByteBuffer, note: Note, level: number): void {
    const { unit, width, palette } = this.options;
    const text = noteText(note, unit);
    if (width === null && palette === null && !text.includes("\n")) {
      this.columns?.write(out, note.task, note.comm, note.cpu, note.timeNs);
      out.spaces(2 * level);
      out.text(`/* ${printable(text)} */\n`);
    } else {
      for (const line of text.split("\n")) this.commentLine(out, note, line, level);
    }
  }

  /** One call's part of a line that has several: as it would stand alone, with its short comments and no line end. */
  piece(shape: Shape, call: Call): string {
    const comments = this.commentsOf(shape, call).map((part) => ({ ...part, text: part.short ?? part.text }));
    const out = new ByteBuffer();
    this.writeParts(out, shape, call, partsOf(shape === "close" ? null : call, 0, comments, call.retval), null);
    return out.contents().toString().slice(0, -1);
  }

  private commentsOf(shape: Shape, call: Call): CommentPart[] {
    const exit = shape === "open" ? [] : exitComments(call, this.options);
    return shape === "close" ? exit : [...entryComments(call), ...exit, ...sourceComments(call, this.trace)];
  }

  private separatorLine(pid: number | null, comm: string | null, cpu: number | null): string {
    const { width, use } = this.options;
    const task = `task ${printable(taskLabel(pid, comm))}${cpu === null ? "" : ` on cpu ${cpu}`}`;
    if (use === "mail") return `${taskComment("/*", "*/", pid, comm && withoutScissors(comm), cpu, width)}\n`;
    const fits = width === null || `${SHORT_SCISSORS} switch to ${task} ${SHORT_SCISSORS}`.length <= width;
    return fits ? this.headingLine(`switch to ${task}`) : `${taskComment("/*", "*/", pid, comm, cpu, width)}\n`;
  }

  private headingLine(text: string): string {
    const { width, palette } = this.options;
    const between = (mark: string): string => `${mark} ${text} ${mark}`;
    const fits = width === null || between(SCISSORS).length <= width;
    return `${paint(palette, "separator", fits ? between(SCISSORS) : cutLineEnd(between(SHORT_SCISSORS), width))}\n`;
  }

  /** Its source line is no reason to spell it anew, as long as nothing has to be fitted around that. */
  private isBare(call: Call): boolean {
    const { hasSources, width } = this.options;
    return isPlain(call) && (!hasSources || (width === null && call.args === null));
  }

  private sourceEnd(call: Call): Encoded {
    const source = this.trace.sources && sourceOf(call, this.trace.sources);
    if (source === null) return NEWLINE;
    const { palette } = this.options;
    const end =
      this.sourceEnds.get(source) ??
      new Encoded(commentEnd(linked({ text: printable(sourceText(source)), source }, palette), palette));
    this.sourceEnds.set(source, end);
    return end;
  }

  private saysNothing(call: Call): boolean {
    const { breakdownNs } = this.options;
    return isPlain(call) && call.exit === "returned" && (breakdownNs === null || call.leastNs < breakdownNs);
  }

  private encode(fn: Fn | null): FunctionBytes {
    const name = printable(fnName(fn));
    return { name: new Encoded(name), namedEnd: new Encoded(commentEnd(name, this.options.palette)) };
  }

  private callLine(
    out: ByteBuffer,
    shape: Shape,
    call: Call,
    level: number,
    comments: readonly CommentPart[],
    isNamed: boolean,
  ): void {
    const { width, palette, hasSources } = this.options;
    if (width === null && comments.length === 0 && !(hasSources && call.args !== null && shape !== "close")) {
      this.writeCall(
        out,
        shape,
        call,
        level,
        null,
        isNamed
          ? this.byFunction.get(call.fn).namedEnd
          : hasSources && shape !== "close"
            ? this.sourceEnd(call)
            : NEWLINE,
        call.retval,
        palette,
      );
    } else {
      this.spelledLine(
        out,
        shape,
        call,
        level,
        isNamed ? [{ text: fnName(call.fn), isName: true }, ...comments] : comments,
      );
    }
  }

  /** The same writing, of pieces that are spelled for this line alone. */
  private spelledLine(
    out: ByteBuffer,
    shape: Shape,
    call: Call,
    level: number,
    comments: readonly CommentPart[],
  ): void {
    const whole = partsOf(shape === "close" ? null : call, level, comments, call.retval);
    this.fitted(out, whole, (to, parts, palette) => this.writeParts(to, shape, call, parts, palette));
  }

  private writeParts(out: ByteBuffer, shape: Shape, call: Call, parts: LineParts, palette: Palette | null): void {
    const head = `${paint(call.inIrq ? palette : null, "interrupt", labelIn(parts))}(${parts.args}) `;
    const texts = parts.comments.map((part) => linked(part, palette));
    const end = texts.length === 0 ? NEWLINE : commentEnd(texts.join("; "), palette);
    this.writeCall(out, shape, call, parts.indent, head, end, parts.retval, palette);
  }

  private writeCall(
    out: ByteBuffer,
    shape: Shape,
    call: Call,
    indent: number | string,
    /** Null for its name and its arguments as they are. */
    head: string | null,
    end: Encoded | string,
    retval: Value | null,
    palette: Palette | null,
  ): void {
    const isClose = shape === "close";
    this.columns?.write(
      out,
      call.task,
      call.comm,
      isClose ? call.endCpu : call.cpu,
      isClose ? call.endNs : call.startNs,
      isClose ? null : call.flags,
    );
    if (typeof indent === "string") out.text(indent);
    else out.spaces(2 * indent);
    if (isClose) out.encoded(this.closer);
    else if (head !== null) out.text(head);
    else {
      this.pool.write(out, this.startOf(call.fn?.id ?? NONE, call.inIrq));
      if (call.args !== null) this.args.write(out, call.args);
      out.room(2).setInt32(out.length, ARGUMENTS_END, true);
      out.length += 2;
    }
    if (shape === "open") out.encoded(this.opener);
    else this.result(out, call.durationNs, retval, palette);
    out.put(end);
  }

  private result(out: ByteBuffer, ns: number | null, retval: Value | null, palette: Palette | null): void {
    const { unit } = this.options;
    if (ns !== null && (palette === null || ns < SLOW_NS)) writeDuration(out, ns, unit);
    else
      out.text(ns === null ? "?" : paint(palette, ns >= VERY_SLOW_NS ? "verySlow" : "slow", formatDuration(ns, unit)));
    if (retval === null || writeRegister(out, retval, EQUALS)) return;
    out.text(` ${paint(retval.errno === null ? null : palette, "error", printable(retvalText(retval, this.trace)))}`);
  }

  private commentLine(out: ByteBuffer, note: Note | null, text: string, level: number): void {
    this.fitted(
      out,
      messageParts(level, this.options.use === "mail" ? withoutScissors(text) : text),
      (to, parts, palette) => {
        if (note !== null) this.columns?.write(to, note.task, note.comm, note.cpu, note.timeNs);
        const role = note !== null && isLoss(note) ? "error" : "comment";
        to.text(`${parts.indent}${paint(palette, role, `/* ${parts.message} */`)}\n`);
      },
    );
  }

  private fitted(
    out: ByteBuffer,
    whole: LineParts,
    write: (to: ByteBuffer, parts: LineParts, palette: Palette | null) => void,
  ): void {
    const { width, palette } = this.options;
    const spell = (parts: LineParts): string => {
      this.measured.length = 0;
      write(this.measured, parts, null);
      return this.measured.contents().toString().slice(0, -1);
    };
    const parts = width === null ? whole : fitParts(whole, width, (tried) => spell(tried).length);
    if (width === null || spell(parts).length <= width) write(out, parts, palette);
    else out.text(`${cutLineStart(spell(parts), width)}\n`);
  }
}

const paint = (palette: Palette | null, role: Exclude<keyof Palette, "source">, text: string): string =>
  palette === null ? text : palette[role](text);

const commentEnd = (text: string, palette: Palette | null): string =>
  ` ${paint(palette, "comment", `/* ${text} */`)}\n`;
