import { formatDuration } from "../../base/duration.ts";
import { errnoOf } from "../../kernel/errno.ts";
import type { Call, Note } from "../../model/call.ts";
import { type Fn, labelOf } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { type ByteBuffer, Encoded, MAX_LINE_NS } from "../byte-buffer.ts";
import { printable } from "../printable.ts";
import { fitWidth } from "./fit-width.ts";
import {
  entryRemarks,
  exitRemarks,
  isPlain,
  type Palette,
  type RunHeading,
  retvalText,
  type Style,
  type StyleOptions,
} from "./style.ts";

const SCISSORS = "------8<------";
const SLOW_NS = 100_000;
const VERY_SLOW_NS = 1_000_000;
const NO_TIME = -1;
const MICROS_END = new Encoded("us\n");

interface FunctionBytes {
  readonly head: Encoded;
  readonly namedEnd: Encoded;
}

/** fgraph's own look: `func() <` ... `> 12us`, or the same with braces. */
export class BlockStyle implements Style {
  readonly separatorLines = 1;
  readonly headerLines = 0;
  runCpu: number | null = null;
  private readonly trace: Trace;
  private readonly options: StyleOptions;
  private readonly opener: string;
  private readonly closer: string;
  // Nearly all lines are only a name and a time. Where no option adds to them, they are copied together from bytes.
  private readonly isBare: boolean;
  private readonly openEnd: Encoded;
  private readonly closeStart: Encoded;
  private readonly byFunction: (FunctionBytes | undefined)[] = [];

  constructor(trace: Trace, options: StyleOptions, hasBraces: boolean) {
    this.trace = trace;
    this.options = options;
    this.opener = hasBraces ? "{" : "<";
    this.closer = hasBraces ? "}" : ">";
    const { unit, columns, palette, breakdownNs, width } = options;
    this.isBare = unit === "us" && columns.length === 0 && palette === null && breakdownNs === null && width === null;
    this.openEnd = new Encoded(`${this.opener}\n`);
    this.closeStart = new Encoded(`${this.closer} `);
  }

  separator(out: ByteBuffer, { task, comm, cpu }: RunHeading, previous: RunHeading | null): void {
    // A lone CPU that never names its task has nothing to switch between.
    if (previous === null && task.pid === null && this.trace.cpuCount < 2) return;
    this.heading(out, `switch to task ${taskLabel(task.pid, comm)}${cpu === null ? "" : ` on cpu ${cpu}`}`);
  }

  heading(out: ByteBuffer, text: string): void {
    this.write(out, this.paint("separator", `${SCISSORS} ${printable(text)} ${SCISSORS}`));
  }

  context(out: ByteBuffer, calls: readonly Call[]): void {
    const names = calls.length > 3 ? [calls[0], null, calls.at(-1)] : calls;
    const path = names.map((call) => (call ? (call.fn?.name ?? "?") : "...")).join(" > ");
    this.write(out, this.comment([`in ${path}`]).trimStart());
  }

  open(out: ByteBuffer, call: Call): void {
    if (this.isBare && call.fn !== null && isPlain(call)) {
      out.line(2 * call.level, this.bytesOf(call.fn).head, NO_TIME, this.openEnd);
    } else {
      this.line(
        out,
        call,
        call.cpu,
        call.startNs,
        `${this.head(call)} ${this.opener}${this.comment(entryRemarks(call))}`,
      );
    }
  }

  leaf(out: ByteBuffer, call: Call): void {
    const { fn, durationNs } = call;
    if (this.isBare && fn !== null && durationNs !== null && durationNs <= MAX_LINE_NS && isPlain(call)) {
      out.line(2 * call.level, this.bytesOf(fn).head, durationNs, MICROS_END);
    } else {
      const remarks = [...entryRemarks(call), ...exitRemarks(call, this.options)];
      this.line(out, call, call.cpu, call.startNs, `${this.head(call)} ${this.result(call)}${this.comment(remarks)}`);
    }
  }

  close(out: ByteBuffer, call: Call, isFar: boolean): void {
    const { fn, durationNs } = call;
    if (this.isBare && fn !== null && durationNs !== null && durationNs <= MAX_LINE_NS && isPlain(call)) {
      out.line(2 * call.level, this.closeStart, durationNs, isFar ? this.bytesOf(fn).namedEnd : MICROS_END);
    } else {
      const remarks = exitRemarks(call, this.options);
      if (isFar && call.fn !== null) remarks.unshift(call.fn.name);
      this.line(out, call, call.endCpu, call.endNs, `${this.closer} ${this.result(call)}${this.comment(remarks)}`);
    }
  }

  note(out: ByteBuffer, note: Note): void {
    for (const text of note.text.split("\n")) {
      const comment = this.paint(note.kind === "loss" ? "error" : "comment", `/* ${printable(text)} */`);
      this.line(out, note, note.cpu, note.timeNs, comment);
    }
  }

  private bytesOf(fn: Fn): FunctionBytes {
    return (fn.id < this.byFunction.length && this.byFunction[fn.id]) || this.encode(fn);
  }

  private encode(fn: Fn): FunctionBytes {
    while (this.byFunction.length < fn.id) this.byFunction.push(undefined);
    const bytes = {
      head: new Encoded(`${printable(fn.label)}() `),
      namedEnd: new Encoded(`us /* ${printable(fn.name)} */\n`),
    };
    this.byFunction[fn.id] = bytes;
    return bytes;
  }

  private head({ fn, args, inIrq }: Call): string {
    const name = printable(labelOf(fn));
    return `${inIrq ? this.paint("interrupt", name) : name}(${args === null ? "" : printable(args)})`;
  }

  private result({ durationNs, retval }: Call): string {
    let time = formatDuration(durationNs, this.options.unit);
    if (durationNs !== null && durationNs >= SLOW_NS)
      time = this.paint(durationNs >= VERY_SLOW_NS ? "verySlow" : "slow", time);
    if (retval === null) return time;
    const value = printable(retvalText(retval));
    return `${time} ${errnoOf(retval) === null ? value : this.paint("error", value)}`;
  }

  private comment(remarks: readonly string[]): string {
    return remarks.length === 0 ? "" : ` ${this.paint("comment", `/* ${printable(remarks.join("; "))} */`)}`;
  }

  private paint(role: keyof Palette, text: string): string {
    return this.options.palette === null ? text : this.options.palette[role](text);
  }

  private line(out: ByteBuffer, subject: Call | Note, cpu: number | null, timeNs: number | null, body: string): void {
    let columns = "";
    for (const column of this.options.columns) {
      if (column === "cpu") columns += `${String(cpu ?? "?").padStart(3)} `;
      else if (column === "time")
        columns += `${(timeNs === null ? "?" : this.trace.clock.format(timeNs)).padStart(13)} `;
      else columns += `${printable(taskLabel(subject.task.pid, subject.comm ?? subject.task.comm)).padEnd(20)} `;
    }
    this.write(out, `${columns === "" ? "" : `${columns}| `}${"  ".repeat(subject.level)}${body}`);
  }

  private write(out: ByteBuffer, line: string): void {
    out.text(`${this.options.width === null ? line : fitWidth(line, this.options.width)}\n`);
  }
}
