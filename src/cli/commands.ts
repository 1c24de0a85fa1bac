import {
  BROWSE_OPTIONS,
  DIFF_OPTIONS,
  EXPORT_OPTIONS,
  INFO_OPTIONS,
  LATENCY_OPTIONS,
  RECORD_OPTIONS,
  REPORT_OPTIONS,
  SHOW_OPTIONS,
  STACKS_OPTIONS,
  TREE_OPTIONS,
  WHY_OPTIONS,
} from "./command-options.ts";
import type { OptionTable, Values } from "./option-kinds.ts";
import { CALL_OPTIONS } from "./options.ts";
import type { Run } from "./run.ts";

export interface Command<Table extends OptionTable = OptionTable> {
  readonly operands: string;
  readonly summary: string;
  readonly options: Table;
  readonly examples: ReadonlyArray<readonly [command: string, meaning: string]>;
  /** Words that may stand before the files. */
  readonly presets?: readonly string[];
  /** The first operand is no file, but this. */
  readonly firstOperand?: string;
  /** Its operands are no files, but a program and its arguments. */
  readonly runsProgram?: true;
  /** Its output is for programs or for the whole screen, so it never goes through the pager. */
  readonly isUnpaged?: true;
  /** The inputs that flags name. */
  filesOf?(values: Values<Table>): readonly string[];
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
      ["fgraph --slowest 1 --max-lines 40 --mail trace.txt", "An excerpt for a mail or a commit message"],
      ["fgraph --vmlinux vmlinux --source trace.dat", "Each call with its file:line"],
    ],
    load: () => import("./commands/show.ts"),
  }),
  record: command({
    operands: "[-- COMMAND...]",
    summary: "Trace a command or running tasks, here or on another machine",
    options: RECORD_OPTIONS,
    runsProgram: true,
    examples: [
      ["fgraph record -F do_fsync -- ./db", "Trace a command, and draw its graph"],
      ["fgraph record -F do_fsync -o db.dat -- ./db", "Save a trace.dat"],
      ["fgraph record -F vfs_read -p 812 --when 'time>20ms' --count 1", "Wait for one slow call"],
      ["fgraph record --ssh board -F usb_submit_urb --for 5s -o board.dat", "Trace all tasks of a board"],
    ],
    load: () => import("./commands/record.ts"),
  }),
  why: command({
    operands: "FUNCTION [FILE...]",
    summary: "Why one call was slow, or failed",
    options: WHY_OPTIONS,
    firstOperand: "a function, as in fgraph why vfs_read trace.dat",
    examples: [
      ["fgraph why do_fsync trace.dat", "The slowest call against the typical one, and who it waited for"],
      ["fgraph why do_sys_openat2 --errors=EACCES trace.dat", "Where a failing call parts from the good ones"],
    ],
    load: () => import("./commands/why.ts"),
  }),
  browse: command({
    operands: "[FILE...]",
    summary: "Explore a trace in the terminal",
    options: BROWSE_OPTIONS,
    examples: [["fgraph browse trace.dat", "From the report down to single calls; ? lists the keys"]],
    isUnpaged: true,
    load: () => import("./commands/browse.ts"),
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
    examples: [
      ["fgraph diff -F '*_fsync' old.dat new.dat", "One call on two kernels"],
      ["fgraph diff --base a1 --base a2 --new b1 --new b2 --fail-over 20%", "Fail a build that got slower"],
    ],
    filesOf: (values) => [...(values.base ?? []), ...(values.new ?? [])],
    load: () => import("./commands/diff.ts"),
  }),
  html: command({
    operands: "[FILE...]",
    summary: "One offline page with a flame graph, the report and single calls",
    options: CALL_OPTIONS,
    examples: [["fgraph html trace.dat -o trace.html", "Write the page"]],
    isUnpaged: true,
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
    isUnpaged: true,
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
