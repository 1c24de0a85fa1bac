import { fstatSync, type Stats, statSync } from "node:fs";

export const STDIN = "-";

export function statOf(file: string): Stats | undefined {
  try {
    return file === STDIN ? fstatSync(0) : statSync(file);
  } catch {
    // Opening it will say what is wrong.
    return undefined;
  }
}
