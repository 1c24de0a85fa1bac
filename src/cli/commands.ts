import { parseDuration, UNITS } from "../model/duration.ts";
import {
  choice,
  commaList,
  flag,
  inGroup,
  integer,
  type OptionTable,
  oneOf,
  repeated,
  text,
  type Values,
  value,
} from "./option-kinds.ts";
import { CALL_OPTIONS, INPUT_OPTIONS, NEST_OPTION, TABLE_OPTIONS } from "./options.ts";
import type { Run } from "./run.ts";

export const SHOW_OPTIONS = {
  ...inGroup("Graph:", {
    style: choice("The look", ["angles", "braces", "kernel"]),
    order: choice("The order of lines", ["runs", "time", "task"]),
    columns: repeated("Columns on the left, from: cpu, task, time", commaList(oneOf(["cpu", "task", "time"]))),
    unit: choice("The unit of durations", UNITS),
    color: { ...choice("Colour", ["auto", "always", "never"]), bare: "always" },
    "no-color": flag("The same as --color=never"),
    breakdown: flag("Split slow calls into running, off-CPU and interrupts"),
    fold: flag("Make one of repeated calls"),
    brief: flag("Fold, shrink interrupts, and drop lock, RCU and preemption noise"),
    "group-by": value("Gather calls by the value of this argument", text),
    width: value("Cut lines to this many characters", integer(20)),
    "max-lines": value("Keep the most expensive paths that fit this many lines", integer(2)),
  }),
  ...CALL_OPTIONS,
};

export const STACKS_OPTIONS = { ...TABLE_OPTIONS, ...CALL_OPTIONS };

export const REPORT_OPTIONS = {
  ...inGroup("Table:", {
    sort: value("Sort by this column, or by name (default self-cpu)", text),
    top: value("Only the first N rows", integer(1)),
    by: choice("One row for each", ["function", "task", "cpu", "module"]),
    histogram: value("Show how the durations of this function are spread", String),
  }),
  ...STACKS_OPTIONS,
};

export const TREE_OPTIONS = {
  ...inGroup("Table:", { callers: value("Turn the tree upside down, from this function to its callers", text) }),
  ...STACKS_OPTIONS,
};

export const DIFF_OPTIONS = {
  ...inGroup("Table:", { top: value("Rows for each kind of change (default 5 in text)", integer(1)) }),
  ...STACKS_OPTIONS,
};

export const EXPORT_OPTIONS = {
  ...inGroup("Export:", { format: choice("The format", ["jsonl", "folded", "chrome", "speedscope", "pprof"]) }),
  ...CALL_OPTIONS,
};

export const LATENCY_OPTIONS = {
  ...inGroup("Pairs:", {
    event: repeated("A step: EVENT[/FILTER/key=FIELD/], or several joined by commas", (word) => [text(word)], "e"),
    key: value("The field that ties a start to its end (default pid)", text, "k"),
    cycle: flag("Also pair the last step with the first"),
    than: value("Print each pair longer than this, such as 10ms", parseDuration),
    slowest: value("Print the N slowest pairs", integer(1)),
    detail: {
      ...repeated(
        "Add what happened in between; narrow or widen it with =samecpu,sametask,samekey,-1ms,+1ms",
        commaList(text),
      ),
      bare: "all",
    },
    unpaired: flag("List the starts that found no end"),
  }),
  ...inGroup("Table:", {
    by: choice("One row for each", ["name", "key", "task", "cpu", "stack"]),
    interval: value("One table for each span of trace time, such as 1s", parseDuration),
    histogram: flag("Show how each row's latencies are spread"),
    heatmap: value("Draw time against latency into this SVG file", text),
  }),
  ...TABLE_OPTIONS,
  ...INPUT_OPTIONS,
};

export const INFO_OPTIONS = { json: TABLE_OPTIONS.json, csv: TABLE_OPTIONS.csv, ...INPUT_OPTIONS, ...NEST_OPTION };

export type Action<Table extends OptionTable> = (
  run: Run,
  values: Values<Table>,
  preset: string | null,
) => Promise<void>;

export interface Command<Table extends OptionTable = OptionTable> {
  readonly operands: string;
  readonly summary: string;
  readonly options: Table;
  readonly examples: ReadonlyArray<readonly [command: string, meaning: string]>;
  /** Words that may stand before the files. */
  readonly presets?: readonly string[];
  /** Its output is for programs, so it never goes through the pager. */
  readonly isForPrograms?: true;
  /** Commands are loaded when they are used, which keeps the start quick. */
  load(): Promise<{ execute(run: Run, values: Values<Table>, preset: string | null): Promise<void> }>;
}

const command = <Table extends OptionTable>(definition: Command<Table>): Command => definition;

export const COMMANDS = {
  show: command({
    operands: "[FILE...]",
    summary: "What called what, and for how long",
    options: SHOW_OPTIONS,
    examples: [
      ["cat trace_pipe | fgraph", "Follow a live trace"],
      ["fgraph -F do_fsync -t 1ms --breakdown trace.dat", "Why was this call slow?"],
      ["fgraph --errors=EEXIST trace.txt", "Where did this error arise?"],
      ["fgraph --slowest 1 --max-lines 40 --width 72 trace.txt", "An excerpt for a mail"],
    ],
    load: () => import("./commands/show.ts"),
  }),
  stacks: command({
    operands: "[FILE...]",
    summary: "Where each task was when the trace ended",
    options: STACKS_OPTIONS,
    examples: [["dmesg | fgraph stacks", "Read the dump of a crash or a hang"]],
    load: () => import("./commands/stacks.ts"),
  }),
  report: command({
    operands: "[FILE...]",
    summary: "Where the time goes, by function",
    options: REPORT_OPTIONS,
    examples: [
      ["fgraph report --top 20 trace.dat", "The functions that used the most CPU"],
      ["fgraph report --histogram vfs_write trace.dat", "The spread of one function's times"],
    ],
    load: () => import("./commands/report.ts"),
  }),
  tree: command({
    operands: "[FILE...]",
    summary: "Where the time goes, by call path",
    options: TREE_OPTIONS,
    examples: [
      ["fgraph tree -D 4 trace.dat", "The top four levels"],
      ["fgraph tree --callers schedule trace.dat", "Who sleeps, and for how long"],
    ],
    load: () => import("./commands/tree.ts"),
  }),
  diff: command({
    operands: "A B",
    summary: "What got slower or faster, appeared or vanished",
    options: DIFF_OPTIONS,
    examples: [["fgraph diff -F '*_fsync' old.dat new.dat", "One call on two kernels"]],
    load: () => import("./commands/diff.ts"),
  }),
  html: command({
    operands: "[FILE...]",
    summary: "One offline page with a flame graph, the report and the slowest calls",
    options: CALL_OPTIONS,
    examples: [["fgraph html trace.dat -o trace.html", "Write the page"]],
    isForPrograms: true,
    load: () => import("./commands/html.ts"),
  }),
  export: command({
    operands: "--format FORMAT [FILE...]",
    summary: "Calls for other tools",
    options: EXPORT_OPTIONS,
    examples: [
      ["fgraph export --format jsonl trace.txt", "One JSON object for each call"],
      ["fgraph export --format chrome -o trace.json trace.dat", "For Perfetto"],
    ],
    isForPrograms: true,
    load: () => import("./commands/export.ts"),
  }),
  latency: command({
    operands: "[syscalls|rundelay|softirq|irq|kmem] [FILE...]",
    summary: "How long from one event to another, and what happened in between",
    options: LATENCY_OPTIONS,
    presets: ["syscalls", "rundelay", "softirq", "irq", "kmem"],
    examples: [
      ["fgraph latency syscalls trace.dat", "A row for each system call"],
      ["fgraph latency rundelay --detail trace.dat", "The worst wait for a CPU, and who had it"],
      ["fgraph latency -e softirq_raise -e softirq_entry --key cpu trace.dat", "Any two events"],
    ],
    load: () => import("./commands/latency.ts"),
  }),
  info: command({
    operands: "[FILE...]",
    summary: "What is in a trace, and what was lost or not understood",
    options: INFO_OPTIONS,
    examples: [["fgraph info trace.txt", "Account for every line"]],
    load: () => import("./commands/info.ts"),
  }),
};
