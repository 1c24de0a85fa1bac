import type { Symbols } from "../../../model/symbols.ts";
import { FLAGS } from "../columns/cells.ts";
import { CUT_INDENT, DURATION, readDuration, readTaskPlace, type TaskPlace } from "./comments.ts";

/** An open, a leaf or a close. A line of `--mail` can have several. */
interface PrintedCall {
  readonly kind: "entry" | "leaf" | "exit";
  /** The function, or null for a close. */
  readonly label: string | null;
  readonly args: string | undefined;
  readonly durationNs: number | null;
  readonly retval: string | undefined;
  readonly comment: string;
}

/** A line of a graph that fgraph drew with angles or braces. */
export interface PrintedLine {
  /** The indentation, in spaces. */
  readonly indent: number;
  /** The indentation counts from the columns or from `[12]`, whatever stands before the line. */
  readonly hasOwnMargin: boolean;
  readonly timestamp: string | undefined;
  readonly pieces: readonly PrintedCall[];
  /** The text of a line that is only a comment. */
  readonly comment: string | null;
  /** The task that a separator names. Null for any other line. */
  readonly task: TaskPlace | null;
  /** No tracer prints such a line, and it is no C. */
  readonly isCertain: boolean;
}

const RESULT = String.raw`(${DURATION})(?: = ((?:(?! /\*| \} ).)+?)(?: E[A-Z\d_]+)?(?= /\*| \} |$))?`;
// f(a=1) <        f [ext4]() {        f() 3us = -2 ENOENT        } 3us /* f */
const PIECE = new RegExp(
  String.raw`(?:([^\s(){}|]+(?: [^\s(){}|/=<>][^\s(){}|]*){0,12})\((.*?)\) (?:([<{])|${RESULT})|\} ${RESULT})(?: /\* (.*?) \*/)?(?: |$)`,
  "y",
);
const SCISSORS = /^-+8<-+ (?:switch to )?(.*?)(?: -+8<-+)?$/;
const CELL = String.raw`(?:\d+\.\d{6}|\d{1,4}|\?|${FLAGS}|\S.{0,40}?-\d{1,10}) +`;
const COLUMNS = new RegExp(String.raw`^ *((?:${CELL}){1,4})\| `);
const ANGLE_CLOSE = new RegExp(
  String.raw`^([^(/]*?)(?:>|&gt;)(?=[ \u00a0](?:\x1b\[[\d;]*m)*(?:${DURATION})(?:\x1b\[[\d;]*m)*(?:\s[=/\x1b]|\s*$|\s*[<\u2190]|\s+//))`,
);
// f() 12us   <---- here
const READERS_NOTE = /\s(?:<-+\s|<-{3}|<==|<<|\u2190|\/\/\s)(?!.*\*\/$).*$/;
const MAX_LENGTH = 4000;

/** `> 12us` would lose its angle with the quote marks of a mail, so it becomes a brace before those are taken off. */
export const withBraceClose = (raw: string): string =>
  raw.length > MAX_LENGTH ? raw : raw.replace(ANGLE_CLOSE, "$1}");

function readPieces(body: string): PrintedCall[] | null {
  const pieces: PrintedCall[] = [];
  for (PIECE.lastIndex = 0; PIECE.lastIndex < body.length; ) {
    const match = PIECE.exec(body);
    if (match === null) return null;
    const [, label = null, args, opener, leafTime, leafValue, closeTime, closeValue, comment = ""] = match;
    const kind = label === null ? "exit" : opener === undefined ? "leaf" : "entry";
    pieces.push({
      kind,
      label,
      args,
      durationNs: readDuration(leafTime ?? closeTime),
      retval: leafValue ?? closeValue,
      comment,
    });
  }
  return pieces;
}

/** Reads a line of a graph that fgraph drew, or gives null where it is none. */
export function readPrintedLine(symbols: Symbols, line: string): PrintedLine | null {
  if (line.length > MAX_LENGTH) return null;
  const columns = COLUMNS.exec(line);
  const rest = line.slice(columns?.[0].length).replace(READERS_NOTE, "").trimEnd();
  const cutIndent = CUT_INDENT.exec(rest.trimStart());
  const body = rest
    .trimStart()
    .slice(cutIndent?.[0].length)
    .replace(/^>(?= )/, "}");
  if (body === "") return null;
  const heading = SCISSORS.exec(body)?.[1];
  const comment = /^\/\* (.*) \*\/$/.exec(body)?.[1] ?? null;
  const task = readTaskPlace(symbols, heading ?? comment ?? "");
  const pieces = heading === undefined && comment === null ? readPieces(body) : [];
  if (pieces === null) return null;
  return {
    indent: cutIndent === null ? rest.length - rest.trimStart().length : 2 * Number(cutIndent[1]),
    hasOwnMargin: columns !== null || cutIndent !== null,
    timestamp: /(?:^| )(\d+\.\d{6}) /.exec(columns?.[1] ?? "")?.[1],
    pieces,
    comment: task === null ? comment : null,
    task,
    isCertain:
      task !== null || pieces.some(({ kind }) => kind !== "entry") || (pieces.length > 0 && / <(?: \/\*|$)/.test(body)),
  };
}
