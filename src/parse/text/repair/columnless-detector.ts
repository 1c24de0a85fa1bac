import { isBareBody } from "../bodies/graph-body.ts";
import type { LineParser } from "../line-parser.ts";

const MAX_UNDECIDED_LINES = 500;
const CPU_COLUMN = /^\s*(?:\d+\.\d+ \| +|\d+ us \| +)?\d+\) |^ -{42}/;

interface UndecidedLine {
  readonly line: string;
  readonly number: number;
  /** The indentation, where the line looks like a call. */
  readonly indent: number | null;
}

/**
 * With context-info off, or all columns cut away, function_graph looks just like the C code in a mail.
 * This holds such lines back until it is clear which they are: they are calls only where the input has no other records.
 */
export class ColumnlessDetector {
  private undecided: UndecidedLine[] = [];
  /** A first line with a duration column but no CPU. `tail -c` can have cut its CPU off, and digits of its duration. */
  private headless: string | null = null;
  /** Where the latest duration had its bar. */
  private barAt: number | null = null;

  constructor(private readonly parser: LineParser) {}

  get isEmpty(): boolean {
    return this.undecided.length === 0 && this.headless === null;
  }

  push(line: string, number: number): void {
    if (this.headless !== null) this.passHeadless(CPU_COLUMN.test(line));
    if (number === 1 && line.includes("|") && !CPU_COLUMN.test(line)) this.headless = line;
    else this.route(line, number);
  }

  private passHeadless(isCut: boolean): void {
    const line = this.headless ?? "";
    this.headless = null;
    if (isCut && !line.startsWith("#")) this.parser.skip("notUnderstood", 1, 1);
    else this.route(line, 1);
  }

  private route(line: string, number: number): void {
    this.barAt = /^[^|]{0,16} us +(?=\|)/.exec(line)?.[0].length ?? this.barAt;
    if (this.parser.hasRecords || this.parser.bareIndent !== null) {
      this.parser.parse(this.withBar(line), number);
      return;
    }
    const indent = isBareBody(line.trim()) ? line.search(/\S/) : null;
    if (indent === null && this.isEmpty) {
      this.parser.parse(line, number);
      return;
    }
    this.undecided.push({ line, number, indent });
    if (/ us +\||^\s*\d+\) +\| |\.\d{6,9}: /.test(line.slice(0, 200))) this.release();
    else if (this.undecided.length === MAX_UNDECIDED_LINES) this.decide(false);
  }

  /** Only a whole input shows which level is its outermost, and so how far Markdown has indented it. */
  decide(isWholeInput: boolean): void {
    if (this.headless !== null) this.passHeadless(false);
    const calls = this.undecided.filter(({ indent }) => indent !== null);
    const opensDeeper = this.undecided.some(({ line, indent }, index) => {
      const next = this.undecided[index + 1]?.indent ?? -1;
      return indent !== null && line.includes("{") && next > indent;
    });
    const onlyCalls =
      this.parser.skippedLines === 0 &&
      this.undecided.every(({ line, indent }) => indent !== null || line.trim() === "");
    if (opensDeeper || (onlyCalls && calls.some(({ line }) => line.trim() !== "}"))) {
      this.parser.bareIndent = isWholeInput ? Math.min(...calls.map(({ indent }) => indent ?? 0)) : 0;
    }
    this.release();
  }

  release(): void {
    const { undecided } = this;
    this.undecided = [];
    for (const { line, number } of undecided) this.parser.parse(this.withBar(line), number);
  }

  /** An author who blanks the empty durations of the entries may blank their bars too. */
  private withBar(line: string): string {
    const { barAt } = this;
    if (barAt === null || !line.endsWith("() {") || line.search(/\S/) <= barAt || !isBareBody(line.trim())) return line;
    return `${line.slice(0, barAt)}|${line.slice(barAt + 1)}`;
  }
}
