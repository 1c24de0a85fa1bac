import { Trace } from "../model/trace.ts";
import { graphPipeline, liveFiltersOf } from "../run/graph-pipeline.ts";
import { READ_OPTIONS, SHOW_OPTIONS } from "../run/options.ts";
import * as library from "../run/queries/all.ts";
import type { Command } from "./command.ts";
import { EXPORT } from "./commands/export.ts";
import { HTML } from "./commands/html.ts";
import { RECORD_OPTIONS } from "./commands/record-options.ts";
import { WHY } from "./commands/why.ts";

const SHOW: Command<typeof SHOW_OPTIONS> = {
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
  async show(invocation, options) {
    const [trace, palette] = [new Trace(), (await invocation.palette()) ?? undefined];
    const graph = graphPipeline(trace, { ...options, palette }, invocation.out);
    await invocation.read(trace, graph, {
      liveFilters: invocation.isWatched ? liveFiltersOf(options) : undefined,
    });
    await invocation.write(graph.sections.rest());
  },
};

const BROWSE: Command<typeof READ_OPTIONS> = {
  operands: "[FILE...]",
  summary: "Explore a trace in the terminal",
  options: READ_OPTIONS,
  examples: [["fgraph browse trace.dat", "From the report down to single calls; ? lists the keys"]],
  isUnpaged: true,
  show: async (invocation, options) => (await import("./commands/browse.ts")).browse(invocation, options),
};

const RECORD: Command<typeof RECORD_OPTIONS> = {
  operands: "[-- COMMAND...]",
  summary: "Trace a command or running tasks, here or on another machine",
  options: RECORD_OPTIONS,
  examples: [
    ["fgraph record -F do_fsync -- ./db", "Trace a command, and draw its graph"],
    ["fgraph record -F do_fsync -o db.dat -- ./db", "Save a trace.dat"],
    ["fgraph record -F vfs_read -p 812 --when 'time>20ms' --count 1", "Wait for one slow call"],
    ["fgraph record --ssh board -F usb_submit_urb --for 5s -o board.dat", "Trace all tasks of a board"],
  ],
  split: (command) => ({ options: { command }, files: [] }),
  show: async (invocation, options) => (await import("./commands/record.ts")).record(invocation, options),
};

const { why: _, ...tables } = library;
const queries = Object.entries(tables).map(([name, { query }]): [string, Command] => [name, query]);

/** In the order of the help. */
export const COMMANDS: Readonly<Record<string, Command>> = {
  show: SHOW,
  record: RECORD,
  why: WHY,
  browse: BROWSE,
  ...Object.fromEntries(queries),
  html: HTML,
  export: EXPORT,
};
