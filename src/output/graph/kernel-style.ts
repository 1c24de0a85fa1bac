import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { labelOf } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { noteText } from "../phrases.ts";
import { printable } from "../printable.ts";
import { entryComments, exitComments, linked, sourceComments, taskComment, withoutScissors } from "./comments.ts";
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
  [1e9, "$"],
  [1e8, "@"],
  [1e7, "*"],
  [1e6, "#"],
  [1e5, "!"],
  [1e4, "+"],
] as const;

const lacksReturn = ({ exit }: Call): boolean => exit !== "returned" && exit !== "untraced";

function durationColumn(ns: number | null): string {
  if (ns === null) return " ".repeat(14);
  const mark = MARKS.find(([limit]) => ns > limit)?.[1] ?? " ";
  let digits = `${Math.floor(ns / 1000)}.${String(ns % 1000).padStart(3, "0")}`;
  // The kernel cuts a duration to seven digits. Only zeros are cut here, so that nothing is lost.
  while (digits.length > 8 && /\.\d*0$/.test(digits)) digits = digits.slice(0, -1);
  return `${mark} ${digits.replace(/\.$/, "")} us `.padEnd(14);
}

function taskColumn(pid: number, comm: string | null): string {
  const label = `${printable(comm ?? "<...>").slice(0, 15)}-${pid}`;
  return label.padStart(label.length + Math.max(0, 14 - label.length) / 2).padEnd(14);
}

/** The layout of function_graph itself, for other tools and for fgraph to read. */
export class KernelStyle implements Style {
  private readonly lastOnCpu = new Map<number, RunHeading>();
  private hasHeader = false;
  runCpu: number | null = null;
  readonly namesCpuOnEachLine = true;

  constructor(
    private readonly trace: Trace,
    private readonly options: StyleOptions,
  ) {}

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
    this.line(
      out,
      this.columns(call, call.startNs, null),
      partsOf(call, level, [...entryComments(call), ...sourceComments(call, this.trace)], null),
      " {",
    );
  }

  leaf(out: ByteBuffer, call: Call, level: number): void {
    const comments = [...entryComments(call), ...exitComments(call, this.options), ...sourceComments(call, this.trace)];
    const parts = partsOf(call, level, comments, call.retval);
    const isOpen = lacksReturn(call);
    this.line(out, this.columns(call, call.startNs, call.durationNs), parts, isOpen ? " {" : ";");
  }

  close(out: ByteBuffer, call: Call, level: number, isFar: boolean): void {
    // As in the kernel's own text, a call that did not return has no close.
    if (lacksReturn(call)) return;
    const comments = exitComments(call, this.options);
    if (isFar || comments.length > 0 || call.retval !== null)
      comments.unshift({ text: labelOf(call.fn), isName: true });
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

  private columns({ task, comm }: Call | Note, timeNs: number | null, durationNs: number | null): string {
    const { columns } = this.options;
    const cpu = this.runCpu;
    let text = "";
    if (columns.includes("time") && timeNs !== null) text += `${this.trace.clock.format(timeNs).padStart(12)} |  `;
    if (cpu !== null) text += ` ${cpu}) `;
    if (task.pid !== null && (columns.includes("task") || cpu === null))
      text += `${taskColumn(task.pid, comm ?? task.comm)} | `;
    return `${text}${durationColumn(durationNs)}|  `;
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
