import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";

/** The exit status that stands for each signal, as in a shell. */
export const SIGNALS = { SIGHUP: 129, SIGINT: 130, SIGQUIT: 131, SIGTERM: 143 } as const;

/**
 * Ends the process. Nothing else may call `process.exit`, and the event loop must not be left to run dry.
 *
 * On its way out, Node waits for V8's compiler threads. If the heap has just reached its limit, a compiler thread that
 * allocates asks the main thread for a collection, and the two wait for each other for ever (Node issue 54918).
 * A full collection sets the limit megabytes above what is in use, and a compilation allocates only kilobytes.
 */
export function exitProcess(status: number): never {
  setFlagsFromString("--expose-gc");
  const collect: () => void = runInNewContext("gc");
  collect();
  process.exit(status);
}
