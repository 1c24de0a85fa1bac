import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { PerFunction } from "../../model/per-function.ts";
import { labelOf } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { Value } from "../../model/value.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { writeRegister } from "../numbers.ts";
import { noteText } from "../phrases.ts";
import { printable } from "../printable.ts";
import { ArgumentWriter } from "./argument-writer.ts";
import {
  entryComments,
  exitComments,
  isPlain,
  linked,
  sourceComments,
  taskComment,
  withoutScissors,
} from "./comments.ts";
import { cutLineEnd, cutLineStart, fitParts, type LineParts, labelIn, messageParts, partsOf } from "./fit-width.ts";
import type { Palette, RunHeading, Style, StyleOptions } from "./style.ts";

const HEADER = [
  "# tracer: function_graph",
  "#",
  "# CPU  DURATION                  FUNCTION CALLS",
  "# |     |   |                     |   |   |   |",
];
const RULE = ` ${"-".repeat(42)}`;
const MARKS = [
  [1e9, new Encoded("$ ")],
  [1e8, new Encoded("@ ")],
  [1e7, new Encoded("* ")],
  [1e6, new Encoded("# ")],
  [1e5, new Encoded("! ")],
  [1e4, new Encoded("+ ")],
] as const;
const LEAST_MARKED_NS = 1e4;
const DURATION_WIDTH = 14;
const NO_MARK = new Encoded("  ");
const MICROSECONDS = new Encoded(" us ");
const BAR = new Encoded("|  ");
const CPU_END = new Encoded(") ");
const OPEN_END = new Encoded(") {\n");
const LEAF_END = new Encoded(");\n");
const CLOSE_END = new Encoded("}\n");
const LEAF_RESULT = new Encoded("); /* = ");
const RESULT = new Encoded(" = ");
const COMMENT_END = new Encoded(" */\n");
const DOT = 0x2e;
const ZERO = 0x30;
const SPACE = 0x20;

const lacksReturn = ({ exit }: Call): boolean => exit !== "returned" && exit !== "untraced";

function writeDurationColumn(out: ByteBuffer, ns: number | null): void {
  const start = out.length;
  if (ns !== null) {
    out.encoded(ns > LEAST_MARKED_NS ? (MARKS.find(([limit]) => ns > limit)?.[1] as Encoded) : NO_MARK);
    out.thousandths(ns);
    // The kernel has three decimals, but cuts a duration to seven digits. Only zeros are cut here, so nothing is lost.
    const decimals = ns % 1000 === 0 ? 0 : ns % 100 === 0 ? 1 : ns % 10 === 0 ? 2 : 3;
    const shown = ns < 1e7 ? 3 : ns < 1e8 ? 2 : ns < 1e9 ? 1 : 0;
    if (decimals === 0 && shown > 0) out.byte(DOT);
    for (let zero = decimals; zero < shown; zero++) out.byte(ZERO);
    out.encoded(MICROSECONDS);
  }
  out.spaces(Math.max(0, start + DURATION_WIDTH - out.length));
  out.encoded(BAR);
}

function writeResult(out: ByteBuffer, before: Encoded, retval: Value): void {
  if (writeRegister(out, retval, before)) return;
  out.encoded(before);
  out.text(printable(retval.text));
}

function taskColumn(pid: number, comm: string | null): string {
  const label = `${printable(comm ?? "<...>").slice(0, 15)}-${pid}`;
  return label.padStart(label.length + Math.max(0, 14 - label.length) / 2).padEnd(14);
}

/** The layout of function_graph itself, for other tools and for fgraph to read. */
export class KernelStyle implements Style {
  private readonly lastOnCpu = new Map<number, RunHeading>();
  private readonly starts = new PerFunction((fn) => new Encoded(`${printable(labelOf(fn))}(`));
  private readonly namedCloses = new PerFunction((fn) => new Encoded(`} /* ${printable(labelOf(fn))}`));
  private readonly args = new ArgumentWriter();
  private readonly measured = new ByteBuffer();
  private readonly hasTime: boolean;
  private readonly hasTask: boolean;
  private hasHeader = false;
  runCpu: number | null = null;
  readonly namesCpuOnEachLine = true;

  constructor(
    private readonly trace: Trace,
    private readonly options: StyleOptions,
  ) {
    this.hasTime = options.columns.includes("time");
    this.hasTask = options.columns.includes("task");
  }

  separator(out: ByteBuffer, heading: RunHeading): void {
    this.begin(out);
    const { task, comm, cpu } = heading;
    const { width, hasSeparators, use } = this.options;
    if (cpu === null || task.pid === null || !hasSeparators) return;
    const previous = this.lastOnCpu.get(cpu);
    this.lastOnCpu.set(cpu, heading);
    if (previous?.task === task) return;
    const banner =
      previous &&
      ` ${cpu}) ${taskColumn(previous.task.pid ?? task.pid, previous.comm)} => ${taskColumn(task.pid, comm)}`;
    // git commit drops a line that starts with #.
    const [mark, name] = use === "mail" ? [" #", comm && withoutScissors(comm)] : ["#", comm];
    // The kernel has no banner for a CPU's first task, which would leave a reader without its name.
    if (banner === undefined || (width !== null && Math.max(banner.length, RULE.length) > width))
      out.text(`${taskComment(mark, "", task.pid, name, cpu, width)}\n`);
    else out.text(`${RULE}\n${banner}\n${RULE}\n\n`);
  }

  heading(out: ByteBuffer, text: string): void {
    this.begin(out);
    out.text(`${cutLineEnd(`# ${printable(text)}`, this.options.width)}\n`);
  }

  context(): void {}

  open(out: ByteBuffer, call: Call, level: number): void {
    if (this.isBare(call)) {
      this.writeHead(out, call, level, null);
      out.encoded(OPEN_END);
      return;
    }
    const comments = [...entryComments(call), ...sourceComments(call, this.trace)];
    this.line(out, this.columns(call, call.startNs, null), partsOf(call, level, comments, null), " {");
  }

  leaf(out: ByteBuffer, call: Call, level: number): void {
    const isOpen = lacksReturn(call);
    if (this.isBare(call) && !isOpen) {
      this.writeHead(out, call, level, call.durationNs);
      if (call.retval !== null) writeResult(out, LEAF_RESULT, call.retval);
      out.encoded(call.retval === null ? LEAF_END : COMMENT_END);
      return;
    }
    const comments = [...entryComments(call), ...exitComments(call, this.options), ...sourceComments(call, this.trace)];
    const parts = partsOf(call, level, comments, call.retval);
    this.line(out, this.columns(call, call.startNs, call.durationNs), parts, isOpen ? " {" : ";");
  }

  close(out: ByteBuffer, call: Call, level: number, isFar: boolean): void {
    // As in the kernel's own text, a call that did not return has no close.
    if (lacksReturn(call)) return;
    const isNamed = isFar || call.retval !== null;
    if (this.isBare(call)) {
      this.writeColumns(out, call, call.endNs, call.durationNs);
      out.spaces(2 * level);
      if (isNamed) out.encoded(this.namedCloses.get(call.fn));
      if (call.retval !== null) writeResult(out, RESULT, call.retval);
      out.encoded(isNamed ? COMMENT_END : CLOSE_END);
      return;
    }
    const comments = exitComments(call, this.options);
    if (isNamed || comments.length > 0) comments.unshift({ text: labelOf(call.fn), isName: true });
    this.line(out, this.columns(call, call.endNs, call.durationNs), partsOf(null, level, comments, call.retval), "}");
  }

  note(out: ByteBuffer, note: Note, level: number): void {
    const { content, cpu, timeNs } = note;
    if (content.kind === "loss" && cpu !== null) {
      const line = `CPU:${cpu} [LOST ${content.lost === null ? "" : `${content.lost} `}EVENTS]`;
      out.text(`${cutLineEnd(line, this.options.width)}\n`);
      return;
    }
    for (const text of noteText(note, this.options.unit).split("\n")) {
      const message = this.options.use === "mail" ? withoutScissors(text) : text;
      this.line(out, this.columns(note, timeNs, null), messageParts(level, message), "");
    }
  }

  private begin(out: ByteBuffer): void {
    if (this.hasHeader) return;
    const { use, width } = this.options;
    const fits = HEADER.every((line) => width === null || line.length <= width);
    if (use === "graph" && fits) out.text(`${HEADER.join("\n")}\n`);
    this.hasHeader = true;
  }

  /** Whether the call's lines have no comment of fgraph's own and need no fitting, as nearly all. */
  private isBare(call: Call): boolean {
    const { width, hasSources, breakdownNs } = this.options;
    return width === null && !hasSources && isPlain(call) && (breakdownNs === null || call.leastNs < breakdownNs);
  }

  /** Writes a line up to the end of its arguments. */
  private writeHead(out: ByteBuffer, call: Call, level: number, durationNs: number | null): void {
    this.writeColumns(out, call, call.startNs, durationNs);
    out.spaces(2 * level);
    out.encoded(this.starts.get(call.fn));
    if (call.args !== null) this.args.write(out, call.args);
  }

  private writeColumns(out: ByteBuffer, subject: Call | Note, timeNs: number | null, durationNs: number | null): void {
    const { task, comm } = subject;
    const cpu = this.runCpu;
    if (this.hasTime && timeNs !== null) out.text(`${this.trace.clock.format(timeNs).padStart(12)} |  `);
    if (cpu !== null) {
      out.byte(SPACE);
      out.integer(cpu);
      out.encoded(CPU_END);
    }
    if (task.pid !== null && (this.hasTask || cpu === null)) out.text(`${taskColumn(task.pid, comm ?? task.comm)} | `);
    writeDurationColumn(out, durationNs);
  }

  private columns(subject: Call | Note, timeNs: number | null, durationNs: number | null): string {
    this.measured.length = 0;
    this.writeColumns(this.measured, subject, timeNs, durationNs);
    return this.measured.toString();
  }

  /** Writes one line. `mark` follows the name, if there is one, and the return value goes into the comment. */
  private line(out: ByteBuffer, columns: string, whole: LineParts, mark: string): void {
    const { width, palette } = this.options;
    const textOf = (parts: LineParts, links: Palette | null): string => {
      const { name, args, indent, message, retval, comments } = parts;
      const code = name === null ? mark : `${labelIn(parts)}(${args})${mark}`;
      const before = comments.filter((part) => !part.followsValue).map(({ text }) => text);
      const after = comments.filter((part) => part.followsValue).map(({ text, source }) => linked(text, source, links));
      if (retval !== null) before.push(`= ${printable(retval.text)}`);
      const said = message ?? [before.join(" "), ...after].filter(Boolean).join("; ");
      const comment = message === null && said === "" ? "" : `/* ${said} */`;
      return `${columns}${indent}${code}${code && comment ? " " : ""}${comment}`;
    };
    const parts = width === null ? whole : fitParts(whole, width, (tried) => textOf(tried, null).length);
    const line = textOf(parts, null);
    const hasLinks = this.options.hasSources && (width === null || line.length <= width);
    out.text(`${hasLinks ? textOf(parts, palette) : cutLineStart(line, width)}\n`);
  }
}
