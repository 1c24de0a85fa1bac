import { parseDuration, UNITS } from "../base/duration.ts";
import { UsageError } from "../base/errors.ts";
import {
  choice,
  commaList,
  flag,
  inGroup,
  integer,
  oneOf,
  redescribed,
  repeated,
  text,
  value,
} from "./option-kinds.ts";
import {
  CALL_OPTIONS,
  INPUT_OPTIONS,
  instant,
  NEST_OPTION,
  PLACE_OPTIONS,
  SOURCE_OPTIONS,
  TABLE_OPTIONS,
} from "./options.ts";

export const SHOW_OPTIONS = {
  ...inGroup("Graph:", {
    style: choice("How calls are drawn", ["angles", "braces", "kernel"]),
    order: choice("Keep each task's lines together for a while, follow time strictly, or give one task after another", [
      "runs",
      "time",
      "task",
    ]),
    columns: repeated("LIST", "Columns on the left, from: cpu, task, time", commaList(oneOf(["cpu", "task", "time"]))),
    unit: choice("The unit of durations", UNITS),
    color: { ...choice("When to use colour", ["auto", "always", "never"]), bare: "always" },
    "no-color": flag("The same as --color=never"),
    breakdown: flag("Split slow calls into running, off-CPU and interrupts"),
    wakers: flag("Say of each sleep how long it was, who ended it, and how long the wait for a CPU was"),
    fold: flag("Show repeated calls once, with their count and total time"),
    brief: flag("Fold, shrink interrupts, and drop lock, RCU and preemption noise"),
    "group-by": value("ARGUMENT", "Gather calls by the value of this argument", text),
    mail: flag("An excerpt for a mail or a commit message: 72 columns, braces, and wrappers on one line"),
    width: value("N", "Cut lines to this many characters", integer(20)),
    "max-lines": value("N", "Keep the errors and the slowest paths that fit this many lines", integer(2)),
  }),
  ...CALL_OPTIONS,
  ...SOURCE_OPTIONS,
};

const CALL_TABLE_OPTIONS = { ...TABLE_OPTIONS, ...CALL_OPTIONS };

export const STACKS_OPTIONS = {
  ...inGroup("Table:", {
    at: value("TIME", "Where each task was at this time: 812.5, or 10ms from the start", instant),
  }),
  ...CALL_TABLE_OPTIONS,
};

export const WHY_OPTIONS = {
  ...inGroup("Answer:", {
    at: value("TIME", "Explain the call that ran at this time, and not the slowest", instant),
    json: flag("Print JSON"),
    unit: choice("The unit of times in text", UNITS),
  }),
  ...CALL_OPTIONS,
  ...SOURCE_OPTIONS,
  ...inGroup("Answer:", {
    errors: redescribed(CALL_OPTIONS.errors, {
      describe: "Explain a call that failed, or with =EACCES one that failed so",
    }),
  }),
};

export const BROWSE_OPTIONS = { ...CALL_OPTIONS, ...SOURCE_OPTIONS };

export const REPORT_OPTIONS = {
  ...inGroup("Table:", {
    sort: value("COLUMN", "Sort by this column, or by name (default self-cpu)", text),
    top: value("N", "Only the first N rows", integer(1)),
    by: choice("What a row stands for", ["function", "task", "cpu", "module"]),
    histogram: value("GLOB", "Show how the durations of this function are spread", String),
  }),
  ...CALL_TABLE_OPTIONS,
};

export const TREE_OPTIONS = {
  ...inGroup("Table:", {
    callers: value("GLOB", "Turn the tree upside down, from this function to its callers", text),
    sort: choice("Children by their time, or in their usual order of call", ["time", "flow"]),
    brief: flag("Shrink interrupts, and drop lock, RCU and preemption noise"),
    "max-lines": value("N", "Keep the heaviest paths that fit this many lines", integer(2)),
  }),
  ...CALL_TABLE_OPTIONS,
};

function percentage(word: string): number {
  if (!/^\d+(?:\.\d+)?%$/.test(word)) throw new UsageError(`"${word}" is not a percentage, such as 20%`);
  return Number.parseFloat(word) / 100;
}

export const DIFF_OPTIONS = {
  ...inGroup("Runs:", {
    base: repeated("FILE", "A run from before the change; repeatable", (word) => [text(word)]),
    new: repeated("FILE", "A run from after the change; repeatable", (word) => [text(word)]),
    "fail-over": value(
      "PERCENT",
      "Exit with status 3 if a median duration rose by more than this, such as 20%",
      percentage,
    ),
  }),
  ...inGroup("Table:", { top: value("N", "Rows for each kind of change (default 5 in text)", integer(1)) }),
  ...CALL_TABLE_OPTIONS,
};

export const EXPORT_OPTIONS = {
  ...inGroup("Export:", { format: choice("What to write", ["jsonl", "folded", "chrome", "speedscope", "pprof"]) }),
  ...CALL_OPTIONS,
  ...SOURCE_OPTIONS,
};

export const LATENCY_OPTIONS = {
  ...inGroup("Pairs:", {
    event: repeated(
      "EVENT",
      "A step: EVENT[/FILTER/key=FIELD/], or several joined by commas",
      (word) => [text(word)],
      "e",
    ),
    key: value(
      "FIELDS",
      "The field, or fields such as dev,sector, that ties a start to its end (default pid)",
      text,
      "k",
    ),
    cycle: flag("Also pair the last step with the first"),
    than: value("TIME", "Print each pair longer than this, such as 10ms", parseDuration),
    slowest: value("N", "Print the N slowest pairs", integer(1)),
    detail: {
      ...repeated(
        "LIST",
        "Add what happened in between; narrow or widen it with =samecpu,sametask,samekey,-1ms,+1ms",
        commaList(text),
      ),
      bare: "all",
    },
    unpaired: flag("List the starts that found no end"),
  }),
  ...inGroup("Table:", {
    by: choice("What a row stands for", ["name", "key", "task", "cpu", "stack"]),
    interval: value("TIME", "One table for each span of trace time, such as 1s", parseDuration),
    histogram: flag("Show how each row's latencies are spread"),
    heatmap: value("FILE", "Draw time against latency into this SVG file", text),
  }),
  ...TABLE_OPTIONS,
  ...PLACE_OPTIONS,
  ...INPUT_OPTIONS,
};

export const INFO_OPTIONS = { json: TABLE_OPTIONS.json, csv: TABLE_OPTIONS.csv, ...INPUT_OPTIONS, ...NEST_OPTION };

/** What `--adb` alone stands for. No serial number has a space. */
export const ONLY_DEVICE = "the only device";

function kilobytes(word: string): number {
  const [, amount, unit] = /^([1-9]\d{0,6})([KMG])$/i.exec(word) ?? [];
  if (unit === undefined) throw new UsageError(`"${word}" is not a size, such as 64M`);
  return Number(amount) * 1024 ** "KMG".indexOf(unit.toUpperCase());
}

const RECORDING = inGroup("Recording:", {
  function: redescribed(CALL_OPTIONS.function, {
    describe: "Trace only these functions, and all beneath them",
    alias: ["F", "g"],
  }),
  pid: redescribed(CALL_OPTIONS.pid, { describe: "Trace these running tasks, with all their threads" }),
  all: {
    ...flag(""),
    declaration: { type: "boolean", alias: "a", describe: "Trace all tasks, as without a command or -p" } as const,
  },
  event: repeated("EVENT", "Record these events too, such as block:*", commaList(text), "e"),
  for: value("TIME", "End after this time, such as 5s", parseDuration),
  buffer: value("SIZE", "The kernel's buffer for each CPU, such as 64M", kilobytes),
  output: redescribed(INPUT_OPTIONS.output, {
    describe: "Save a trace.dat, or under any other ending the kernel's text",
  }),
  ssh: value("HOST", "Record on this host", text),
  adb: { ...value("SERIAL", "Record on the Android device, or with =SERIAL on that one", text), bare: ONLY_DEVICE },
  script: flag("Print a shell script that records, to carry to another machine"),
  force: flag("Go ahead although another tracer is running"),
});

// Spread twice, so that they come first in the help and also win.
export const RECORD_OPTIONS = { ...(RECORDING as object), ...SHOW_OPTIONS, ...RECORDING };
