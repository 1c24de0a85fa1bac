import wrapAnsi from "wrap-ansi";
import { printable } from "../printable.ts";

/** A line whose text, if it is too long, goes on beneath itself and not beneath its `head`. */
export interface Row {
  readonly head: string;
  readonly text: string;
}

/** A head that leaves its text less than this has the text go on at the left. */
const LEAST_ROOM = 30;

/** Makes the rows printable, and breaks those that are longer than `width`. */
export function wrappedRows(rows: readonly (Row | string)[], width: number | null): string[] {
  return rows.flatMap((row) => {
    const [, head = "", text = ""] =
      typeof row === "string" ? (/^( *)(.*)$/s.exec(row) ?? []) : ["", row.head, row.text];
    const line = head + printable(text);
    if (width === null || line.length <= width) return line;
    const indent = width - head.length < LEAST_ROOM ? 4 : head.length + (typeof row === "string" ? 0 : 2);
    const pieces = wrapAnsi(printable(text), Math.max(1, width - indent), { hard: true }).split("\n");
    const lines = pieces.map((piece) => " ".repeat(indent) + piece);
    return indent < head.length ? [head.trimEnd(), ...lines] : lines.with(0, head + pieces[0]);
  });
}

/** Puts an empty line between the paragraphs that have any. */
export const joinParagraphs = (paragraphs: readonly (readonly string[])[]): string[] =>
  paragraphs.flatMap((lines) => (lines.length === 0 ? [] : ["", ...lines])).slice(1);

/** A command after its label, broken with backslashes so that it still runs when it is pasted. */
export function commandLines(label: string, command: string, width: number | null): string[] {
  const lines = [label];
  // A flag stays with its value, and a quoted word whole.
  for (const [words] of printable(command).matchAll(/(?:-\S+ (?!-))?(?:'[^']*'|[^\s'])+/g)) {
    const line = `${lines.pop()}`;
    if (width === null || line.length + words.length + 3 <= width) lines.push(`${line} ${words}`);
    else lines.push(`${line} \\`, `    ${words}`);
  }
  return lines;
}
