import { libraryOption, option, section, type Values } from "../../base/option.ts";
import { FLAG, GLOBS, KILOBYTES, repeated, TIME, text, textOrTrue } from "../../base/option-kinds.ts";
import { CALL_OPTIONS, INPUT_OPTIONS, SHOW_OPTIONS } from "../../run/options.ts";

export const RECORDING = section("Recording", {
  /** The program to run, and its arguments. */
  command: libraryOption(repeated(text("COMMAND"))),
  function: option("-F -g --function", GLOBS, "Trace only these functions, and all beneath them"),
  only: {
    ...option("--only", FLAG, "Trace nothing beneath the functions of -F, which gives their true times"),
    needs: "function",
  },
  noCalls: {
    ...option("--no-calls", FLAG, "Record only the events and stacks that why needs, which costs little"),
    excludes: ["function", "caller", "notrace", "depth", "noIrqs", "when", "count"],
  },
  caller: { ...CALL_OPTIONS.caller, help: "Without -F: trace only the calls of these functions, each with its stack" },
  pid: { ...CALL_OPTIONS.pid, help: "Trace these running tasks, with all their threads" },
  all: { ...option("-a --all", FLAG, "Trace all tasks, as without a command or -p"), excludes: ["pid"] },
  event: option(
    "-e --event",
    repeated(text("EVENT"), (word) => word.match(/(?:\/.*?\/(?=,|$)|[^,])+/g) ?? [word]),
    "Record these events too, such as block:* or 'kmalloc/bytes_req>4096/'",
  ),
  forNs: option("--for", TIME, "End after this time, such as 5s"),
  bufferKb: option("--buffer", KILOBYTES, "The kernel's buffer for each CPU, such as 64M"),
  output: { ...INPUT_OPTIONS.output, help: "Save a trace.dat, or under any other ending the kernel's text" },
  ssh: { ...option("--ssh", text("HOST"), "Record on this host"), excludes: ["adb", "script"] },
  adb: {
    ...option("--adb", textOrTrue("SERIAL"), "Record on the Android device, or with =SERIAL on that one"),
    excludes: ["script"],
  },
  script: option("--script", FLAG, "Print a shell script that records, to carry to another machine"),
  force: option("--force", FLAG, "Go ahead although another tracer is running"),
});

// Spread twice, so that they come first in the help and also win.
export const RECORD_OPTIONS = { ...(RECORDING as object), ...SHOW_OPTIONS, ...RECORDING };

export type RecordValues = Values<typeof RECORD_OPTIONS>;
