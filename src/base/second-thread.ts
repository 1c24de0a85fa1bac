import { existsSync, readFileSync } from "node:fs";
import { debuglog } from "node:util";
import { Worker } from "node:worker_threads";
import { readAsset } from "./assets.ts";

/** V8 aborts the process where it cannot reserve the address space for a thread, which takes most of a gigabyte. */
const LEAST_ADDRESS_SPACE = 4 * 2 ** 30;
const LIMITS = "/proc/self/limits";

/** The limit of `ulimit -v` in bytes, or Infinity. */
export function addressSpaceLimit(): number {
  const limits = existsSync(LIMITS) ? readFileSync(LIMITS, "latin1") : "";
  return Number(/^Max address space +(\d+)/m.exec(limits)?.[1] ?? Number.POSITIVE_INFINITY);
}

export const hasRoomForWorker = (): boolean => addressSpaceLimit() >= LEAST_ADDRESS_SPACE;

let waiting: Worker | null = null;

function startWorker(): Worker {
  // It takes none of the host program's flags.
  const worker = new Worker(readAsset("worker.cjs"), { eval: true, execArgv: [] });
  worker.on("error", (error) => debuglog("fgraph")("the worker failed: %s", error)).unref();
  return worker;
}

/** Starts a worker that is likely to be needed soon, for `takeWorker` to give out. */
export function startWorkerEarly(): void {
  if (hasRoomForWorker()) waiting ??= startWorker();
}

/** Gives a worker that waits for one message, its setup. Once it has ended, its `threadId` is -1. */
export function takeWorker(): Worker {
  const worker = waiting ?? startWorker();
  waiting = null;
  return worker;
}
