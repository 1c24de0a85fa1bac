import { stripVTControlCharacters } from "node:util";
import { parseDuration } from "../../base/duration.ts";

const MARK = "...";
const BREAKDOWN = /running (\d\S*), off-CPU (\d\S*), interrupts ([\d.]+\w+)/;

/** Whole percentages that add up to 100. */
function shares(_: string, ...times: [string, string, string]): string {
  const [running = 0, off = 0, irq = 0] = times.slice(0, 3).map(parseDuration);
  const percent = (ns: number): number => Math.round((100 * ns) / (running + off + irq || 1));
  return `run ${percent(running)}% off ${percent(running + off) - percent(running)}% irq ${100 - percent(running + off)}%`;
}

/** Cuts the first match of `part` by up to `excess`, but not below `least` characters. */
const cut = (part: RegExp, least: number) => (line: string, excess: number) =>
  line.replace(part, (text) => {
    const keep = Math.max(least, text.length - excess - MARK.length);
    return keep + MARK.length < text.length ? text.slice(0, keep) + MARK : text;
  });

/** What gives way in a line that is too long, in this order. Times and errors stay. */
const SHORTENINGS: ReadonlyArray<(line: string, excess: number) => string> = [
  (line) => line.replaceAll("------8<------", "-8<-"),
  cut(/(?<=\S\().+(?=\))/, 0),
  (line) => line.replace(/(?<=\/\* )[\w.]+; (?=running |\d+ calls? )/, ""),
  (line) => line.replace(BREAKDOWN, shares),
  (line) => line.replace(/(\d+) calls?(?: and \d+ events?)? omitted, \S+(?= \*\/)/, "$1 omitted"),
  (line) => line.replace(/(?<=[\w.]) \[[\w-]+\](?=\()/, ""),
  // An event can be of any length, but fgraph's own remarks are short by now.
  cut(/(?<=\/\* ).+(?= \*\/$)/, 36),
  cut(/[^\s|(]+(?=\()/, 20),
  (line, excess) =>
    line.replace(/ {6,}(?=\S+\(|[>}/])/, (indent) => `${" ".repeat(Math.max(0, indent.length - excess - 4))}${MARK} `),
  cut(/(?<=\/\* ).+(?= \*\/$)/, 0),
  cut(/[^\s|(]+(?=\()/, 4),
  (line, excess) => line.slice(0, -excess - MARK.length) + MARK,
];

/** Shortens a line of the graph to `width` characters, marking where it was cut. */
export function fitWidth(painted: string, width: number): string {
  const plain = stripVTControlCharacters(painted);
  if (plain.length <= width) return painted;
  return SHORTENINGS.reduce(
    (line, shorten) => (line.length > width ? shorten(line, line.length - width) : line),
    plain,
  );
}
