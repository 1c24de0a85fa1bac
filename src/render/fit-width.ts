import { stripVTControlCharacters } from "node:util";

const MARK = "...";

/** What gives way in a line that is too long, in this order, and how much of each is kept. Times and errors stay. */
const PARTS: ReadonlyArray<readonly [part: RegExp, least: number]> = [
  [/(?<=\S\().+(?=\))/, 0],
  [/(?<=[\w.]) \[[\w-]+\](?=\()/, Number.NEGATIVE_INFINITY],
  [/(?<=\/\* ).+(?= \*\/$)/, 12],
  [/[^\s|(]+(?=\()/, 12],
];

/** Shortens a line of the graph to `width` characters, marking where it was cut. */
export function fitWidth(painted: string, width: number): string {
  let line = stripVTControlCharacters(painted);
  if (line.length <= width) return painted;
  line = line
    .replaceAll("------8<------", "-8<-")
    .replace(/(\d+) calls? (?:and \d+ events? )?omitted, /, "$1 omitted, ")
    .replace(/running (\S+), off-CPU (\S+), interrupts /, "run $1, off $2, irq ");
  for (const [part, least] of PARTS) {
    if (line.length <= width) return line;
    const excess = line.length - width;
    line = line.replace(part, (text) => {
      if (least < 0) return "";
      const keep = Math.max(least, text.length - excess - MARK.length);
      return keep + MARK.length < text.length ? text.slice(0, keep) + MARK : text;
    });
  }
  // Indentation is the last to go.
  const excess = line.length - width;
  if (excess > 0)
    line = line.replace(
      / {6,}(?=\S+\(|[>}/])/,
      (indent) => `${" ".repeat(Math.max(0, indent.length - excess - 4))}${MARK} `,
    );
  return line.length <= width ? line : line.slice(0, width - MARK.length) + MARK;
}
