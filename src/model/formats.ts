/** The values of `--input-format`, and what `fgraph info` calls each. */
export const FORMATS = {
  graph: "function_graph text",
  ftrace: "ftrace event text",
  "trace-cmd": "trace-cmd report",
  perf: "perf script",
  ret2008: "the 2008 return tracer",
  fgraph: "a graph that fgraph drew",
  profile: "tables of the function profiler",
  dat: "trace.dat",
} as const;

export type Format = keyof typeof FORMATS;
export type TextFormat = Exclude<Format, "dat">;
export type InputFormat = Format | "auto";
