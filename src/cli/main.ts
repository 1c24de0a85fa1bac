// The main file of cli/, the only folder that touches the process. It reads the command line, runs the command, and
// turns an error into one line and an exit status.

import "./head-start.ts";
import { isatty } from "node:tty";
import { setFlagsFromString } from "node:v8";
import { LimitError, OutputError, RecordError, TraceError, UsageError } from "../base/errors.ts";
import { parseCommandLine } from "./command-line.ts";
import { ClosedPipe } from "./destination.ts";
import { exitProcess, SIGNALS } from "./exit.ts";
import { Invocation, warn } from "./invocation.ts";
import { STDIN } from "./stat.ts";

const USAGE = `Usage: fgraph [options] FILE...      or      cat trace_pipe | fgraph

To trace a command, as root:
  fgraph record -F do_sys_openat2 -- cat /etc/hostname

For all commands: fgraph --help
`;

const STATUS = { ok: 0, failed: 1, usage: 2 } as const;

const STARTED_MS = 300;

let invocation: Invocation | null = null;

async function main(): Promise<number> {
  const line = await parseCommandLine(process.argv.slice(2));
  if (line === null) return STATUS.ok;
  const { command, operands } = line;
  const split = command.split?.(operands, line.options, line.afterDashes) ?? { files: [operands] };
  const options = { ...line.options, ...split.options };
  const files = split.files.map((group) => (group.length === 0 && !isatty(0) ? [STDIN] : group));
  if (files.flat().filter((file) => file === STDIN).length > 1)
    throw new UsageError("standard input can be read only once");
  if (files.some((group) => group.length === 0)) {
    process.stderr.write(USAGE);
    return STATUS.usage;
  }

  invocation = await Invocation.start(files, options, !command.isUnpaged);
  invocation.typedFlags = line.typedFlags;
  try {
    await command.show(invocation, options);
  } catch (error) {
    await invocation.destination.close(false);
    // That a part of the trace has no answer is beside the point.
    throw error instanceof TraceError ? (invocation.failure ?? error) : error;
  }
  await invocation.close();
  if (invocation.failure !== null) throw invocation.failure;
  invocation.report();
  if (invocation.wasCutShort) return SIGNALS.SIGINT;
  if (invocation.failsStrict) return STATUS.failed;
  return invocation.status;
}

function explain(error: unknown): number {
  if (error instanceof ClosedPipe) return invocation?.status ?? STATUS.ok;
  const isExpected =
    error instanceof Error &&
    [UsageError, TraceError, OutputError, LimitError, RecordError].some((kind) => error instanceof kind);
  warn(isExpected ? error.message : `internal error, please report it: ${error}`);
  if (error instanceof RecordError) return error.status;
  return error instanceof UsageError ? STATUS.usage : STATUS.failed;
}

const exit = (status: number): never => (invocation === null ? exitProcess(status) : invocation.exit(status));

process.stderr.on("error", () => {});
// These would otherwise skip the removal of a half-written file.
for (const signal of ["SIGTERM", "SIGHUP", "SIGQUIT"] as const) {
  const status = SIGNALS[signal];
  process.on(signal, () => (invocation === null ? exit(status) : invocation.onSignal(status)));
}
// fgraph has no use for the network, and with fetch there, zstddec would load it just to read its own inline code.
Reflect.deleteProperty(globalThis, "fetch");
// By default V8 lets the heap grow to four times what is in use before it collects. Once a flag has changed, Node no
// longer trusts the compiled code that it has of itself, so this waits until all has been loaded and a worker started.
setTimeout(() => setFlagsFromString("--heap-growing-percent=50"), STARTED_MS).unref();

main()
  .catch(explain)
  .then((status) => {
    // An open pipe on standard input would keep the process alive, so it exits by itself, once all is written.
    process.stdout.on("error", () => {}).write("", () => process.stderr.write("", () => exit(status)));
  });
