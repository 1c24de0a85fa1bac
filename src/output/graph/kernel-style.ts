import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { labelOf } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { Value } from "../../model/value.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { noteText } from "../phrases.ts";
import { printable } from "../printable.ts";
import { entryComments, exitComments } from "./comments.ts";
import { cutLine, fitParts, type LineParts, labelIn, partsOf } from "./fit-width.ts";
import type { RunHeading, Style, StyleOptions } from "./style.ts";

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
  readonly separatorLines = 4;
  readonly headerLines = HEADER.length;
  private readonly trace: Trace;
  private readonly options: StyleOptions;
  private readonly lastOnCpu = new Map<number, RunHeading>();
  private hasHeader = false;
  runCpu: number | null = null;

  constructor(trace: Trace, options: StyleOptions) {
    this.trace = trace;
    this.options = options;
  }

  separator(out: ByteBuffer, heading: RunHeading): void {
    this.begin(out);
    const { task, comm, cpu } = heading;
    if (cpu === null || task.pid === null) return;
    // The kernel has no banner for a CPU's first task, which leaves a reader without its name. This one gives it.
    const previous = this.lastOnCpu.get(cpu);
    this.lastOnCpu.set(cpu, heading);
    if (previous?.task === task) return;
    const from = taskColumn(previous?.task.pid ?? task.pid, previous === undefined ? comm : previous.comm);
    out.text(`${RULE}\n ${cpu}) ${from} => ${taskColumn(task.pid, comm)}\n${RULE}\n\n`);
  }

  heading(out: ByteBuffer, text: string): void {
    this.begin(out);
    out.text(`# ${printable(text)}\n`);
  }

  context(): void {}

  open(out: ByteBuffer, call: Call, level: number): void {
    this.line(out, this.columns(call, call.startNs, null), partsOf(call, level, entryComments(call)), " {", null);
  }

  leaf(out: ByteBuffer, call: Call, level: number): void {
    const parts = partsOf(call, level, [...entryComments(call), ...exitComments(call, this.options)]);
    const isOpen = lacksReturn(call);
    this.line(out, this.columns(call, call.startNs, call.durationNs), parts, isOpen ? " {" : ";", call.retval);
  }

  takesRow(): boolean {
    return false;
  }

  leafRow(): void {}

  close(out: ByteBuffer, call: Call, level: number, isFar: boolean): void {
    // As in the kernel's own text, a call that did not return has no close.
    if (lacksReturn(call)) return;
    const comments = exitComments(call, this.options);
    if (isFar || comments.length > 0 || call.retval !== null) comments.unshift({ text: labelOf(call.fn) });
    this.line(out, this.columns(call, call.endNs, call.durationNs), partsOf(null, level, comments), "}", call.retval);
  }

  note(out: ByteBuffer, note: Note, level: number): void {
    const { content, cpu, timeNs } = note;
    if (content.kind === "loss" && cpu !== null) {
      out.text(`CPU:${cpu} [LOST ${content.lost === null ? "" : `${content.lost} `}EVENTS]\n`);
      return;
    }
    for (const text of noteText(note, this.options.unit).split("\n")) {
      this.line(out, this.columns(note, timeNs, null), partsOf(null, level, [{ text }]), "", null);
    }
  }

  private begin(out: ByteBuffer): void {
    if (!this.hasHeader) out.text(`${HEADER.join("\n")}\n`);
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

  /** `mark` follows the name, if there is one. The return value is part of the comment, but is never cut. */
  private line(out: ByteBuffer, columns: string, whole: LineParts, mark: string, retval: Value | null): void {
    const { width } = this.options;
    const spell = (parts: LineParts): string => {
      const code = parts.name === null ? mark : `${labelIn(parts)}(${parts.args})${mark}`;
      const comments = [...parts.comments.map(({ text }) => text), ...(retval ? [`= ${printable(retval.text)}`] : [])];
      const comment = comments.length === 0 ? "" : `/* ${comments.join(" ")} */`;
      return `${columns}${parts.indent}${code}${code && comment ? " " : ""}${comment}`;
    };
    const parts = width === null ? whole : fitParts(whole, width, (tried) => spell(tried).length);
    out.text(`${cutLine(spell(parts), width)}\n`);
  }
}
