import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { kernelText } from "./printers.ts";
import { cli, scratch } from "./run.ts";

export const GRAPH = "do_mkdirat() <\n  g() 1us\n> 5us\n";

export const SETTINGS = {
  current_tracer: "nop",
  tracing_on: "0",
  tracing_thresh: "50",
  max_graph_depth: "2",
  buffer_size_kb: "2000",
  set_graph_function: "vfs_statx",
  set_graph_notrace: "",
  set_ftrace_pid: "1",
  set_event: "",
  "options/funcgraph-proc": "0",
};

/** A folder that stands in for a machine. Unlike tracefs it takes any write, so the rest is tried in test/guest. */
export function standIn(changes = {}) {
  const root = scratch();
  const files = {
    ...SETTINGS,
    available_tracers: "function_graph nop",
    trace_pipe: kernelText("do_mkdirat {\n  g 1\n} 5"),
    "per_cpu/cpu0/stats": "entries: 3\noverrun: 0",
    "events/header_page": "\tfield: char data;\toffset:16;\tsize:4080;",
    "../proc/sys/kernel/ftrace_enabled": "1",
    "../proc/kallsyms": "0000000000000000 T _text",
    ...changes,
  };
  for (const [name, text] of Object.entries(files)) {
    const path = join(root, "tracing", name);
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, text === "" ? "" : `${text}\n`);
  }
  mkdirSync(`${root}/run`, { recursive: true });
  const settings = () =>
    Object.fromEntries(
      Object.keys(SETTINGS).map((name) => [name, readFileSync(`${root}/tracing/${name}`, "utf8").trim()]),
    );
  const env = { FGRAPH_STAND_IN: root, PATH: `${root}:${process.env.PATH}` };
  return { root, settings, env, record: (words) => cli(["record", ...words], { env }) };
}
