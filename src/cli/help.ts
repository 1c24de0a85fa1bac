import wrapAnsi from "wrap-ansi";
import { type Flag, flagsOf } from "../base/option.ts";
import type { Command } from "./command.ts";
import { COMMANDS } from "./commands.ts";

const MAX_WIDTH = 100;
/** Where descriptions start. A longer flag has its line to itself. */
const FLAG_WIDTH = 28;

export const NOTES = [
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

export function flagText({ name, letters, kind: { placeholder, bare } }: Flag): string {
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

const MAIN_JOBS = [
  ["cat trace_pipe | fgraph", "Draw a live trace"],
  ["fgraph record -F do_fsync -o db.dat -- ./db", "Trace a command, as root"],
  ["fgraph why do_fsync db.dat", "Why was its slowest call slow?"],
  ["fgraph --outline -F do_fsync db.dat", "What does it do?"],
  ["fgraph report db.dat", "Where does the time go?"],
] as const;

/** The help for no command in particular. It fits 80 columns and 24 rows, with the prompt. */
function mainHelp(width: number): string[] {
  const commands = Object.entries(COMMANDS).map(([name, { summary }]) =>
    beside(`  ${name}`, 14, name === "show" ? `${summary} (the default)` : summary, width),
  );
  return [
    "Usage: fgraph [COMMAND] [options] [FILE...]",
    "Commands:",
    ...commands.flat(),
    ...beside("  completion", 14, "Print a completion script for bash or zsh", width),
    "Examples:",
    ...MAIN_JOBS.flatMap(([line, meaning]) => beside(`  ${line}`, 47, `# ${meaning}`, Math.max(80, width))),
    "",
    ...beside("", 0, "For the options: fgraph show --help, fgraph COMMAND --help, or man fgraph.", width),
  ];
}

export function helpText(name: string | undefined, columns: number): string {
  const width = Math.min(MAX_WIDTH, columns);
  if (name === undefined) return `${mainHelp(width).join("\n")}\n`;
  const command = COMMANDS[name] as Command;
  const paragraphs = [
    beside("", 0, `${command.summary}.`, width),
    beside("", 0, `Usage: fgraph ${name} [options] ${command.operands}`, width),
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
  return paragraphs.map((lines) => `${lines.join("\n")}\n`).join("\n");
}
