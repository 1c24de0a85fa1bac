import type { Palette } from "../output/graph/style.ts";
import type { CallOptions } from "../run/call-pipeline.ts";
import type { GraphOptions } from "../run/graph-pipeline.ts";
import type { SHOW_OPTIONS } from "./command-options.ts";
import type { Values } from "./option-kinds.ts";
import { callOptions } from "./options.ts";
import type { Run } from "./run.ts";

async function loadPalette(): Promise<Palette> {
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
  };
}

export async function graphOptions(run: Run, values: Values<typeof SHOW_OPTIONS>): Promise<GraphOptions & CallOptions> {
  const when = values["no-color"] ? "never" : (values.color ?? "auto");
  const { NO_COLOR, TERM } = process.env;
  const hasColor =
    when === "auto" ? run.destination.kind !== "plain" && !NO_COLOR && TERM !== "dumb" : when === "always";
  return {
    ...values,
    ...callOptions(values),
    groupBy: values["group-by"],
    maxLines: values["max-lines"],
    palette: hasColor ? await loadPalette() : undefined,
  };
}
