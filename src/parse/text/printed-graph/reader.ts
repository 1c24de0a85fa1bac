import { TraceRecord } from "../../../model/record.ts";
import { detach, type Fn } from "../../../model/symbols.ts";
import type { Trace } from "../../../model/trace.ts";
import { PrintedValue } from "../../../model/value.ts";
import { printedArguments } from "../bodies/event-fields.ts";
import { named, readCaller } from "../bodies/graph-body.ts";
import type { LineParser } from "../line-parser.ts";
import { expandTabs, PasteCleaner } from "../repair/paste-cleaner.ts";
import { readMarks, type TaskPlace } from "./comments.ts";
import { type PrintedLine, readPrintedLine, withBraceClose } from "./line.ts";

const MAX_UNDECIDED_LINES = 500;
/** Comments that stand for calls, which the call around them then lacks. */
const MISSING_CALLS = /^interrupt \S+.*: \d+ calls?, |^(?:\d+ )?events? lost/;

interface HeldLine {
  readonly raw: string;
  readonly number: number;
  readonly printed: PrintedLine | null;
}

interface OpenCall {
  /** The indentation level of its line, which the calls of one chain share. */
  readonly level: number;
  readonly depth: number;
  readonly fn: Fn | null;
  lacksCalls: boolean;
}

/** Whether a call stands inside another, and yet all lines start at the same place. */
function lacksIndentation(lines: readonly PrintedLine[]): boolean {
  const indents = lines.map(({ indent }) => indent);
  const hasChild = lines.some(
    ({ pieces }, index) => pieces[0]?.kind !== "exit" && lines[index - 1]?.pieces.at(-1)?.kind === "entry",
  );
  return hasChild && Math.max(...indents) - Math.min(...indents) < 2;
}

/**
 * Reads back the graphs that fgraph draws with angles or braces, and passes all other lines on. `f() {` could also be the
 * kernel's, or C, so lines are held until their block ends. That also shows how far a mail has indented them.
 */
export class PrintedGraphReader {
  private readonly cleaner = new PasteCleaner(
    () => {},
    () => this.parser.hasRecords,
  );
  private readonly stacks = new Map<string, OpenCall[]>();
  private readonly record = new TraceRecord();
  private held: HeldLine[] = [];
  /** The indentation of the outermost level. Null outside a graph. */
  private margin: number | null = null;
  /** Runs of spaces have become single ones, so only the braces tell the depth. */
  private isFlattened = false;
  private task: TaskPlace = { pid: null, comm: null, cpu: null };
  private followsSeparator = false;

  /** `onStart` comes before the first record of each graph. */
  constructor(
    private readonly trace: Trace,
    private readonly parser: LineParser,
    private readonly passOn: (raw: string, number: number) => void,
    private readonly onStart: () => void,
  ) {}

  get isEmpty(): boolean {
    return this.held.length === 0;
  }

  push(raw: string, number: number): void {
    if (!this.parser.takesPrintedGraph) {
      this.passOn(raw, number);
      return;
    }
    const line = expandTabs(this.cleaner.unwrap(withBraceClose(raw)));
    const printed = readPrintedLine(this.trace.symbols, line);
    const isBlank = line.trim() === "";
    if (this.margin === null && (printed !== null || (isBlank && !this.isEmpty))) {
      if (this.held.push({ raw, number, printed }) === MAX_UNDECIDED_LINES) this.decide();
      return;
    }
    this.decide();
    this.take({ raw, number, printed });
    // What follows a finished graph may be a patch.
    if (printed === null && !isBlank && this.stacks.size === 0) this.margin = null;
  }

  decide(): void {
    const { held } = this;
    this.held = [];
    const lines = held.flatMap(({ printed }) => printed ?? []);
    if (lines.some(({ isCertain }) => isCertain)) {
      this.isFlattened = lacksIndentation(lines.filter(({ pieces }) => pieces.length > 0));
      this.margin = Math.min(
        ...lines.map(({ indent, hasOwnMargin }) => (hasOwnMargin ? Number.POSITIVE_INFINITY : indent)),
      );
      this.onStart();
      this.trace.diagnostics.notice("printedGraph");
    }
    for (const line of held) this.take(line);
  }

  private take({ raw, number, printed }: HeldLine): void {
    if (printed === null || this.margin === null) {
      this.passOn(raw, number);
      return;
    }
    const { task, comment, pieces } = printed;
    const isContext = this.followsSeparator && comment?.startsWith("in ") === true;
    this.followsSeparator = task !== null;
    if (task !== null) this.task = task;
    if (isContext || (comment === null && pieces.length === 0)) {
      this.trace.diagnostics.headerLines++;
      return;
    }
    const key = this.task.pid ? `${this.task.pid}` : `${this.task.pid} on ${this.task.cpu}`;
    const stack = this.stacks.get(key) ?? [];
    if (comment !== null) this.readComment(comment, printed, number, stack);
    else
      this.readCalls(
        printed,
        number,
        stack,
        Math.max(0, printed.indent - (printed.hasOwnMargin ? 0 : this.margin)) >> 1,
      );
    if (stack.length > 0) this.stacks.set(key, stack);
    else this.stacks.delete(key);
  }

  private begin({ timestamp }: PrintedLine, number: number): TraceRecord {
    const { record } = this;
    const [seconds, fraction] = timestamp?.split(".") ?? [];
    record.reset(number);
    if (seconds !== undefined) record.timeNs = this.trace.clock.parse(seconds, fraction ?? "");
    return Object.assign(record, this.task);
  }

  private readComment(text: string, line: PrintedLine, number: number, stack: OpenCall[]): void {
    const innermost = stack.at(-1);
    if (innermost !== undefined && MISSING_CALLS.test(text)) innermost.lacksCalls = true;
    this.parser.acceptComment(null, text, this.begin(line, number), "fgraph");
  }

  /** The indentation counts for more than the braces, as someone may have cut lines out. */
  private readCalls(line: PrintedLine, number: number, stack: OpenCall[], indented: number): void {
    const closes = line.pieces[0]?.kind === "exit";
    const level = this.isFlattened ? (stack.at(-1)?.level ?? -1) + (closes && stack.length > 0 ? 0 : 1) : indented;
    if (this.isFlattened) this.trace.diagnostics.count("flattenedLines", number);
    while ((stack.at(-1)?.level ?? -1) >= (closes ? level + 1 : level)) stack.pop();
    for (const piece of line.pieces) {
      const record = this.begin(line, number);
      const outer = stack.at(-1);
      const closed = piece.kind === "exit" && outer?.level === level ? stack.pop() : undefined;
      record.kind = piece.kind;
      record.depth = closed?.depth ?? (outer === undefined ? level : outer.depth + Math.max(1, level - outer.level));
      record.fn = piece.label === null ? (closed?.fn ?? null) : named(this.trace.symbols, piece.label);
      record.args = printedArguments(piece.args);
      record.durationNs = piece.durationNs;
      record.retval = piece.retval === undefined ? null : new PrintedValue(detach(piece.retval));
      record.marks = closed?.lacksCalls ? { ...readMarks(piece.comment), partial: true } : readMarks(piece.comment);
      readCaller(this.trace.symbols, piece.comment, record);
      if (piece.kind === "entry") stack.push({ level, depth: record.depth, fn: record.fn, lacksCalls: false });
      this.parser.accept(record, "fgraph");
    }
  }
}
