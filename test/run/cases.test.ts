import { readFileSync } from "node:fs";
import { gunzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { banner, event, kernelText } from "../support/printers.ts";
import { body, calls, cli, findings, graph, json, sample } from "../support/run.ts";

const path = (name) => `test/cases/${/\.(gz|dat|bin)$/.test(name) ? name : `${name}.txt`}`;
const read = (name) => readFileSync(path(name));
const rows = (command, ...names) => json(`${command} --json ${names.map(path).join(" ")}`).rows;
const row = (command, name, wanted) => rows(command, name).find((found) => found.name === wanted);
const shape = async (input) =>
  (await calls(input)).map(({ name, depth, durationNs }) => `${depth} ${name} ${durationNs}`);

describe("a figure that the trace cannot give is unknown", () => {
  test("time off the CPU comes from the switches", async () => {
    expect(await calls(read("switched-out-with-times"))).toMatchObject([
      { offCpuNs: 80e6, irqNs: 0 },
      { offCpuNs: 80e6 },
    ]);
    expect(row("report", "sleep-in-self-cpu", "sys_nanosleep")).toMatchObject({ selfOnCpuNs: 40_000, offCpuNs: 500e6 });
  });

  test("a switch without a time leaves it unknown, with or without its event", async () => {
    const text = read("switched-out-counts-as-running").toString();
    for (const input of [text, text.replace(/.*sched_switch.*\n/g, "")]) {
      expect(await body(input, { breakdown: true })).toContain("lamp_probe; running ?, off-CPU ?, interrupts 0us");
    }
  });

  test("without switches, nothing says whether a system call slept", () => {
    const input = read("sleep-in-self-cpu")
      .toString()
      .replace(/.*sched_switch.*\n/g, "");
    expect(json("report --json", input).rows).toMatchObject([{ name: "sys_nanosleep", selfOnCpuNs: null }, {}]);
    expect(cli("report", { input }).stderr).toContain("record sched_switch");
  });

  test("nor does a graph that is cut off above the scheduler, or has no names", async () => {
    expect(await calls(kernelText("read {\n  wait 5000\n} 5001"))).toMatchObject([
      { offCpuNs: null },
      { offCpuNs: null },
    ]);
    expect(await calls(kernelText("  } 5\n} 9"))).toMatchObject([{ offCpuNs: null, irqNs: null }, { offCpuNs: null }]);
  });

  test("a sum of some of the calls says so", () => {
    const input = kernelText("  g 1\n} 4000 f\nf {\n  g 1\n} 70");
    expect(json("report --json -F f -D 1", input).rows[0]).toMatchObject({
      runningNs: 70_000,
      partial: ["selfNs", "selfOnCpuNs", "runningNs", "offCpuNs", "irqNs"],
    });
    expect(cli("report", { input }).stdout).toContain(">=70us");
    expect(cli("tree", { input }).stdout).toContain(">=69us");
  });

  test("the function tracer's calls are counted in text, and stay untimed in JSON", () => {
    expect(cli(`report ${path("wrapped-function-tracer")}`).stdout).toBe(
      "count  function\n    1  crate_lookup\n    1  crate_open\n",
    );
    expect(rows("report", "wrapped-function-tracer")[0]).toMatchObject({ count: 0, unmeasured: 1 });
  });

  test("a softirq can sleep", () => {
    expect(row("report", "rt-softirq-sleeps", "run_ksoftirqd")).toMatchObject({ offCpuNs: 4_999_000, irqNs: 0 });
  });

  test("an interrupt is what stands between its brackets", () => {
    expect(row("report", "riscv-irq", "vfs_read").irqNs).toBe(83_000);
  });

  test("collapsed indentation leaves no self times", async () => {
    expect(new Set((await calls(read("collapsed-thresh"))).map(({ selfNs }) => selfNs))).toEqual(new Set([null]));
    expect(await findings(read("collapsed-thresh"))).toHaveProperty("flattenedLines");
  });
});

describe("pairing", () => {
  const enter = (at, name = "f") => event("a-1", 0, at, `${name}_in: (${name}+0x0/0x90)`);
  const leave = (at, caller, name = "f") => event("a-1", 0, at, `${name}_out: (${caller}+0x4/0x90 <- ${name})`);

  test("a call that only its close names has that name everywhere", () => {
    expect(rows("report", "named-at-close")).toMatchObject([
      { name: "bar", totalNs: 90_000 },
      { name: "foo", totalNs: 5000 },
      {},
    ]);
  });

  test("a missed return is no recursion", async () => {
    expect(await shape(read("missed-kretprobe"))).toEqual([null, 8e6, null, 8e6, 8e6].map((ns) => `0 pump_nap ${ns}`));
    expect(rows("stacks", "missed-kretprobe")).toEqual([]);
  });

  test("thousands of them do not reach the depth limit", async () => {
    const text = Array.from(
      { length: 3000 },
      (_, n) => enter(9 * n) + enter(9 * n + 1) + leave(9 * n + 2, "main"),
    ).join("");
    const found = await calls(text);
    expect([found.length, new Set(found.map(({ depth }) => depth))]).toEqual([6000, new Set([0])]);
  });

  test.each(["f", "unprobed"])("recursion through %s stays recursion", async (caller) => {
    expect(await shape(enter(0) + enter(1) + leave(2, caller) + leave(5, "main"))).toEqual(["1 f 1000", "0 f 5000"]);
  });

  test("what was open inside the missed call ends with it", async () => {
    const text = enter(0, "g") + leave(1, "main", "g") + enter(2) + enter(3, "g") + enter(4) + leave(6, "main");
    expect(await shape(text)).toEqual(["0 g 1000", "1 g null", "0 f null", "0 f 2000"]);
  });

  test("diff names the caller under which the time changed", () => {
    expect(rows("diff", "diff-a", "diff-b")[0]).toMatchObject({
      change: "slower",
      name: "schedule",
      caller: "wait_journal",
    });
  });

  test("rundelay takes sched_waking where that is all there is", () => {
    expect(rows("latency rundelay", "perf-sched-record")[0]).toMatchObject({ task: "app-200", maxNs: 9e6 });
    const count = (name) => rows("latency rundelay --by name", name)[0].count;
    expect([count("sched.txt.gz"), count("sched-as-perf-records.txt.gz")]).toEqual([115, 114]);
    expect(cli(`latency rundelay ${path("rundelay-without-wakeups")}`).stderr).toContain("the trace has no wakeups");
  });

  test.each([[["run-a", "run-b"]], [["two-reports"]]])("nothing pairs across two recordings: %s", (names) => {
    expect(rows("latency syscalls", ...names)).toMatchObject([{ count: 1, maxNs: 10_000, unpaired: 1 }]);
  });

  test("the files of one buffer still merge", async () => {
    const files = [enter(0), leave(5e6, "main").replace("[000]", "[001]")].map((text) => `# tracer: nop\n${text}`);
    expect(await calls(files)).toMatchObject([{ durationNs: 5e9 }]);
  });

  test("an earlier boot's pairs are in intervals of their own", () => {
    const pair = (at) =>
      event("a-1", 0, at, "softirq_entry: vec=1 [action=TIMER]") + event("a-1", 0, at + 5, "softirq_exit: vec=1");
    const { stdout } = cli("latency softirq --interval 1s --csv", { input: pair(6e6) + pair(-25e6) });
    expect(stdout.match(/^\d+,TIMER,\d+/gm)).toEqual(["106000000000,TIMER,1", "75000000000,TIMER,1"]);
  });

  test("a cut last line is no call", async () => {
    expect(await graph(read("cut-function"))).not.toContain("__x64_sys(");
    expect(await findings(read("cut-function"))).toEqual({ cutLastLine: 1 });
  });

  test("a task that moves to a CPU without a banner is no hole", async () => {
    const text = `${banner(0, "x-9", "a-1")}${kernelText("f {\n  schedule {")}\n${kernelText("  } 5 schedule\n} 9 f", 1)}\n${kernelText("g 1\ng 1")}\n`;
    expect(Object.keys(await findings(text))).toEqual(["changedCpu", "orphanReturns"]);
  });
});

describe("producers", () => {
  test("system call arguments of Linux 7 stay as they were printed", async () => {
    expect(await graph(read("ev.txt.gz"))).toContain(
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
        (await calls(read(`${one}.txt.gz`))).map(({ depth, pid, state, args }) => [depth, pid, state, args === null]),
      ),
    );
    expect(found.length).toBeGreaterThan(8);
    expect(found).toEqual(wanted);
  });

  test("trace-cmd 3.4's function records keep their arguments", async () => {
    for (const name of ["fargs.txt.gz", "fargs-report34.txt.gz"])
      expect(await graph(read(name))).toMatch(/vfs_write\(file=0x\w+, buf=/);
  });

  test("a persistent buffer's text has the calls of trace-cmd's report", async () => {
    // The kernel prints the addresses of an earlier boot's modules.
    const names = async (name) =>
      (await calls(read(name))).map(({ name, depth }) => `${depth} ${name.replace(/^(0x|ext4_).*/, "module")}`).sort();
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
    expect((await shape(read(name))).join(", ")).toBe(wanted);
    expect(await findings(read(name))).toEqual({});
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
    expect((await graph(read("old-task-states.dat"))).match(/(?<=prev_state=)\S+/g)).toEqual(["x", "D|K", "S"]);
  });

  test("events without name=value have fields, and a key can have several", () => {
    const command = "latency -e block_rq_issue -e block_rq_complete/key=dev,sector/ --key dev,sector";
    expect(rows(command, "block-events-no-fields")).toMatchObject([{ minNs: 300_000, maxNs: 9e6 }]);
    expect(rows(command, "ev.txt.gz")).toMatchObject([{ count: 9 }]);
  });

  test("old scheduler events, and Android's long names", () => {
    expect(rows("latency rundelay", "old-sched-text")).toMatchObject([{ maxNs: 250_000 }]);
    expect(rows("latency rundelay", "long-task-name")).toMatchObject([{ maxNs: 700_000 }, { maxNs: 50_000 }]);
  });

  test("atrace -z, and a systrace page", async () => {
    expect(json(`info --json ${path("atrace-compressed.bin")}`).events).toEqual({ sched_switch: 5 });
    const page = `<!DOCTYPE html>\n<title>Android System Trace</title>\n<script class="trace-data">\n# tracer: nop\n${read("atrace-slices")}</script>\n`;
    expect(await shape(page)).toEqual(await shape(read("atrace-slices")));
  });
});

describe("pastes", () => {
  test.each(["tabs-kprobes", "html-kprobes"])("%s reads as the clean file", async (name) => {
    expect(await graph(read(name))).toBe(await graph(sample("kprobes.txt")));
  });

  test.each(["+", "+ * ", "// ", "Dec 25 10:00:00 host run.sh[812]: "])(
    "the prefix %j is taken off",
    async (prefix) => {
      const text = gunzipSync(read("probes-boot.txt.gz")).toString();
      for (const clean of [text, sample("mkdir.txt")])
        expect(await graph(clean.replace(/^(?=.)/gm, prefix))).toBe(await graph(clean));
    },
  );
});

test("the detail of each of many pairs holds only its own key", () => {
  const events = (name, from) =>
    Array.from({ length: 5000 }, (_, n) =>
      event("a-1", 0, from + n, `${name}: call_site=f ptr=0x${(4096 + n).toString(16)}`),
    ).join("");
  const { slow } = json(
    "latency kmem --than 1ms --detail=samekey --json",
    events("kmalloc", 0) + events("kfree", 5000),
  );
  expect([slow.length, new Set(slow.map(({ lines }) => lines.length))]).toEqual([5000, new Set([2])]);
});
