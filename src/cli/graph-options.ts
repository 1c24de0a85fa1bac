import type { CallOptions } from "../run/call-pipeline.ts";
import type { GraphOptions } from "../run/graph-pipeline.ts";
import type { SHOW_OPTIONS } from "./command-options.ts";
import type { Values } from "./option-kinds.ts";
import { callOptions } from "./options.ts";
import { paletteFor } from "./palette.ts";
import type { Run } from "./run.ts";

export async function graphOptions(run: Run, values: Values<typeof SHOW_OPTIONS>): Promise<GraphOptions & CallOptions> {
  const when = values["no-color"] ? "never" : (values.color ?? "auto");
  return {
    ...values,
    ...callOptions(values),
    groupBy: values["group-by"],
    maxLines: values["max-lines"],
    palette: (await paletteFor(run, when)) ?? undefined,
  };
}
