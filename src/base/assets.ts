import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getAsset, isSea } from "node:sea";

export const ASSETS = ["worker.cjs", "record.sh", "page/main.js", "page/main.css"] as const;

/** The build puts these beside the bundle that this code is in, and into the single executable. */
export const readAsset = (name: (typeof ASSETS)[number]): string =>
  isSea() ? getAsset(name, "utf8") : readFileSync(join(import.meta.dirname, name), "utf8");
