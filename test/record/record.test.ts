import { chmodSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { splitParts } from "../../src/record/parts.ts";
import { kernelText } from "../support/printers.ts";
import { cli, scratch, shell, stream } from "../support/run.ts";

const SETTINGS = {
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
function standIn(changes = {}) {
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

/** Stands in for ssh or adb: it notes its arguments, and runs the shell here. */
function remote({ root }, name) {
  writeFileSync(`${root}/${name}`, `#!/bin/sh\necho "$@" > ${root}/arguments\nexec sh\n`);
  chmodSync(`${root}/${name}`, 0o755);
}

const GRAPH = "do_mkdirat() <\n  g() 1us\n> 5us\n";
const AWKWARD = `a "b" 'c' $(d) \`e\`; f\n--color`;

test.each([
  [[], null],
  [["--ssh", "root@board"], "-T root@board sh"],
  [["--adb"], "shell -T sh"],
  [["--adb=X1"], "-s X1 shell -T sh"],
])("record %j sets the tracer up, keeps the command's words and status, and restores", (flags, wanted) => {
  const machine = standIn();
  const { root } = machine;
  for (const name of ["ssh", "adb"]) remote(machine, name);
  const command = [
    "sh",
    "-c",
    `printf %s "$0$1" > ${root}/words; cat ${root}/tracing/current_tracer; exit 7`,
    AWKWARD,
    "--errors",
  ];
  const { status, stdout, stderr } = machine.record([...flags, "-F", "do_mkdirat", "--", ...command]);
  expect([status, stdout, readFileSync(`${root}/words`, "utf8")]).toEqual([7, GRAPH, `${AWKWARD}--errors`]);
  expect(stderr).toBe(
    "function_graph\nfgraph: 2 calls recorded; no records lost; this kernel records no return values or arguments\n",
  );
  expect([machine.settings(), readdirSync(`${root}/run`)]).toEqual([SETTINGS, []]);
  if (wanted !== null) expect(readFileSync(`${root}/arguments`, "utf8")).toBe(`${wanted}\n`);
});

test("the script does the same by itself", () => {
  const machine = standIn();
  const { status, stdout, stderr } = shell(
    `fgraph record --script -F do_mkdirat -- echo hello > ${machine.root}/trace.sh; sh ${machine.root}/trace.sh | fgraph`,
    { env: machine.env },
  );
  expect([status, stdout, stderr, machine.settings()]).toEqual([0, GRAPH, "hello\n", SETTINGS]);
});

test("any other name than .dat gets the kernel's text, and a loss names the flag that helps", () => {
  const machine = standIn({ "per_cpu/cpu0/stats": "entries: 3\noverrun: 12" });
  const { stderr } = machine.record(["--for", "1ms", "--buffer", "4M", "-o", `${machine.root}/saved`]);
  expect(stderr).toContain("12 records lost: try --buffer 16M");
  expect(cli([`${machine.root}/saved`]).stdout).toBe(GRAPH);
});

test.each([
  [{ available_tracers: "nop" }, [], "CONFIG_FUNCTION_GRAPH_TRACER"],
  [{ "../proc/sys/kernel/ftrace_enabled": "0" }, [], "sysctl kernel.ftrace_enabled=1"],
  [{}, ["-o", "/tmp/never-written.dat"], "kptr_restrict"],
  [{ current_tracer: "function", tracing_on: "1" }, [], "is in use, with the tracer function"],
  [{ "../run/fgraph-record/pid": "" }, [], "to clear that, run: sh "],
  [{}, ["-p", "4194999"], "no task with pid 4194999"],
])("%j %j is refused in one line, and the command does not run", (changes, flags, message) => {
  const machine = standIn(changes);
  const before = machine.settings();
  const { status, stderr } = machine.record([...flags, "--", "touch", `${machine.root}/ran`]);
  expect([status, stderr.split("\n").length, stderr]).toEqual([1, 2, expect.stringContaining(message)]);
  expect([machine.settings(), existsSync(`${machine.root}/ran`)]).toEqual([before, false]);
});

test("no tracefs is one line with the way out", () => {
  const machine = standIn();
  rmSync(`${machine.root}/tracing`, { recursive: true });
  expect(machine.record([]).stderr).toContain("mount -t tracefs");
});

test.each([
  ["--ssh=-oProxyCommand=x"],
  ["-F", "a b"],
  ["-F", "!vfs_read"],
  ["-F", "f:traceoff"],
  ["-e", "a;b"],
  ["--ssh", "a", "--adb"],
  ["--buffer", "9"],
])("%s %s is a wrong command line", (...flags) => {
  expect(standIn().record(flags).status).toBe(2);
});

test.each([1, 3, 7, 100])("the script's output is split the same in chunks of %d", async (size) => {
  let text = "";
  for await (const piece of splitParts(stream("@t a 1 2\nx@y@@t b\n@t c\nz\n", [size]), "@t"))
    text += Buffer.isBuffer(piece) ? piece : `<${piece.name}|${piece.words}>`;
  expect(text).toBe("<a|1 2>x@y@<b|><c|>z\n");
});
