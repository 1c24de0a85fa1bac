import { debuglog } from "node:util";
import { Worker } from "node:worker_threads";
import { readAsset } from "./assets.ts";

let waiting: Worker | null = null;

function startWorker(): Worker {
  // It takes none of the host program's flags.
  const worker = new Worker(readAsset("worker.cjs"), { eval: true, execArgv: [] });
  worker.on("error", (error) => debuglog("fgraph")("the worker failed: %s", error)).unref();
  return worker;
}

/** Starts a worker that is likely to be needed soon, for `takeWorker` to give out. */
export function startWorkerEarly(): void {
  waiting ??= startWorker();
}

/** Gives a worker that waits for one message, its setup. Once it has ended, its `threadId` is -1. */
export function takeWorker(): Worker {
  const worker = waiting ?? startWorker();
  waiting = null;
  return worker;
}
