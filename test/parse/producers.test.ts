import { describe, expect, test } from "vitest";
import { latency } from "../../src/index.ts";
import { callInCase, callsInCase, casePath, caseRows, readCase, shapeOf } from "../support/cases.ts";
import { event, kernelText } from "../support/printers.ts";
import { calls, findings, graph, json } from "../support/run.ts";

test("system call arguments of Linux 7 stay as they were printed", async () => {
  expect(await graph(readCase("ev.txt.gz"))).toContain(
    'sys_openat(dfd=4294967196, filename=44028696 "/dev/null", flags=O_WRONLY|O_CREAT|O_TRUNC, mode=0666)',
  );
  const text = event("a-1", 0, 0, 'sys_write(fd: 1, buf: 0x29 (61:22:2c:20:62:3a:20:31) "a", b: 1", count: 8)');
  expect((await calls(text))[0].args).toBe('fd=1, buf=0x29 (61:22:2c:20:62:3a:20:31) "a", b: 1", count=8');
});

test.each([
  ["ev-fields", "ev"],
  ["ev-verbose", "ev"],
  ["ev-report34", "ev"],
  ["probes-boot-report34", "probes-boot"],
])("%s has the calls of %s", async (name, plain) => {
  const [found, wanted] = await Promise.all(
    [name, plain].map(async (one) =>
      (await calls(readCase(`${one}.txt.gz`))).map(({ depth, pid, state, args }) => [depth, pid, state, args === null]),
    ),
  );
  expect(found.length).toBeGreaterThan(8);
  expect(found).toEqual(wanted);
});

test("trace-cmd 3.4's function records keep their arguments", async () => {
  for (const name of ["fargs.txt.gz", "fargs-report34.txt.gz"])
    expect(await graph(readCase(name))).toMatch(/vfs_write\(file=0x\w+, buf=/);
});

test("a persistent buffer's text has the calls of trace-cmd's report", async () => {
  // The kernel prints the addresses of an earlier boot's modules.
  const names = async (name) =>
    (await calls(readCase(name)))
      .map(({ name, depth }) => `${depth} ${name.replace(/^(0x|ext4_).*/, "module")}`)
      .sort();
  expect(await names("persist.txt.gz")).toEqual(await names("persist-report34.txt.gz"));
  expect(await names("persist.txt.gz")).toHaveLength(73);
});

test.each([
  ["persistent-6.12-layout", "1 vfs_write 176092, 0 ksys_write 196641"],
  ["tracecmd34-depth-retaddr", "1 rw_verify_area 250, 0 vfs_read 12480"],
  ["retval-without-name", "1 dock_id 500, 0 dock_attach 4000"],
  ["optee-graph", "1 seal_check 3500, 2 seal_round 20000, 1 seal_hash 26000, 0 seal_entry 33000"],
  ["atrace-slices", "1 layoutRows 3000000, 0 paintScene 10000000"],
  ["annotated-lines", "1 gate_check 400, 1 gate_motor_wait 7200000, 1 gate_log 300, 0 gate_open 7203000"],
  ["comment-prefix", "1 oven_relay 1250, 0 oven_on 12000"],
  ["wrapped-trace-cmd", "1 shelf_count 410, 1 shelf_push 6200, 0 shelf_fill 9100"],
  ["wrapped-function-tracer", "2 crate_lookup null, 1 crate_open null, 0 crate_ioctl null"],
])("%s", async (name, wanted) => {
  expect((await shapeOf(readCase(name))).join(", ")).toBe(wanted);
  expect(await findings(readCase(name))).toEqual({});
});

test("trace-cmd 3.4's raw functions and its dots for no arguments", async () => {
  const text =
    event("a-1", 0, 0, "function: ip=f parent_ip=g args=ARRAY[]") + event("a-1", 0, 1, "function: h(...) <-- f");
  expect(await calls(text)).toMatchObject([{ name: "h", parent: "f", args: null }, { name: "f", parent: "g" }, {}]);
});

test("one space for a level is refused", async () => {
  await expect(calls(kernelText("f {\n g {\n  h 1\n } 2\n} 3"))).rejects.toThrow("indented by one space");
});

test("an old kernel's task states are those of its own format", async () => {
  expect((await graph(readCase("old-task-states.dat"))).match(/(?<=prev_state=)\S+/g)).toEqual(["x", "D|K", "S"]);
});

test("events without name=value have fields, and a key can have several", () => {
  const command = "latency -e block_rq_issue -e block_rq_complete/key=dev,sector/ --key dev,sector";
  expect(caseRows(command, "block-events-no-fields")).toMatchObject([{ minNs: 300_000, maxNs: 9e6 }]);
  expect(caseRows(command, "ev.txt.gz")).toMatchObject([{ count: 9 }]);
});

test("old scheduler events, and Android's long names", () => {
  expect(caseRows("latency rundelay", "old-sched-text")).toMatchObject([{ maxNs: 250_000 }]);
  expect(caseRows("latency rundelay", "long-task-name")).toMatchObject([{ maxNs: 700_000 }, { maxNs: 50_000 }]);
});

test("atrace -z, and a systrace page", async () => {
  expect(json(`info --json ${casePath("atrace-compressed.bin")}`).events).toEqual({ sched_switch: 5 });
  const page = `<!DOCTYPE html>\n<title>Android System Trace</title>\n<script class="trace-data">\n# tracer: nop\n${readCase("atrace-slices")}</script>\n`;
  expect(await shapeOf(page)).toEqual(await shapeOf(readCase("atrace-slices")));
});

test("a cut last line is no call", async () => {
  expect(await graph(readCase("cut-function"))).not.toContain("__x64_sys(");
  expect(await findings(readCase("cut-function"))).toEqual({ cutLastLine: 1 });
});

describe("names and times are true", () => {
  test("of a module that was unloaded", async () => {
    const names = (await callsInCase("gone-module.dat")).map(({ name }) => name);
    expect(names.filter((name) => /^(?:crank|__this)/.test(name))).toEqual(["crank_turn"]);
  });

  test("of arm64's system calls", async () => {
    const { rows } = await latency(casePath("arm64-numbers.txt"), { preset: "syscalls" });
    expect(rows.map(({ name }) => name)).toContain("read");
  });

  test("of a leaf whose task was on another CPU meanwhile", async () => {
    expect(await callInCase("moved-inside-a-leaf.txt", "kiln_heat")).toMatchObject({ parent: "kiln_hop" });
  });
});
