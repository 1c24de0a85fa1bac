import type { Call } from "../../model/call.ts";
import type { SourceLine } from "../../model/source-lines.ts";
import { fnName } from "../../model/symbols.ts";
import type { Value } from "../../model/value.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { printable } from "../printable.ts";

const MARK = "...";
/** A message is cut to this length before its indentation is. */
const MIN_MESSAGE = 24;

/** A piece of the comment at the end of a line. */
export interface CommentPart {
  readonly text: string;
  /** What to say where the line is too long. */
  readonly short?: string;
  /** The part only repeats the name of the call that the line closes. */
  readonly isName?: true;
  readonly source?: SourceLine;
  /** The part stands after the return value in the kernel's style, where `3 omitted = 0x0` would mislead. */
  readonly followsValue?: true;
  /** The line would mislead without this part, so it outlasts the indentation and the name. */
  readonly isVital?: true;
}

/** The parts of a line that can give way. Columns and times cannot, and so are the style's alone. */
export interface LineParts {
  readonly level: number;
  readonly indent: string;
  /** Null on a line that names no call. */
  readonly name: string | null;
  readonly module: string | null;
  readonly args: string;
  readonly retval: Value | null;
  readonly comments: readonly CommentPart[];
  /** The text of a line that is only a comment. */
  readonly message: string | null;
}

/** The parts of a call's line, with nothing cut. `call` is null for a close. */
export function partsOf(
  call: Call | null,
  level: number,
  comments: readonly CommentPart[],
  retval: Value | null,
): LineParts {
  return {
    level,
    indent: "  ".repeat(level),
    name: call && printable(fnName(call.fn)),
    module: call?.fn?.module ? printable(call.fn.module) : null,
    args: printable(call?.args?.text ?? ""),
    retval,
    comments: comments.map((part) => ({ ...part, text: printable(part.text) })),
    message: null,
  };
}

export const messageParts = (level: number, text: string): LineParts => ({
  ...partsOf(null, level, [], null),
  message: printable(text),
});

export const labelIn = ({ name, module }: LineParts): string => (module === null ? `${name}` : `${name} [${module}]`);

/** Cuts `text` by up to `excess`, but not below `least` characters. */
function cut(text: string, excess: number, least: number): string {
  const keep = Math.max(least, text.length - excess - MARK.length);
  // Half of a character would be printed as another.
  return keep + MARK.length < text.length ? text.slice(0, keep).replace(/\p{Surrogate}$/u, "") + MARK : text;
}

/** One way to shorten a line by `excess` characters. It gives null when it has nothing more to take. */
type Shortening = (parts: LineParts, excess: number) => Partial<LineParts> | null;

const cutText =
  (part: "args" | "name" | "message", least: number): Shortening =>
  (parts, excess) => {
    const text = parts[part] && cut(parts[part], excess, least);
    return text === parts[part] ? null : { [part]: text };
  };

const changeLastComment =
  (isMeant: (part: CommentPart) => boolean, change: (part: CommentPart) => CommentPart[]): Shortening =>
  ({ comments }) => {
    const last = comments.findLast(isMeant);
    return last === undefined ? null : { comments: comments.flatMap((part) => (part === last ? change(part) : part)) };
  };

/** `[12] ` stands for twelve levels, so that the depth can still be read. */
const cutIndent: Shortening = ({ level, indent }, excess) => {
  const cutShort = `[${level}] `.padStart(indent.length - excess);
  return cutShort.length < indent.length ? { indent: cutShort } : null;
};

/** What gives way in a line that is too long, in this order. Each is used up before the next. */
const SHORTENINGS: readonly Shortening[] = [
  cutText("args", 0),
  changeLastComment(
    ({ short }) => short !== undefined,
    ({ short = "", ...part }) => [{ ...part, text: printable(short) }],
  ),
  changeLastComment(
    ({ isName }) => isName === true,
    () => [],
  ),
  ({ retval }) => (retval?.errno === null ? { retval: null } : null),
  changeLastComment(
    ({ isVital }) => !isVital,
    () => [],
  ),
  ({ module }) => (module === null ? null : { module: null }),
  cutText("message", MIN_MESSAGE),
  cutIndent,
  cutText("message", 0),
  cutText("name", 1),
];

/** Shortens parts until `lengthOf` their line is at most `width`. Very little width can be too little. */
export function fitParts(parts: LineParts, width: number, lengthOf: (parts: LineParts) => number): LineParts {
  let fitted = parts;
  let excess = lengthOf(fitted) - width;
  for (const shorten of SHORTENINGS) {
    while (excess > 0) {
      const change = shorten(fitted, excess);
      if (change === null) break;
      fitted = { ...fitted, ...change };
      excess = lengthOf(fitted) - width;
    }
  }
  return fitted;
}

/**
 * Fits the line that `out` has from `start` on, where it fits already or `fitParts` would only cut its arguments, which
 * are the `argsBytes` before `argsEnd`. Nearly all lines are so. False for any other, which is then left as it was.
 */
export function fitInPlace(out: ByteBuffer, start: number, argsEnd: number, argsBytes: number, width: number): boolean {
  const lineEnd = out.length - 1;
  const excess = lineEnd - start - width;
  if (excess <= 0) return true;
  // With a colour or a letter beyond ASCII, bytes are not columns.
  if (excess + MARK.length > argsBytes || !out.isPlainAscii(start, lineEnd)) return false;
  out.replace(argsEnd - excess - MARK.length, argsEnd, MARK);
  return true;
}

/** Cuts the start off a line without colours, as a last resort. The end has the time and the error. */
export function cutLineStart(line: string, width: number | null): string {
  if (width === null || line.length <= width) return line;
  return (MARK + line.slice(line.length - width + MARK.length)).slice(0, width);
}

/** Cuts the end off a line whose start says most. */
export const cutLineEnd = (line: string, width: number | null): string =>
  width === null ? line : cut(line, line.length - width, 0).slice(0, width);
