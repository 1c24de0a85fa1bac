// The second thread, for large saved files: it scans text, or merges the pages of a trace.dat.
import { parentPort } from "node:worker_threads";
import { Arena } from "../base/arena.ts";
import type { WorkerSetup } from "../base/job-ring.ts";
import { serveJobs } from "../base/job-ring.ts";
import type { MergeTask } from "./dat/merge-ahead.ts";
import { mergeWork } from "./dat/merge-ahead.ts";
import type { ScanTask } from "./text/scan/scan-jobs.ts";
import { scanWork } from "./text/scan/scan-jobs.ts";

async function serve(setup: WorkerSetup<ScanTask | MergeTask>): Promise<void> {
  const { task, memory } = setup;
  const arena = new Arena(memory);
  if (task.kind === "scan") serveJobs(setup, scanWork(task, arena));
  serveJobs(setup, await mergeWork(task, arena));
}

// With fetch there, zstddec would load it just to read its own inline code.
Reflect.deleteProperty(globalThis, "fetch");
parentPort?.once("message", serve);
