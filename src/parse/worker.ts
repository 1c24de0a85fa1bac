// The second thread, for large saved files: it scans text, or unpacks the pages of a trace.dat.
import { workerData } from "node:worker_threads";
import { type SharedJobs, serveJobs } from "../base/job-ring.ts";
import { loadInflate } from "./dat/compression.ts";
import { type UnpackTask, unpacker } from "./dat/unpack-ahead.ts";
import { ByteScanner } from "./text/scan/byte-scanner.ts";
import { type ScanTask, textSlots } from "./text/scan/scan-ahead.ts";

async function serve(shared: SharedJobs<ScanTask | UnpackTask>): Promise<void> {
  const { task } = shared;
  if (task.kind === "unpack") serveJobs(shared, unpacker(shared, await loadInflate(task.algorithm)));
  const [scanner, slots] = [new ByteScanner(task.layouts), textSlots(shared)];
  serveJobs(shared, (slot) => slots[slot]?.scanWith(scanner));
}

// With fetch there, zstddec would load it just to read its own inline code.
Reflect.deleteProperty(globalThis, "fetch");
void serve(workerData);
