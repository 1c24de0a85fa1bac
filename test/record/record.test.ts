import { chmodSync, existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { expect, test } from "vitest";
import { Layout } from "../../src/parse/dat/layout.ts";
import { DatWriter, mergeCmdlines, mergeSymbols } from "../../src/record/dat-writer.ts";
import { splitParts } from "../../src/record/parts.ts";
import { cli, graph, shell, stream } from "../support/run.ts";
import { GRAPH, SETTINGS, standIn } from "../support/stand-in.ts";

/** Stands in for ssh or adb: it notes its arguments, and runs the shell here. */
function remote({ root }, name) {
  writeFileSync(`${root}/${name}`, `#!/bin/sh\necho "$@" > ${root}/arguments\nexec sh\n`);
  chmodSync(`${root}/${name}`, 0o755);
}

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

test("a stuck task that exits before its name is read does not get the name of the one before", () => {
  const { root, record } = standIn({
    "../proc/kallsyms": "ffffffff81000000 T _text",
    "../proc/7/task/7/stat": "7 (first) D 1",
    "../proc/7/task/7/stack": "[<0>] io_schedule+0x12/0x40",
    "../proc/7/task/7/comm": "first",
    "../proc/8/task/8/stat": "8 (second) D 1",
    "../proc/8/task/8/stack": "[<0>] jbd2_log_wait_commit+0xd8/0x140 [jbd2]\n[<0>] do_fsync+0x39/0x70",
    "per_cpu/cpu0/trace_pipe_raw": "",
    trace_marker: "",
  });
  record(["--for", "1ms", "-o", `${root}/saved.dat`]);
  const lastMarker = readFileSync(`${root}/tracing/trace_marker`, "utf8");
  expect(lastMarker).toBe("task_stack: pid=8 frames=jbd2_log_wait_commit,do_fsync comm=\n");
});

test.each([
  ["by its bytes", { buffer_subbuf_size_kb: "4" }, "100000", 24],
  ["by its records, where that gives more", { buffer_subbuf_size_kb: "4" }, "11000", 3],
  ["by its records, where the bytes have wrapped", { buffer_subbuf_size_kb: "4" }, "4294967000", 3],
  ["by its records, where the kernel may count bytes that were read", {}, "100000", 3],
])("a buffer's pages are counted %s", (_, files, bytes, pages) => {
  const { root, record } = standIn({
    ...files,
    "../proc/kallsyms": "ffffffff81000000 T _text",
    "per_cpu/cpu0/stats": `entries: 900\noverrun: 0\nbytes: ${bytes}`,
    "per_cpu/cpu0/trace_pipe_raw": "",
  });
  writeFileSync(`${root}/dd`, `#!/bin/sh\necho "$@" >> ${root}/reads\n`, { mode: 0o755 });
  record(["--for", "1ms", "-o", `${root}/saved.dat`]);
  expect(/bs=4096 count=(\d+)/.exec(readFileSync(`${root}/reads`, "utf8"))[1]).toBe(String(pages));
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

test.each([
  [["-F", "do_mkdirat"], "set_graph_function"],
  [["--only", "-F", "do_mkdirat"], "set_ftrace_filter"],
])("%j goes into %s", (flags, file) => {
  const machine = standIn({ set_ftrace_filter: "" });
  const { stderr } = machine.record([...flags, "--", "cat", `${machine.root}/tracing/${file}`]);
  expect(stderr).toMatch(/^do_mkdirat\.\*\ndo_mkdirat\nfgraph: /);
});

test.each(["TERM", "HUP", "QUIT"])("SIG%s keeps what was recorded, ends the command, and restores", (signal) => {
  const { root, env, settings } = standIn();
  const { stderr } = shell(
    `set -m; node bin/fgraph.js record -o ${root}/saved -- sh -c 'touch ${root}/runs; exec sleep 50' &
     until [ -e ${root}/runs ]; do sleep 0.05; done; kill -${signal} $!; wait`,
    { env },
  );
  expect(stderr).toMatch(/2 calls recorded in .*saved.*got SIGTERM/);
  expect([cli([`${root}/saved`]).stdout, settings()]).toEqual([GRAPH, SETTINGS]);
});

test("a command that cannot start leaves the old file", () => {
  const { root, record } = standIn();
  writeFileSync(`${root}/saved`, "old");
  expect(record(["-o", `${root}/saved`, "--", "no-such-program"]).status).toBe(127);
  expect(readFileSync(`${root}/saved`, "utf8")).toBe("old");
});

test("a flag that cannot shape what is saved is refused", () => {
  const { root, record } = standIn();
  const { status, stderr } = record(["-t", "1ms", "-o", `${root}/saved`, "--", "true"]);
  expect([status, stderr]).toEqual([2, expect.stringContaining("--min-time does not change what is saved")]);
});

test("names that the kernel has forgotten are kept, but for a page that two modules have had", () => {
  const merged = (merge, ...lists) => merge(lists.map((list) => Buffer.from(list))).toString();
  expect(merged(mergeCmdlines, "7 early\n8 sh\n", "8 cat\n")).toBe("7 early\n8 cat\n");
  expect(
    merged(mergeSymbols, "ff001000 T start\nff100010 t gone\t[a]\nff200010 t first\t[b]\n", "ff200020 t second\t[c]\n"),
  ).toBe("ff001000 T start\nff100010 t gone\t[a]\n");
});

test.each([
  [1, 2, "01 04 00001000"],
  [2, 1, "00 08 00100000"],
])("a trace.dat has the word size and byte order of ELF class %d and order %d", (elfClass, order, head) => {
  const writer = new DatWriter();
  const parts = [
    ["elf", "", Buffer.from([0x7f, 69, 76, 70, elfClass, order])],
    ["page-bytes", "4096", ""],
    ["format", "ftrace", "name: print"],
    ["format", "sched", "name: sched_switch"],
    ["stats", "0", "entries: 0"],
  ];
  for (const [name, words, bytes] of parts) {
    writer.begin(name, words);
    writer.add(Buffer.from(bytes));
  }
  const file = Buffer.concat([...writer.write()]);
  expect(file.toString("hex", 12, 18)).toBe(head.replaceAll(" ", ""));
  // The formats of ftrace have a section of their own.
  expect(["sched\0", "ftrace\0"].map((system) => file.includes(system))).toEqual([true, false]);
});

test("the start of a page that never came is left out, after megabytes of whole ones too", () => {
  const writer = new DatWriter();
  const parts = [
    ["elf", "", Buffer.from([0x7f, 69, 76, 70, 2, 1])],
    ["page-bytes", "4096", ""],
    ["stats", "0", "entries: 0"],
    ["pages", "0", Buffer.concat([Buffer.alloc(300 * 4096, 1), Buffer.from("half a page")])],
  ];
  for (const [name, words, bytes] of parts) {
    writer.begin(name, words);
    writer.add(Buffer.from(bytes));
  }
  const file = Buffer.concat(Array.from(writer.write(), (piece) => Buffer.from(piece)));
  expect([file.includes(Buffer.alloc(300 * 4096, 1)), file.includes("half")]).toEqual([true, false]);
});

test("records in the top buffer are copied first, and a trace that someone has stopped is left alone", () => {
  const [running, stopped] = ["1", "0"].map((isOn) => standIn({ trace: "evidence", tracing_on: isOn }));
  const copy = / now in (.*)/.exec(running.record(["--", "true"]).stderr)[1];
  expect(readFileSync(copy, "utf8")).toBe("evidence\n");
  expect(stopped.record(["--", "true"]).stderr).toContain("has records that would be lost");
  expect(readFileSync(`${stopped.root}/tracing/trace`, "utf8")).toBe("evidence\n");
});

test("what the script has sent becomes a trace.dat that reads as its source does", async () => {
  const source = readFileSync("test/cases/released.dat");
  const layout = await Layout.read({ size: source.length, read: (at, length) => source.subarray(at, at + length) });
  const writer = new DatWriter();
  const send = (name, words, bytes = "") => {
    writer.begin(name, String(words));
    writer.add(Buffer.from(bytes));
  };
  const sendFormats = (block, system) => {
    for (let left = block.u32(); left > 0; left--) send("format", system, block.bytes(block.u64()));
  };
  send("elf", "", [0x7f, 69, 76, 70, 2, 1]);
  send("page-bytes", 4096);
  const [headers, systems, symbols, names] = ["headers", "event formats", "kallsyms", "command names"].map((name) =>
    layout.block(name),
  );
  send(headers.name(), "", headers.bytes(headers.u64()));
  sendFormats(layout.block("ftrace formats"), "ftrace");
  for (let left = systems.u32(); left > 0; left--) sendFormats(systems, systems.name());
  send("kallsyms", "", symbols.bytes(symbols.u32()));
  send("saved_cmdlines", "", names.bytes(names.u64()));
  for (const { cpu, offset, size } of layout.buffers[0].cpus.toReversed()) {
    send("stats", cpu, "entries: 0");
    // In two pieces, and with the start of a page that never came.
    send("pages", cpu, source.subarray(offset, offset + 100));
    send("pages", cpu, Buffer.concat([source.subarray(offset + 100, offset + size), Buffer.alloc(50, 7)]));
  }
  const written = Buffer.concat(Array.from(writer.write(), (piece) => Buffer.from(piece)));
  const drawn = await graph(written, { events: true, noArgs: true });
  expect(drawn.split("\n").length).toBeGreaterThan(100);
  expect(drawn).toBe(await graph(source, { events: true, noArgs: true }));
  expect(written.includes("ftrace\0")).toBe(false);
});

const settingsOf = (...words) =>
  Object.fromEntries(
    Array.from(
      cli(["record", "--script", ...words])
        .stdout.split("\n\n")[0]
        .matchAll(/^(\w+)='?(.*?)'?$/gm),
      ([, name, value]) => [name, value],
    ),
  );

test.each([
  [["--cpu", "0,33"], { cpu_mask: "2,00000001" }],
  [["-F", "disk_read [my-disk]", "-N", "tick*"], { functions: "disk_read:my_disk", notrace: "tick*", only: "0" }],
  [["-e", "sched:*", "-e", "block:block_rq_issue/bytes>4096/"], { filter1: "", filter2: "bytes>4096" }],
  [["--only", "-F", "f", "--for", "1500ms"], { only: "1", wanted_tracer: "function_graph", seconds: "1.500" }],
  [[], { seconds: "", condition: "", depth: "0" }],
])("the script for %j has %j", (words, wanted) => {
  expect(settingsOf(...words)).toMatchObject(wanted);
});

test.each([
  ["exit 255", "ssh could not start a shell on the target"],
  ["exit 127", "cannot run ssh; install it"],
])("an ssh that does %s", (body, message) => {
  const { root, record } = standIn();
  writeFileSync(`${root}/ssh`, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  expect(record(["--ssh", "board", "--", "true"])).toMatchObject({ status: 1, stderr: `fgraph: ${message}\n` });
});

test("a command that a signal ends has the shell's status for that, and keeps variables of any name", () => {
  const { env } = standIn();
  expect(cli(["record", "--", "sh", "-c", "kill -USR1 $$"], { env }).status).toBe(138);
  expect(cli(["record", "--", "printenv", "a.b"], { env: { ...env, "a.b": "kept" } }).stderr).toMatch(/^kept\n/);
});
