import { pathToFileURL } from "node:url";
import type { Palette } from "../output/graph/style.ts";
import type { Destination } from "./destination.ts";

/** A link, by OSC 8. A terminal that has no links leaves it out, but Linux's own console prints part of it. */
const link = (text: string, path: string, line: number): string =>
  `\x1b]8;;${pathToFileURL(path)}#${line}\x1b\\${text}\x1b]8;;\x1b\\`;

/** The colours for a destination, or null for plain text. */
export async function paletteFor(destination: Destination, when: "auto" | "always" | "never"): Promise<Palette | null> {
  const { NO_COLOR, TERM } = process.env;
  const isOnScreen = destination.kind !== "plain" && TERM !== "dumb";
  if (when === "never" || (when === "auto" && (!isOnScreen || NO_COLOR))) return null;
  const colors = (await import("ansi-colors")).default.create();
  // It would decide by FORCE_COLOR alone.
  colors.enabled = true;
  return {
    slow: colors.yellow,
    verySlow: colors.bold.yellow,
    error: colors.red,
    interrupt: colors.magenta,
    comment: colors.dim,
    separator: colors.cyan,
    source: isOnScreen && TERM !== "linux" ? link : undefined,
  };
}
