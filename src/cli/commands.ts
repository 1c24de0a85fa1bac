import { READ_OPTIONS } from "../run/options/table.ts";
import * as library from "../run/queries/all.ts";
import type { Command } from "./command.ts";
import { EXPORT, HTML } from "./commands/export.ts";
import { RECORD_OPTIONS } from "./commands/record-options.ts";
import { SHOW } from "./commands/show.ts";

const BROWSE: Command<typeof READ_OPTIONS> = {
  operands: "[FILE...]",
  summary: "Explore a trace in the terminal",
  options: READ_OPTIONS,
  examples: [["fgraph browse trace.dat", "From the report down to single calls; ? lists the keys"]],
  isUnpaged: true,
  show: async (run, options) => (await import("./commands/browse.ts")).browse(run, options),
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
  show: async (run, options) => (await import("./commands/record.ts")).record(run, options),
};

const queries = Object.entries(library).map(([name, { query }]): [string, Command] => [name, query]);

/** In the order of the help. */
export const COMMANDS: Readonly<Record<string, Command>> = {
  show: SHOW,
  record: RECORD,
  why: library.why.query,
  browse: BROWSE,
  ...Object.fromEntries(queries),
  html: HTML,
  export: EXPORT,
};
