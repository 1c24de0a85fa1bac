import { TraceError } from "../../../base/errors.ts";
import type { TraceRecord } from "../../../model/record.ts";
import type { GraphColumns } from "../columns/graph-columns.ts";

/** The first lines of a graph are enough to show how it is indented. */
const CHECKED_LINES = 64;

/** Watches the start of a graph for indentation that would give wrong depths. */
export class IndentCheck {
  /** Runs of spaces have become single ones, as in a web page, so the indentation says nothing. */
  isCollapsed = false;
  private lines = 0;
  private hasKeptSpaces = false;
  private opened: { readonly cpu: number | null; readonly indent: number } | null = null;

  get isDone(): boolean {
    return this.lines >= CHECKED_LINES;
  }

  /** Says whether this line has lost its indentation. */
  see(line: string, { indent }: GraphColumns, record: TraceRecord): boolean {
    const hasDoubleSpace = line.trimStart().includes("  ");
    this.hasKeptSpaces ||= hasDoubleSpace;
    // The kernel puts two spaces after the duration's bar, and more where the duration is blank.
    if (!hasDoubleSpace && record.kind === "entry") this.isCollapsed ||= /[)|] \| \S/.test(line);
    else if (!hasDoubleSpace && !this.hasKeptSpaces) this.isCollapsed ||= record.durationNs !== null;
    if (!this.isDone && !this.isCollapsed) this.checkStep(indent, record);
    return this.isCollapsed && !hasDoubleSpace;
  }

  private checkStep(indent: number | null, { kind, cpu, line }: TraceRecord): void {
    const step = this.opened?.cpu === cpu && indent !== null && kind !== "exit" ? indent - this.opened.indent : null;
    if (step === 1)
      throw new TraceError(`line ${line}: a level is indented by one space, where function_graph has two`);
    this.lines = step === 2 ? CHECKED_LINES : this.lines + 1;
    this.opened = kind === "entry" && indent !== null ? { cpu, indent } : null;
  }
}
