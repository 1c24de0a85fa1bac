import { filtersOf } from "../../analysis/filter/filter-options.ts";
import { Trace } from "../../model/trace.ts";
import type { Palette } from "../../output/graph/style.ts";
import { graphPipeline } from "../../run/graph-pipeline.ts";
import type { SHOW_OPTIONS } from "../command-options.ts";
import { callOptions } from "../options.ts";
import type { Action } from "../run.ts";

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

export const execute: Action<typeof SHOW_OPTIONS> = async (run, values) => {
  const when = values["no-color"] ? "never" : (values.color ?? "auto");
  const { NO_COLOR, TERM } = process.env;
  const hasColor =
    when === "auto" ? run.destination.kind !== "plain" && !NO_COLOR && TERM !== "dumb" : when === "always";
  const options = {
    ...values,
    ...callOptions(values),
    groupBy: values["group-by"],
    maxLines: values["max-lines"],
    palette: hasColor ? await loadPalette() : undefined,
  };
  const trace = new Trace();
  const { records, sections } = graphPipeline(trace, options, run.out);
  await run.readThenWrite(trace, records, () => sections.rest(), filtersOf(options));
};
