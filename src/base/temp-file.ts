import { openSync, unlinkSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

/** Opens a file that has no name, so that it is gone however the process ends. */
export function openTempFile(): number {
  const path = join(tmpdir(), `fgraph-${crypto.randomUUID()}`);
  const fd = openSync(path, "wx+", 0o600);
  unlinkSync(path);
  return fd;
}
