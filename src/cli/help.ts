import wrapAnsi from "wrap-ansi";
import type { Flag } from "../run/options/option.ts";
import { flagsOf } from "../run/options/option.ts";
import type { Command } from "./command.ts";
import { COMMANDS } from "./commands.ts";

const MAX_WIDTH = 100;
/** Where descriptions start. A longer flag has its line to itself. */
const FLAG_WIDTH = 28;

const NOTES = [
  "Without a FILE, standard input is read.",
  "A GLOB is a name or a pattern, such as 'ext4_*'. A TIME has a unit, such as 250us or 1.5ms.",
  "Each option takes its default from the environment: FGRAPH_MIN_TIME for --min-time.",
];

/** Breaks `text` at spaces, to stand at the right of `lead`. */
function beside(lead: string, column: number, text: string, width: number): string[] {
  const pieces = wrapAnsi(text, Math.max(20, width - column)).split("\n");
  const lines = pieces.map((piece) => " ".repeat(column) + piece);
  if (lead.length > Math.max(0, column - 2)) return [lead, ...lines];
  return [lead + (lines[0] ?? "").slice(lead.length), ...lines.slice(1)];
}

function flagText({ name, letters, kind: { placeholder, bare } }: Flag): string {
  const operand = placeholder === null ? "" : bare === undefined ? ` ${placeholder}` : `[=${placeholder}]`;
  return `  ${letters
    .map((letter) => `-${letter}, `)
    .join("")
    .padStart(4)}--${name}${operand}`;
}

function optionGroups({ options }: Command, width: number): string[][] {
  const flags = flagsOf(options);
  return [...new Set(flags.map(({ section }) => section))].map((heading) => [
    `${heading}:`,
    ...flags.flatMap((flag) => (flag.section === heading ? beside(flagText(flag), FLAG_WIDTH, flag.help, width) : [])),
  ]);
}

/** Without a name, the main help: all commands, and then the options of the graph. */
export function helpText(name: string | undefined, columns: number): string {
  const width = Math.min(MAX_WIDTH, columns);
  const command = COMMANDS[name ?? "show"] as Command;
  const commands = [
    ...Object.entries(COMMANDS).map(([one, { summary }]) => [
      one,
      one === "show" ? `${summary} (the default)` : summary,
    ]),
    ["completion", "Print a completion script for bash or zsh"],
  ];
  const paragraphs = [
    beside("", 0, name === undefined ? "Call graphs from Linux ftrace output." : `${command.summary}.`, width),
    [`Usage: fgraph ${name ?? "[COMMAND]"} [options] ${command.operands}`],
    name === undefined
      ? ["Commands:", ...commands.flatMap(([one, summary = ""]) => beside(`  ${one}`, 14, summary, width))]
      : [],
    name === undefined
      ? beside("", 0, "fgraph COMMAND --help describes a command, and fgraph --version gives the version.", width)
      : [],
    [
      "Examples:",
      ...command.examples.flatMap(([line, meaning], index) => [
        ...(index > 0 ? [""] : []),
        `  # ${meaning}`,
        `  ${line}`,
      ]),
    ],
    ...optionGroups(command, width),
    NOTES.slice(name === "record" ? 1 : 0).flatMap((note) => beside("", 0, note, width)),
  ];
  return paragraphs.flatMap((lines) => (lines.length === 0 ? [] : `${lines.join("\n")}\n`)).join("\n");
}
