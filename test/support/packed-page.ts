import { inflateRawSync } from "node:zlib";
import { GraphLines, OPEN, rowPieces, separatorText } from "../../src/page/graph-lines.ts";
import { PackedTrace } from "../../src/page/packed-trace.ts";
import { CLOSES, SEPARATES } from "../../src/page/unpack-calls.ts";
import { cli } from "./run.ts";

function blocksIn(html) {
  const blocks = { head: [], profile: [], sources: [], calls: [], events: [] };
  for (const [, kind, text] of html.matchAll(/<script type="text\/plain" class="(\w+)">([^<]*)</g))
    blocks[kind].push(inflateRawSync(Buffer.from(text, "base64")));
  return blocks;
}

/** The trace in a page, read by the page's own code. */
export const unpacked = (html) => new PackedTrace(blocksIn(html));

/** All that someone could find in a page's data. */
export const plainTextOf = (html) => Object.values(blocksIn(html)).flat().join("");

export const packedOf = (args, input = "") => unpacked(cli(`html ${args}`.trim(), { input }).stdout);

/** The lines of the page's graph. */
export function linesOf(packed, hiding = {}) {
  const lines = new GraphLines(packed);
  lines.update({ depth: Number.POSITIVE_INFINITY, minNs: 0, irqs: false, noise: false, onlyTask: null, ...hiding });
  return Array.from(lines.shown, (line) => {
    const row = line >> 2;
    if ((line & 3) === SEPARATES) return separatorText(packed, row);
    const shape = (line & 3) === CLOSES ? "close" : lines.states[row] === OPEN ? "open" : "leaf";
    return (
      "  ".repeat(packed.table.level[row]) +
      rowPieces(packed, row, shape)
        .map(([, text]) => text)
        .join("")
    );
  });
}

/** The lines of the text graph, without the remarks that only help to find one's place on a screen. */
export const comparable = (lines) =>
  lines
    .filter(
      (line, index) =>
        line !== "" &&
        !(
          /^\/\* in .* \*\/$/.test(line) &&
          lines[index - 1]?.includes("switch to task") &&
          /^(?: |>)/.test(lines[index + 1])
        ),
    )
    .map((line) =>
      line
        .replace(/ ?------8<------ ?/g, "")
        .replace(
          /^( *> .*?) \/\* (?:(?!never|return lost|task exited|changed CPU)[^;]*?(?:; | \*\/$))?(.*?)(?: \*\/)?$/,
          "$1 $2",
        )
        .trimEnd(),
    );
