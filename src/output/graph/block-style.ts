import { formatDuration } from "../../base/duration.ts";
import type { Call } from "../../model/call.ts";
import { isLoss, type Note } from "../../model/note.ts";
import type { Fn } from "../../model/symbols.ts";
import { taskLabel } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { type ByteBuffer, Encoded, MAX_LINE_NS } from "../byte-buffer.ts";
import { noteText, retvalText } from "../phrases.ts";
import { printable } from "../printable.ts";
import { entryComments, exitComments, isPlain } from "./comments.ts";
import { cutLine, fitParts, type LineParts, labelIn, partsOf } from "./fit-width.ts";
import type { Palette, RunHeading, Style, StyleOptions } from "./style.ts";

const SCISSORS = "------8<------";
const SHORT_SCISSORS = "-8<-";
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
    const { width, palette } = this.options;
    const between = (mark: string): string => `${mark} ${printable(text)} ${mark}`;
    const fits = width === null || between(SCISSORS).length <= width;
    out.text(`${paint(palette, "separator", fits ? between(SCISSORS) : cutLine(between(SHORT_SCISSORS), width))}\n`);
  }

  context(out: ByteBuffer, calls: readonly Call[]): void {
    const names = calls.length > 3 ? [calls[0], null, calls.at(-1)] : calls;
    const path = names.map((call) => (call ? (call.fn?.name ?? "?") : "...")).join(" > ");
    this.write(out, "", partsOf(null, 0, [{ text: `in ${path}` }]), (parts, palette) => comment(parts, palette));
  }

  open(out: ByteBuffer, call: Call, level: number): void {
    if (this.isBare && call.fn !== null && isPlain(call)) {
      out.line(2 * level, this.bytesOf(call.fn).head, NO_TIME, this.openEnd);
    } else {
      this.write(
        out,
        this.columns(call, call.cpu, call.startNs),
        partsOf(call, level, entryComments(call)),
        (parts, palette) => `${head(call, parts, palette)} ${this.opener}${trailingComment(parts, palette)}`,
      );
    }
  }

  leaf(out: ByteBuffer, call: Call, level: number): void {
    const { fn, durationNs } = call;
    if (this.isBare && fn !== null && durationNs !== null && durationNs <= MAX_LINE_NS && isPlain(call)) {
      out.line(2 * level, this.bytesOf(fn).head, durationNs, MICROS_END);
    } else {
      const comments = [...entryComments(call), ...exitComments(call, this.options)];
      this.write(
        out,
        this.columns(call, call.cpu, call.startNs),
        partsOf(call, level, comments),
        (parts, palette) =>
          `${head(call, parts, palette)} ${this.result(call, palette)}${trailingComment(parts, palette)}`,
      );
    }
  }

  close(out: ByteBuffer, call: Call, level: number, isFar: boolean): void {
    const { fn, durationNs } = call;
    if (this.isBare && fn !== null && durationNs !== null && durationNs <= MAX_LINE_NS && isPlain(call)) {
      out.line(2 * level, this.closeStart, durationNs, isFar ? this.bytesOf(fn).namedEnd : MICROS_END);
    } else {
      const comments = exitComments(call, this.options);
      if (isFar && fn !== null) comments.unshift({ text: fn.name, isName: true });
      this.write(
        out,
        this.columns(call, call.endCpu, call.endNs),
        partsOf(null, level, comments),
        (parts, palette) => `${this.closer} ${this.result(call, palette)}${trailingComment(parts, palette)}`,
      );
    }
  }

  note(out: ByteBuffer, note: Note, level: number): void {
    for (const text of noteText(note, this.options.unit).split("\n")) {
      this.write(out, this.columns(note, note.cpu, note.timeNs), partsOf(null, level, [{ text }]), (parts, palette) =>
        comment(parts, palette, isLoss(note) ? "error" : "comment"),
      );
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

  private result({ durationNs, retval }: Call, palette: Palette | null): string {
    let time = formatDuration(durationNs, this.options.unit);
    if (durationNs !== null && durationNs >= SLOW_NS)
      time = paint(palette, durationNs >= VERY_SLOW_NS ? "verySlow" : "slow", time);
    if (retval === null) return time;
    const value = printable(retvalText(retval, this.trace));
    return `${time} ${retval.errno === null ? value : paint(palette, "error", value)}`;
  }

  private columns(subject: Call | Note, cpu: number | null, timeNs: number | null): string {
    let columns = "";
    for (const column of this.options.columns) {
      if (column === "cpu") columns += `${String(cpu ?? "?").padStart(3)} `;
      else if (column === "time")
        columns += `${(timeNs === null ? "?" : this.trace.clock.format(timeNs)).padStart(13)} `;
      else columns += `${printable(taskLabel(subject.task.pid, subject.comm ?? subject.task.comm)).padEnd(20)} `;
    }
    return columns === "" ? "" : `${columns}| `;
  }

  private write(
    out: ByteBuffer,
    columns: string,
    whole: LineParts,
    body: (parts: LineParts, palette: Palette | null) => string,
  ): void {
    const { width, palette } = this.options;
    const line = (parts: LineParts, colors: Palette | null): string => columns + parts.indent + body(parts, colors);
    const parts = width === null ? whole : fitParts(whole, width, (tried) => line(tried, null).length);
    const fits = width === null || line(parts, null).length <= width;
    out.text(`${fits ? line(parts, palette) : cutLine(line(parts, null), width)}\n`);
  }
}

const paint = (palette: Palette | null, role: keyof Palette, text: string): string =>
  palette === null ? text : palette[role](text);

const head = ({ inIrq }: Call, parts: LineParts, palette: Palette | null): string =>
  `${paint(inIrq ? palette : null, "interrupt", labelIn(parts))}(${parts.args})`;

const comment = ({ comments }: LineParts, palette: Palette | null, role: keyof Palette = "comment"): string =>
  paint(palette, role, `/* ${comments.map(({ text }) => text).join("; ")} */`);

const trailingComment = (parts: LineParts, palette: Palette | null): string =>
  parts.comments.length === 0 ? "" : ` ${comment(parts, palette)}`;
