import type { Call, Note } from "../../model/call.ts";
import { labelOf } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { printable } from "../printable.ts";
import { fitWidth } from "./fit-width.ts";
import { entryRemarks, exitRemarks, type RunHeading, type Style, type StyleOptions } from "./style.ts";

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

  open(out: ByteBuffer, call: Call): void {
    this.line(out, call, call.startNs, null, `${head(call)} {`, entryRemarks(call));
  }

  leaf(out: ByteBuffer, call: Call): void {
    const remarks = [...entryRemarks(call), ...exitRemarks(call, this.options), ...retvalRemark(call)];
    const isOpen = call.exit === "open" || call.exit === "lost";
    this.line(out, call, call.startNs, call.durationNs, `${head(call)}${isOpen ? " {" : ";"}`, remarks);
  }

  close(out: ByteBuffer, call: Call, isFar: boolean): void {
    // As in the kernel's own text, a call that did not return has no close.
    if (call.exit === "open" || call.exit === "lost") return;
    const remarks = [...exitRemarks(call, this.options), ...retvalRemark(call)];
    this.line(
      out,
      call,
      call.endNs,
      call.durationNs,
      "}",
      isFar || remarks.length > 0 ? [labelOf(call.fn), ...remarks] : [],
    );
  }

  note(out: ByteBuffer, note: Note): void {
    if (note.kind === "loss" && note.cpu !== null)
      out.text(`CPU:${note.cpu} [LOST ${note.lost === null ? "" : `${note.lost} `}EVENTS]\n`);
    else for (const text of note.text.split("\n")) this.line(out, note, note.timeNs, null, `/* ${text} */`, []);
  }

  private begin(out: ByteBuffer): void {
    if (!this.hasHeader) out.text(`${HEADER.join("\n")}\n`);
    this.hasHeader = true;
  }

  private line(
    out: ByteBuffer,
    subject: Call | Note,
    timeNs: number | null,
    ns: number | null,
    body: string,
    remarks: readonly string[],
  ): void {
    const { columns, width } = this.options;
    const { task, comm, level } = subject;
    const cpu = this.runCpu;
    let line = "";
    if (columns.includes("time") && timeNs !== null) line += `${this.trace.clock.format(timeNs).padStart(12)} |  `;
    if (cpu !== null) line += ` ${cpu}) `;
    if (task.pid !== null && (columns.includes("task") || cpu === null))
      line += `${taskColumn(task.pid, comm ?? task.comm)} | `;
    line += `${durationColumn(ns)}|  ${"  ".repeat(level)}${printable(body)}`;
    if (remarks.length > 0) line += ` /* ${printable(remarks.join(" "))} */`;
    out.text(`${width === null ? line : fitWidth(line, width)}\n`);
  }
}

const head = ({ fn, args }: Call): string => `${labelOf(fn)}(${args ?? ""})`;
const retvalRemark = ({ retval }: Call): string[] => (retval === null ? [] : [`= ${retval}`]);
