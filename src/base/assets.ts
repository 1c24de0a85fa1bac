import { readFileSync } from "node:fs";
import { join } from "node:path";
import { getAsset, isSea } from "node:sea";

export const ASSETS = ["worker.cjs", "record.sh", "page/main.js", "page/main.css"] as const;

/** Reads a file that the build has put beside this code's bundle, or into the single executable. */
export const readAsset = (name: (typeof ASSETS)[number]): string =>
  isSea() ? getAsset(name, "utf8") : readFileSync(join(import.meta.dirname, name), "utf8");
