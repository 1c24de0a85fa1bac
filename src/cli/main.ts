import "./head-start.ts";
import { isatty } from "node:tty";
import { setFlagsFromString } from "node:v8";
import { LimitError, OutputError, RecordError, TraceError, UsageError } from "../base/errors.ts";
import { parseCommandLine } from "./command-line.ts";
import { ClosedPipe } from "./destination.ts";
import { exitProcess } from "./exit.ts";
import { Run, warn } from "./run.ts";
import { STDIN } from "./stat.ts";

const USAGE = `Usage: fgraph [options] FILE...      or      cat trace_pipe | fgraph

To trace a command, as root:
  fgraph record -F do_sys_openat2 -- cat /etc/hostname

For all commands: fgraph --help
`;

const STATUS = { ok: 0, failed: 1, usage: 2, interrupted: 130 } as const;

const STARTED_MS = 300;

let run: Run | null = null;

async function main(): Promise<number> {
  const line = await parseCommandLine(process.argv.slice(2));
  if (line === null) return STATUS.ok;
  const { command, operands } = line;
  const split = command.split?.(operands, line.options) ?? { files: [operands] };
  const options = { ...line.options, ...split.options };
  const files = split.files.map((group) => (group.length === 0 && !isatty(0) ? [STDIN] : group));
  if (files.flat().filter((file) => file === STDIN).length > 1)
    throw new UsageError("standard input can be read only once");
  if (files.some((group) => group.length === 0)) {
    process.stderr.write(USAGE);
    return STATUS.usage;
  }

  run = await Run.start(files, options, !command.isUnpaged);
  run.typedFlags = line.typedFlags;
  try {
    await command.show(run, options);
    if (run.failure !== null) throw run.failure;
  } catch (error) {
    await run.destination.close(false);
    throw error;
  }
  await run.destination.close(run.isComplete);
  run.report();
  if (run.wasCutShort) return STATUS.interrupted;
  if (run.failsStrict) return STATUS.failed;
  return run.status;
}

function explain(error: unknown): number {
  if (error instanceof ClosedPipe) return run?.status ?? STATUS.ok;
  const isExpected =
    error instanceof Error &&
    [UsageError, TraceError, OutputError, LimitError, RecordError].some((kind) => error instanceof kind);
  warn(isExpected ? error.message : `internal error, please report it: ${error}`);
  if (error instanceof RecordError) return error.status;
  return error instanceof UsageError ? STATUS.usage : STATUS.failed;
}

const exit = (status: number): never => (run === null ? exitProcess(status) : run.exit(status));

process.stderr.on("error", () => {});
// These would otherwise skip the removal of a half-written file.
for (const [signal, status] of [
  ["SIGTERM", 143],
  ["SIGHUP", 129],
  ["SIGQUIT", 131],
] as const) {
  process.on(signal, () => (run === null ? exit(status) : run.onSignal(status)));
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
