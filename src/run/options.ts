import type { Filters } from "../analysis/filter/filters.ts";
import { FILTERS } from "../analysis/filter/filters.ts";
import { UNITS } from "../base/duration.ts";
import {
  commandOption,
  type LibraryOptions,
  libraryOption,
  option,
  optionsToWords,
  section,
  type Values,
} from "../base/option.ts";
import {
  checked,
  choice,
  commaList,
  FLAG,
  GLOBS,
  limit,
  refuse,
  repeated,
  single,
  text,
  textOrTrue,
} from "../base/option-kinds.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { ARCHITECTURES } from "../kernel/syscalls.ts";
import { FORMATS, type InputFormat } from "../model/formats.ts";
import { DEFAULT_MAX_HELD } from "../model/limits.ts";
import type { Palette } from "../output/graph/style.ts";
import type { Account } from "../output/input-account.ts";
import type { EventPair } from "../stack/event-pairs.ts";

// The options that several commands share. Those of one command stand with that command.

const isFunction = (value: unknown): boolean => typeof value === "function";

const EVENT_PAIR = single<EventPair>(
  "ENTRY,EXIT",
  (word) => {
    const [entry, exit, ...rest] = word.split(",");
    const isPair = entry && exit && rest.length === 0 && entry !== exit;
    return isPair ? [entry, exit] : refuse(word, "two events, as in softirq_entry,softirq_exit");
  },
  { expects: "two names of events", holds: (value) => GLOBS.holds(value) && Object(value).length === 2 },
);

export const INPUT_OPTIONS = section("Input and output", {
  inputFormat: option(
    "--input-format",
    choice(["auto", ...Object.keys(FORMATS)] as InputFormat[]),
    "Read the input as this, without detection",
  ),
  arch: option("--arch", choice(ARCHITECTURES), "The machine of raw system call numbers"),
  maxHeld: option(
    "--max-held",
    limit(1),
    `How many calls or events may wait (default: any number of calls, ${DEFAULT_MAX_HELD} events)`,
  ),
  vmlinux: option(
    "--vmlinux",
    text("FILE"),
    "The traced kernel, uncompressed, for types and for the names of addresses; or its System.map or kallsyms",
  ),
  strict: commandOption("--strict", FLAG, "Exit with status 1 on any damage in the input"),
  output: commandOption("-o --output", text("FILE"), "Write to this file"),
  noPager: commandOption("--no-pager", FLAG, "Do not show a saved file through $PAGER"),
  /** Ends the reading early. What was read is still completed. */
  signal: libraryOption(checked<AbortSignal>("an AbortSignal", (value) => value instanceof AbortSignal)),
  /** Called once for each trace, also before an error, with what became of its lines and what was unclean. */
  onAccount: libraryOption(checked<(account: Account) => void>("a function", isFunction)),
});

export const NESTING_OPTIONS = {
  ...INPUT_OPTIONS,
  ...section("Input and output", {
    nest: option("--nest", repeated(EVENT_PAIR), "Draw these two events as the start and end of a call; repeatable"),
  }),
};

export const SOURCE_SECTION = "Source lines, with --vmlinux";

const SOURCE_OPTIONS = section(SOURCE_SECTION, {
  source: option(
    "--source",
    textOrTrue("FOLDER"),
    "Give the file:line of each call. FOLDER is the source tree on this machine",
  ),
  modules: {
    ...option("--modules", text("FOLDER"), "Where the kernel's modules are, with their debug information"),
    needs: "source",
  },
});

export const PLACE_OPTIONS = { range: FILTERS.range, pid: FILTERS.pid, comm: FILTERS.comm, cpu: FILTERS.cpu };

export const CALL_OPTIONS = { ...FILTERS, ...NESTING_OPTIONS };

export const READ_OPTIONS = { ...CALL_OPTIONS, ...SOURCE_OPTIONS };

export const TABLE_OPTIONS = section("Table", {
  json: { ...commandOption("--json", FLAG, "Print JSON"), excludes: ["csv", "unit"] },
  csv: { ...commandOption("--csv", FLAG, "Print CSV"), excludes: ["unit"] },
  unit: commandOption("--unit", choice(UNITS), "The unit of times in text"),
});

const COLOURS = ["slow", "verySlow", "error", "interrupt", "comment", "separator"];

const GRAPH_OPTIONS = section("Graph", {
  style: option("--style", choice(["angles", "braces", "kernel"]), "How calls are drawn"),
  order: option(
    "--order",
    choice(["runs", "time", "task"]),
    "Keep each task's lines together for a while, follow time strictly, or give one task after another",
  ),
  columns: option(
    "--columns",
    commaList(choice(["cpu", "task", "time", "flags"], "LIST")),
    "Columns on the left, from: cpu, task, time, flags",
  ),
  unit: option("--unit", choice(UNITS), "The unit of durations"),
  color: commandOption("--color", { ...choice(["auto", "always", "never"]), bare: "always" }, "When to use colour"),
  noColor: commandOption("--no-color", FLAG, "The same as --color=never"),
  breakdown: option("--breakdown", FLAG, "Split slow calls into running, off-CPU and interrupts"),
  wakers: option(
    "--wakers",
    FLAG,
    "Say of each sleep how long it was, who ended it, and how long the wait for a CPU was",
  ),
  events: option(
    "--events",
    FLAG,
    "Also show recorded stacks, and the events of the scheduler, timers and disks outside the calls",
  ),
  outline: {
    ...option("--outline", FLAG, "What the calls do, on one screen: all merged, without times"),
    excludes: "style order columns unit breakdown wakers events args noArgs fold brief groupBy".split(" "),
  },
  args: { ...option("--args", FLAG, "Keep the pointers that --mail leaves out"), needs: "mail", excludes: ["noArgs"] },
  noArgs: option("--no-args", FLAG, "Leave arguments out"),
  fold: option("--fold", FLAG, "Show repeated calls once, with their count and total time"),
  brief: option("--brief", FLAG, "Fold, shrink interrupts, and drop lock, RCU and preemption noise"),
  groupBy: {
    ...option("--group-by", text("ARGUMENT"), "Gather calls by the value of this argument"),
    excludes: ["mail", "maxLines", "noArgs", "order"],
  },
  mail: {
    ...option(
      "--mail",
      FLAG,
      "An excerpt for a mail or a commit message: 72 columns, braces, and wrappers on one line",
    ),
    excludes: ["style=angles", "color=always", "order=time"],
  },
  width: option("--width", limit(20), "Cut lines to this many characters"),
  maxLines: {
    ...option("--max-lines", limit(2), "Keep the errors and the slowest paths that fit this many lines"),
    excludes: ["order=time"],
  },
  palette: libraryOption(
    checked<Palette>(`an object with the functions ${COLOURS.join(", ")}`, (value) =>
      COLOURS.every((colour) => isFunction(Object(value)[colour])),
    ),
  ),
});

export const SHOW_OPTIONS = { ...GRAPH_OPTIONS, ...READ_OPTIONS };

/** How a graph is drawn. docs/graph.md describes each. */
export type GraphOptions = LibraryOptions<typeof GRAPH_OPTIONS>;

export type ReadOptions = LibraryOptions<typeof READ_OPTIONS>;

/** The command that draws what `filters` pick, from files that were read with `options`, or does so after `firstWords`. */
export function showCommand(
  filters: Filters,
  options: Values<typeof NESTING_OPTIONS>,
  files: readonly string[],
  firstWords: readonly string[] = [],
): string {
  const { inputFormat, arch, maxHeld, vmlinux, nest } = options;
  const flags = optionsToWords(SHOW_OPTIONS, { ...filters, inputFormat, arch, maxHeld, vmlinux, nest });
  // A bare word could be taken for a command.
  const paths = files.flatMap((file) => (file === "-" ? [] : /^-|^[a-z]+$/.test(file) ? `./${file}` : file));
  return ["fgraph", ...firstWords, ...flags, ...paths].map(shellQuote).join(" ");
}
