// A worker takes as long to start as the rest of the command takes to load, so for a large file the two overlap.
import { startWorkerEarly } from "../base/second-thread.ts";
import { statOf } from "./stat.ts";

const LARGE_BYTES = 32 * 1024 * 1024;

if (process.argv.slice(2).some((word) => (statOf(word)?.size ?? 0) >= LARGE_BYTES)) startWorkerEarly();
