import type { Call } from "../../model/call.ts";
import { eventText } from "../../model/event.ts";
import { isLoss, type Note } from "../../model/note.ts";
import { PerFunction } from "../../model/per-function.ts";
import { NONE } from "../../model/record-batch.ts";
import { type SourceLine, sourceOf, sourceText } from "../../model/source-lines.ts";
import type { Subtree } from "../../model/subtree.ts";
import { fnName } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import type { Value } from "../../model/value.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { noteText } from "../phrases.ts";
import { printable } from "../printable.ts";
import { CallPieces, IRQ_START, NAMED_END, START } from "./call-pieces.ts";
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
  fitInPlace,
  fitParts,
  type LineParts,
  labelIn,
  messageParts,
  partsOf,
} from "./fit-width.ts";
import type { Context, Palette, RunHeading, Style, StyleOptions } from "./style.ts";
import { commentEnd, paint } from "./style.ts";
import { SubtreeLines } from "./subtree-lines.ts";

const SCISSORS = "------8<------";
const SHORT_SCISSORS = "-8<-";
const NEWLINE = new Encoded("\n");
const INSIDE = new Encoded(" > ");
const ARGUMENTS_END = new Encoded(") ");
const ELLIPSIS = new Encoded("...");
const CACHED_SEPARATORS = 256;
const NO_COMMENTS: readonly CommentPart[] = [];

export type Shape = "open" | "leaf" | "close";

interface Separator extends Omit<RunHeading, "task"> {
  readonly pid: number | null;
  readonly bytes: Encoded;
}

/** fgraph's own look: `func() <` ... `> 12us`, or the same with braces. */
export class BlockStyle implements Style {
  runCpu: number | null = null;
  readonly namesCpuOnEachLine = false;

  private readonly pieces: CallPieces;
  private readonly subtreeLines: SubtreeLines;
  private readonly opener: Encoded;
  private readonly closer: Encoded;
  private readonly names = new PerFunction((fn) => new Encoded(printable(fnName(fn))));
  private readonly contextStart: Encoded;
  private readonly commentEnd: Encoded;
  /** The separators that were written lately, as with `--order time` nearly every line has one. */
  private readonly separators: (Separator | undefined)[] = new Array(CACHED_SEPARATORS).fill(undefined);
  private readonly commentStarts = new Map<string, Encoded>();
  private readonly sourceEnds = new Map<SourceLine, Encoded>();
  private readonly measured = new ByteBuffer();
  /** Where the arguments stand on the line that was written last. */
  private argsStart = 0;
  private argsEnd = 0;

  constructor(
    private readonly trace: Trace,
    private readonly options: StyleOptions,
    hasBraces: boolean,
  ) {
    const [start, end] = paint(options.palette, "comment", "/* in \0 */").split("\0");
    this.contextStart = new Encoded(`${start}`);
    this.commentEnd = new Encoded(`${end}\n`);
    this.pieces = new CallPieces(trace, options, hasBraces ? "{" : "<", hasBraces ? "} " : "> ");
    this.subtreeLines = new SubtreeLines(this.pieces, options);
    this.opener = new Encoded(this.pieces.opener);
    this.closer = new Encoded(this.pieces.closer);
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
      out.encoded(call ? this.names.get(call.fn) : ELLIPSIS);
    }
    out.encoded(this.commentEnd);
  }

  open(out: ByteBuffer, call: Call, level: number): void {
    this.callLine(out, "open", call, level, this.isBare(call) ? NO_COMMENTS : this.commentsOf("open", call), false);
  }

  leaf(out: ByteBuffer, call: Call, level: number): void {
    const comments = this.saysNothing(call) && this.isBare(call) ? NO_COMMENTS : this.commentsOf("leaf", call);
    this.callLine(out, "leaf", call, level, comments, false);
  }

  writeRows(out: ByteBuffer, tree: Subtree, level: number): number {
    const { breakdownNs, hasSources } = this.options;
    if (hasSources || (breakdownNs !== null && tree.durationNs >= breakdownNs)) return 0;
    return this.subtreeLines.write(out, tree, level);
  }

  close(out: ByteBuffer, call: Call, level: number, isFar: boolean): void {
    const comments = this.saysNothing(call) ? NO_COMMENTS : this.commentsOf("close", call);
    this.callLine(out, "close", call, level, comments, isFar && call.fn !== null);
  }

  note(out: ByteBuffer, note: Note, level: number): void {
    const { unit, width } = this.options;
    const event = note.content.kind === "event" ? note.content.event : null;
    const text = event?.text ?? noteText(note, unit);
    const start = out.length;
    if (this.options.use !== "mail" && !isLoss(note) && !text.includes("\n")) {
      this.pieces.columns?.write(out, note.task, note.comm, note.cpu, note.timeNs);
      out.spaces(2 * level);
      out.encoded(this.commentStartOf(event?.name ?? ""));
      out.traced(text);
      out.encoded(this.commentEnd);
      if (width === null || out.length - 1 - start <= width) return;
      out.length = start;
    }
    for (const line of noteText(note, unit).split("\n")) this.commentLine(out, note, line, level);
  }

  /** One call's part of a line that has several: as it would stand alone, with its short comments and no line end. */
  piece(shape: Shape, call: Call): string {
    const comments = this.commentsOf(shape, call).map((part) => ({ ...part, text: part.short ?? part.text }));
    const out = new ByteBuffer();
    this.writeParts(out, shape, call, partsOf(shape === "close" ? null : call, 0, comments, call.retval), null);
    return out.toString().slice(0, -1);
  }

  /** The start of a comment, up to the text of an event of this name. */
  private commentStartOf(name: string): Encoded {
    let start = this.commentStarts.get(name);
    if (start === undefined) {
      const [mark] = paint(this.options.palette, "comment", "/* \0 */").split("\0");
      start = new Encoded(mark + printable(eventText({ name, text: "" })));
      this.commentStarts.set(name, start);
    }
    return start;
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

  /** Whether the line of a call's entry has no comment, or only a source line that need not be fitted. */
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
      new Encoded(commentEnd(linked(printable(sourceText(source)), source, palette), palette));
    this.sourceEnds.set(source, end);
    return end;
  }

  private saysNothing(call: Call): boolean {
    const { breakdownNs } = this.options;
    return (
      isPlain(call) &&
      (call.exit === "returned" || call.exit === "untraced") &&
      (breakdownNs === null || call.leastNs < breakdownNs)
    );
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
    const start = out.length;
    if (comments.length === 0) {
      const end = isNamed ? null : hasSources && shape !== "close" ? this.sourceEnd(call) : NEWLINE;
      this.writeCall(out, shape, call, level, null, end, call.retval, palette);
    } else {
      let text = isNamed ? printable(fnName(call.fn)) : null;
      for (const part of comments) {
        const shown = linked(printable(part.text), part.source, palette);
        text = text === null ? shown : `${text}; ${shown}`;
      }
      this.writeCall(out, shape, call, level, null, commentEnd(text ?? "", palette), call.retval, palette);
    }
    if (width === null || fitInPlace(out, start, this.argsEnd, this.argsEnd - this.argsStart, width)) return;
    out.length = start;
    const all: readonly CommentPart[] = isNamed ? [{ text: fnName(call.fn), isName: true }, ...comments] : comments;
    const whole = partsOf(shape === "close" ? null : call, level, all, call.retval);
    this.fitted(out, whole, (to, parts, colours) => this.writeParts(to, shape, call, parts, colours));
  }

  private writeParts(out: ByteBuffer, shape: Shape, call: Call, parts: LineParts, palette: Palette | null): void {
    const head = `${paint(call.inIrq ? palette : null, "interrupt", labelIn(parts))}(${parts.args}) `;
    const texts = parts.comments.map(({ text, source }) => linked(text, source, palette));
    const end = texts.length === 0 ? NEWLINE : commentEnd(texts.join("; "), palette);
    this.writeCall(out, shape, call, parts.indent, head, end, parts.retval, palette);
  }

  private writeCall(
    out: ByteBuffer,
    shape: Shape,
    call: Call,
    indent: number | string,
    /** What stands before the time. Null for the call's name and arguments as they are. */
    head: string | null,
    /** What ends the line. Null for a comment with the call's name. */
    end: Encoded | string | null,
    retval: Value | null,
    palette: Palette | null,
  ): void {
    const isClose = shape === "close";
    this.pieces.columns?.write(
      out,
      call.task,
      call.comm,
      isClose ? call.endCpu : call.cpu,
      isClose ? call.endNs : call.startNs,
      isClose ? null : call.flags,
    );
    if (typeof indent === "string") out.text(indent);
    else out.spaces(2 * indent);
    this.argsStart = this.argsEnd = 0;
    if (isClose) out.encoded(this.closer);
    else if (head !== null) out.text(head);
    else {
      this.pieces.writeText(out, call.fn?.id ?? NONE, call.inIrq ? IRQ_START : START);
      this.argsStart = out.length;
      if (call.args !== null) this.pieces.args.write(out, call.args);
      this.argsEnd = out.length;
      out.encoded(ARGUMENTS_END);
    }
    if (shape === "open") out.encoded(this.opener);
    else this.pieces.writeResult(out, call.durationNs, retval, palette);
    if (end === null) this.pieces.writeText(out, call.fn?.id ?? NONE, NAMED_END);
    else out.put(end);
  }

  private commentLine(out: ByteBuffer, note: Note | null, text: string, level: number): void {
    this.fitted(
      out,
      messageParts(level, this.options.use === "mail" ? withoutScissors(text) : text),
      (to, parts, palette) => {
        if (note !== null) this.pieces.columns?.write(to, note.task, note.comm, note.cpu, note.timeNs);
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
    const textOf = (parts: LineParts): string => {
      this.measured.length = 0;
      write(this.measured, parts, null);
      return this.measured.toString().slice(0, -1);
    };
    let line = "";
    const lengthOf = (tried: LineParts): number => {
      line = textOf(tried);
      return line.length;
    };
    const parts = width === null ? whole : fitParts(whole, width, lengthOf);
    if (width === null || (palette !== null && line.length <= width)) write(out, parts, palette);
    else out.text(`${cutLineStart(line, width)}\n`);
  }
}
