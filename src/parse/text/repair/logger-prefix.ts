/** A logger's prefix is shorter than this. */
const SEARCHED = 240;
const MAX_SHAPES = 8;

/** What the columns of a trace begin with. */
const COLUMNS = new RegExp(
  [
    // A header, or the rule of a banner.
    "# tracer: \\w|Dumping ftrace buffer:|cpus=\\d+$| -{42}$",
    // 812.000104 |   1)   0.250 us    |
    String.raw`(?<![^\s\]:;>|])(?:(?:\d+\.\d{6,9}|\d+ us) \| +)?\d{1,4}\) (?=[^|;{}]{0,32}(?:\|(?!\|)| => ))`,
    // A task's name has at most 15 letters, and stands at the right of 16 columns:   cat-4021    [001] d..1.
    String.raw` .{15}-\d+ +(?:\( *[\d-]+\) +)?\[\d{3,4}\]`,
    // The latency layout cuts it to 8 columns:  cat-4021      1d..1.   12us+:
    String.raw`(?<=^| ).{8}-\d+ +\d+[.dDbX][.\w]{3,6} +\d+(?:us|\.\d{6})`,
  ].join("|"),
);

/** It has a stamp or ends in a separator. A header, code, an instance's name and a trace's own time are none. */
function isLoggerPrefix(prefix: string): boolean {
  return /\d|[|:\])]$/.test(prefix) && !/^\s*#|[{}]|\);|^\s*[^\s:]+:$|\d\.\d{6,9}: /.test(prefix);
}

/** Matches any prefix that differs from this one only in its words, its numbers and its padding. */
function shapeOf(prefix: string): RegExp {
  const pieces = prefix.trim().match(/\d+|[a-z]+| +|./gi) ?? [];
  const patterns = pieces.map((piece) => {
    if (/\d/.test(piece)) return String.raw` *\d+`;
    if (/[a-z]/i.test(piece)) return "[a-zA-Z]+";
    return piece.startsWith(" ") ? " *" : piece.replace(/[$()*+.?[\\\]^{|}]/, "\\$&");
  });
  // Two neighbours that can both match a space or a digit would make a failing match slow.
  const pattern = ` *${patterns.join("")}`.replaceAll(" * *", " *").replaceAll(String.raw`\d+`, String.raw`\d+(?!\d)`);
  return new RegExp(`^${pattern} ?`);
}

/**
 * Takes off what a logger has put before each line. Whatever stands before the trace's own columns is that, and its shape
 * then finds it on the lines that have no columns:
 *
 *     Jan 02 13:17:04  1)   0.250 us    |  rw_verify_area();
 *     Jan 02 13:17:04 CPU:1 [LOST 57 EVENTS]
 */
export class LoggerPrefix {
  /** The latest first. */
  private shapes: RegExp[] = [];

  /** Once lines have been read without a prefix, text before the columns is damage. `hasRecords` tells of that. */
  constructor(private readonly hasRecords: () => boolean) {}

  strip(line: string): string {
    if (this.shapes.length === 0 && this.hasRecords()) return line;
    const at = line.slice(0, SEARCHED).search(COLUMNS);
    const prefix = line.slice(0, Math.max(0, at)).trimEnd();
    if (at >= 0 && prefix === "") return line;
    const matches = this.shapes.flatMap((shape) => shape.exec(line)?.[0] ?? []);
    const known = matches.find((match) => at < 0 || match.trimEnd() === prefix);
    if (known !== undefined) return line.slice(known.length);
    if (at < 0 || !isLoggerPrefix(prefix)) return line.slice(matches[0]?.length ?? 0);
    this.shapes = [shapeOf(prefix), ...this.shapes].slice(0, MAX_SHAPES);
    return line.slice(Math.min(at, prefix.length + 1));
  }
}
