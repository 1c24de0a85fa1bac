// The second thread, for large saved files: it scans text, or merges the pages of a trace.dat.
import { parentPort } from "node:worker_threads";
import { type SharedJobs, serveJobs } from "../base/job-ring.ts";
import { fileStore } from "./dat/bytes.ts";
import { Layout } from "./dat/layout.ts";
import { type MergeTask, sharedRows } from "./dat/merge-ahead.ts";
import { PageMerger } from "./dat/page-merger.ts";
import { type ScanTask, scanJobs } from "./text/scan/scan-ahead.ts";

async function serve(shared: SharedJobs<ScanTask | MergeTask>): Promise<void> {
  const { task } = shared;
  if (task.kind === "merge") {
    const layout = await Layout.read(fileStore(task.fd, task.size));
    const merger = new PageMerger(layout, task.style, task.comms, sharedRows(shared, layout));
    serveJobs(shared, (slot) => merger.fill(slot));
  }
  serveJobs(shared, scanJobs({ ...shared, task }));
}

// With fetch there, zstddec would load it just to read its own inline code.
Reflect.deleteProperty(globalThis, "fetch");
parentPort?.once("message", serve);
