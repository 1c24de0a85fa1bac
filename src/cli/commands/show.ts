import { Trace } from "../../model/trace.ts";
import { graphPipeline, liveFiltersOf } from "../../run/graph-pipeline.ts";
import { SHOW_OPTIONS } from "../../run/options/table.ts";
import type { Command } from "../command.ts";

export const SHOW: Command<typeof SHOW_OPTIONS> = {
  operands: "[FILE...]",
  summary: "What called what, and for how long",
  options: SHOW_OPTIONS,
  examples: [
    ["cat trace_pipe | fgraph", "Follow a live trace"],
    ["fgraph -F do_fsync -t 1ms --breakdown trace.dat", "Why was this call slow?"],
    ["fgraph --errors=EEXIST trace.txt", "Where did this error arise?"],
    ["fgraph --slowest 1 --max-lines 40 --mail trace.txt", "An excerpt for a mail or a commit message"],
    ["fgraph --vmlinux vmlinux --source trace.dat", "Each call with its file:line"],
  ],
  async show(run, options) {
    const [trace, palette] = [new Trace(), (await run.palette()) ?? undefined];
    const { records, sections } = graphPipeline(trace, { ...options, palette }, run.out);
    await run.read(trace, records, {
      liveFilters: run.isWatched ? liveFiltersOf(options) : undefined,
      acceptsPart: true,
    });
    await run.write(sections.rest());
  },
};
