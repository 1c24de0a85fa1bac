import { filtersOf } from "../../analysis/filter/filter-options.ts";
import { Trace } from "../../model/trace.ts";
import { graphPipeline } from "../../run/graph-pipeline.ts";
import type { SHOW_OPTIONS } from "../command-options.ts";
import { graphOptions } from "../graph-options.ts";
import type { Action } from "../run.ts";

export const execute: Action<typeof SHOW_OPTIONS> = async (run, values) => {
  const [trace, options] = [new Trace(), await graphOptions(run, values)];
  const { records, sections } = graphPipeline(trace, options, run.out);
  await run.readThenWrite(trace, records, () => sections.rest(), { liveFilters: filtersOf(options) });
};
