import type { Call } from "../../model/call.ts";
import { fnName } from "../../model/symbols.ts";
import { printable } from "../printable.ts";
import type { CommentPart } from "./comments.ts";

const MARK = "...";
const MIN_CUT_INDENT = 6;

/** The parts of a line that can give way. Columns, times and return values cannot, and so are the style's alone. */
export interface LineParts {
  readonly indent: string;
  /** Null on a line that names no call. */
  readonly name: string | null;
  readonly module: string | null;
  readonly args: string;
  readonly comments: readonly CommentPart[];
}

/** `call` is null for a close or a note. */
export function partsOf(call: Call | null, level: number, comments: readonly CommentPart[]): LineParts {
  return {
    indent: "  ".repeat(level),
    name: call && printable(fnName(call.fn)),
    module: call?.fn?.module ? printable(call.fn.module) : null,
    args: printable(call?.args?.text ?? ""),
    comments: comments.map((part) => ({ ...part, text: printable(part.text) })),
  };
}

export const labelIn = ({ name, module }: LineParts): string => (module === null ? `${name}` : `${name} [${module}]`);

/** Cuts `text` by up to `excess`, but not below `least` characters. */
function cut(text: string, excess: number, least: number): string {
  const keep = Math.max(least, text.length - excess - MARK.length);
  return keep + MARK.length < text.length ? text.slice(0, keep) + MARK : text;
}

type Shortening = (parts: LineParts, excess: number) => Partial<LineParts>;

const cutName =
  (least: number): Shortening =>
  ({ name }, excess) => ({ name: name && cut(name, excess, least) });

const cutComment =
  (least: number): Shortening =>
  ({ comments }, excess) => {
    const whole = comments.map(({ text }) => text).join("; ");
    const text = cut(whole, excess, least);
    return text === whole ? {} : { comments: [{ text }] };
  };

const shortenOneComment: Shortening = ({ comments }) => {
  const first = comments.find(({ short }) => short !== undefined);
  return { comments: comments.map((part) => (part === first ? { text: part.short ?? part.text } : part)) };
};

/** What gives way in a line that is too long, in this order. */
const SHORTENINGS: readonly Shortening[] = [
  ({ args }, excess) => ({ args: cut(args, excess, 0) }),
  ({ comments }) => (comments[0]?.isName && comments[1]?.short !== undefined ? { comments: comments.slice(1) } : {}),
  // The split of the time, and then the count of omitted calls.
  shortenOneComment,
  shortenOneComment,
  () => ({ module: null }),
  // An event can be of any length, but fgraph's own comments are short by now.
  cutComment(36),
  cutName(20),
  ({ indent }, excess) =>
    indent.length < MIN_CUT_INDENT ? {} : { indent: `${indent.slice(excess + MARK.length + 1)}${MARK} ` },
  cutComment(0),
  cutName(4),
];

/** Shortens parts until `lengthOf` their line is at most `width`, marking each cut. Very little width can be too little. */
export function fitParts(parts: LineParts, width: number, lengthOf: (parts: LineParts) => number): LineParts {
  let fitted = parts;
  for (const shorten of SHORTENINGS) {
    const excess = lengthOf(fitted) - width;
    if (excess <= 0) break;
    fitted = { ...fitted, ...shorten(fitted, excess) };
  }
  return fitted;
}

/** The last resort, for a line without colours. */
export const cutLine = (line: string, width: number | null): string =>
  width === null ? line : cut(line, line.length - width, 0);
