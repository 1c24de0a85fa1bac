import manifest from "../package.json" with { type: "json" };
import { type Flag, flagsOf } from "../src/base/option.ts";
import { COMMANDS } from "../src/cli/commands.ts";
import { flagText, NOTES } from "../src/cli/help.ts";

/** An option that so many commands share is described once. */
const LEAST_SHARERS = 4;

const STATUSES = [
  ["0", "A trace was read, even a damaged one. record exits with the status of its command."],
  ["1", "The input was no trace or passed a limit, a file or the kernel could not be used, or --strict found damage."],
  ["2", "The command line was wrong."],
  ["3", "diff --fail-over found a regression."],
  ["130", "Ctrl-C cut the reading of a file short."],
] as const;

const roff = (text: string): string =>
  text
    .replaceAll("\\", "\\e")
    .replaceAll("-", "\\-")
    .replaceAll("'", "\\(aq")
    .replaceAll("~", "\\(ti")
    .replace(/^\./, "\\&.");

const item = (term: string, text: string): string[] => [".TP", `\\fB${roff(term)}\\fR`, roff(text)];

const takersOf = ({ name, help }: Flag): string[] =>
  Object.entries(COMMANDS).flatMap(([command, { options }]) =>
    flagsOf(options).some((flag) => flag.name === name && flag.help === help) ? command : [],
  );

const isShared = (flag: Flag): boolean => takersOf(flag).length >= LEAST_SHARERS;

function sharedOptions(): string[] {
  const all = Object.values(COMMANDS).flatMap(({ options }) => flagsOf(options).filter(isShared));
  const flags = [...new Map(all.map((flag) => [`${flag.name} ${flag.help}`, flag])).values()];
  const scopeOf = (flag: Flag): string => {
    const takers = takersOf(flag);
    const others = Object.keys(COMMANDS).filter((command) => !takers.includes(command));
    if (others.length === 0) return "";
    return others.length < takers.length ? ` Not for ${others.join(", ")}.` : ` For ${takers.join(", ")}.`;
  };
  return [...new Set(flags.map(({ section }) => section))].flatMap((heading) => [
    `.SS ${roff(heading)}`,
    ...flags.flatMap((flag) =>
      flag.section === heading ? item(flagText(flag).trim(), `${flag.help}.${scopeOf(flag)}`) : [],
    ),
  ]);
}

export function manPage(): string {
  const commands = Object.entries(COMMANDS).flatMap(([name, { summary, operands, options, examples }]) => [
    `.SS ${roff(`fgraph ${name} [options] ${operands}`)}`,
    roff(`${summary}.`),
    ...examples.flatMap(([line, meaning]) => [".IP", ".EX", roff(`# ${meaning}`), roff(line), ".EE"]),
    ...flagsOf(options).flatMap((flag) => (isShared(flag) ? [] : item(flagText(flag).trim(), `${flag.help}.`))),
  ]);
  return [
    `.TH FGRAPH 1 "" "fgraph ${manifest.version}" "User Commands"`,
    ".nh",
    ".ad l",
    ".SH NAME",
    `fgraph \\- ${manifest.description.replace(/^T/, "t")}`,
    ".SH SYNOPSIS",
    "\\fBfgraph\\fR [COMMAND] [options] [FILE...]",
    ".SH DESCRIPTION",
    "fgraph reads the kernel's function_graph text, trace.dat, the text of trace\\-cmd and perf, and kernel logs.",
    "Without a COMMAND, it draws the graph, as \\fBshow\\fR does.",
    ...NOTES.flatMap((note) => [".PP", roff(note)]),
    ".SH COMMANDS",
    ...commands,
    ".SH SHARED OPTIONS",
    ...sharedOptions(),
    ".SH EXIT STATUS",
    ...STATUSES.flatMap(([status, meaning]) => item(status, meaning)),
    ".SH SEE ALSO",
    "\\fBtrace\\-cmd\\fR(1), \\fBperf\\-ftrace\\fR(1), and the manual in the package's docs folder.",
    "",
  ].join("\n");
}
