import type { CreateExporter } from "./exporter.ts";
import { withStackFallback } from "./exporter.ts";

/** Each is loaded only when it is used. */
export const EXPORTERS = {
  jsonl: async () => (await import("./jsonl.ts")).jsonl,
  folded: async () => withStackFallback((await import("./folded.ts")).folded),
  chrome: async () => (await import("./chrome.ts")).chrome,
  speedscope: async () => (await import("./speedscope.ts")).speedscope,
  pprof: async () => withStackFallback((await import("./pprof.ts")).pprof),
} satisfies Record<string, () => Promise<CreateExporter>>;
