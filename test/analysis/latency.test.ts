import { readFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { parseFilter } from "../../src/analysis/filter/expression.ts";
import { TextEvent } from "../../src/parse/text/bodies/event-fields.ts";
import { casePath, caseRows } from "../support/cases.ts";
import { event } from "../support/printers.ts";
import { cli, json, live, scratch } from "../support/run.ts";

/** Each is "microseconds cpu pid text", or a whole line. */
const trace = (...steps) =>
  steps
    .map((step) =>
      /^\d/.test(step)
        ? step.replace(/^(\d+) (\d) (\d+) (.*)/, (_, us, cpu, pid, text) =>
            event(`t${pid}-${pid}`, cpu, Number(us), text),
          )
        : `${step}\n`,
    )
    .join("");
const latency = (args, ...steps) => json(`latency --json ${args}`, trace(...steps));
const totals = (args, ...steps) =>
  latency(args, ...steps).rows.map(({ name, count, totalNs }) => `${name}: ${count} ${totalNs / 1000}`);
const switchTo = (from, state, to) =>
  `sched_switch: prev_comm=t${from} prev_pid=${from} prev_prio=120 prev_state=${state} ==> next_comm=t${to} next_pid=${to} next_prio=120`;

describe("the engine", () => {
  test("gives each neighbouring pair of a chain a row", () => {
    expect(totals("-e a -e b -e c", "0 0 1 a: x", "5 0 2 a: x", "10 1 1 b: x", "30 1 1 c: x", "45 0 2 b: x")).toEqual([
      "a -> b: 2 50",
      "b -> c: 1 20",
    ]);
  });

  test("takes several events in a step, each with its filter and key", () => {
    expect(
      totals(
        "-e a/n>1/key=id/,s:b//key=other/ -e c --key id",
        "0 0 1 a: id=1 n=2",
        "1 0 1 a: id=2 n=0",
        "2 0 1 b: other=003",
        "10 0 2 c: id=1",
        "11 0 2 c: id=2",
        "22 0 2 c: id=0x3",
      ),
    ).toEqual(["a,b -> c: 2 30"]);
  });

  test("times an event against its next with --cycle", () => {
    expect(totals("-e a --cycle --key cpu", "0 0 1 a: x", "3 1 1 a: x", "10 0 1 a: x", "30 0 1 a: x")).toEqual([
      "a -> a: 2 30",
    ]);
  });

  test("lets a later start replace a waiting one", () => {
    const result = latency("-e a -e b --unpaired", "0 0 1 a: x", "7 0 1 a: x", "10 0 1 b: x", "12 0 1 a: x");
    expect(result.rows).toMatchObject([{ count: 1, maxNs: 3000, unpaired: 2 }]);
    expect(result.unpaired.map(({ reason }) => reason)).toEqual(["replaced", "open"]);
  });

  test("never pairs across a loss, but spares other CPUs where the key is the CPU", () => {
    const steps = ["0 0 1 a: x", "1 1 2 a: x", "CPU:0 [LOST 3 EVENTS]", "10 0 1 b: x", "21 1 2 b: x"];
    expect(totals("-e a -e b --key cpu", ...steps)).toEqual(["a -> b: 1 20"]);
    expect(totals("-e a -e b --key pid", ...steps)).toEqual([]);
  });

  test("sorts events that are a little out of order, and never gives a negative time", () => {
    expect(totals("-e a -e b", "10 1 1 b: x", "4 0 1 a: x")).toEqual(["a -> b: 1 6"]);
    const result = latency("-e a -e b --unpaired", "900000 0 1 a: x", "10 1 1 b: x");
    expect(result).toMatchObject({ rows: [], unpaired: [{ reason: "out of order" }] });
  });

  test("refuses more starts that never end than --max-held, in a small heap", () => {
    const input =
      Array.from({ length: 300_000 }, (_, index) => event("t-1", 0, index, `a: id=${index}`)).join("") +
      trace("300000 0 1 b: id=299999");
    const { status, stderr } = cli("latency -e a -e b --key id --detail --max-held 2000 --json", {
      input,
      env: { NODE_OPTIONS: "--max-old-space-size=48" },
    });
    expect([status, stderr]).toEqual([1, expect.stringMatching(/more than 2,000 .*raise --max-held/)]);
  });

  test.each([
    ["-e a -e bb", "the trace has no event bb; it has a, b"],
    ["-e a/idd==1/ -e b", 'a has no field "idd"; it has id, cpu, pid'],
    ["-e a/process.exit()/ -e b", "in the filter"],
    ["-e a", "two or more steps"],
  ])("refuses %s", (args, message) => {
    const { status, stderr } = cli(`latency ${args}`, { input: trace("0 0 1 a: id=1", "1 0 1 b: id=1") });
    expect(stderr).toContain(message);
    expect(status).toBe(2);
  });
});

test.each([
  ["n == 5", true],
  ["n != 0x5", false],
  ["n >= 5 && n < 6", true],
  ["n > 9 || n & 4", true],
  ["n == 1 && n == 2 || n == 5", true],
  ['!(comm ~ "Web *") || n == 0', false],
  ["comm == 'Web Content'", true],
  ["ret < 0", true],
  ["prev_state == 2", true],
])("the filter %s is %s", (text, expected) => {
  const { fields } = new TextEvent("sched_switch", "n=005 comm=Web Content ret=0xfffffffffffffffe prev_state=D");
  expect(parseFilter(text)((name) => fields.get(name))).toBe(expected);
});

test("a filter with an endless pattern is refused", () => {
  expect(() => parseFilter(`comm ~ "${"[a]x".repeat(20_000)}"`)).toThrow("a pattern is longer than 1024");
});

describe("presets", () => {
  test("syscalls has a row for each call, with its errors, and forgets a task that exits", () => {
    const steps = [
      "0 0 1 sys_enter: NR 0 (1)",
      "4 0 1 sys_exit: NR 0 = -11",
      "5 0 1 sys_enter: NR 0 (1)",
      "6 0 1 sys_exit: NR 0 = 9",
      "7 0 1 sys_enter: NR 1 (1)",
      "8 0 2 sched_process_free: comm=t1 pid=1 prio=120",
      "99 0 1 sys_exit: NR 56 = 0",
    ];
    expect(latency("syscalls", ...steps).rows).toMatchObject([{ name: "read", count: 2, errors: 1, totalNs: 5000 }]);
    expect(latency("syscalls --arch arm64", ...steps).rows).toMatchObject([{ name: "io_setup" }]);
  });

  test("rundelay starts at a wakeup or a preemption, but not for a task that is on a CPU", () => {
    const wake = (pid) => `sched_wakeup: comm=t${pid} pid=${pid} prio=120 target_cpu=000`;
    const steps = [
      `0 0 0 ${switchTo(0, "R", 1)}`,
      `1 1 9 ${wake(1)}`,
      `2 1 9 ${wake(2)}`,
      `10 0 1 ${switchTo(1, "R+", 2)}`,
      `30 0 2 ${switchTo(2, "S", 1)}`,
    ];
    expect(latency("rundelay", ...steps).rows).toMatchObject([
      { task: "t1-1", count: 1, maxNs: 20_000, unpaired: 0 },
      { task: "t2-2", maxNs: 8000 },
    ]);
  });

  test("rundelay --detail follows a migration, and says who held each CPU", () => {
    const steps = [
      `0 0 1 ${switchTo(1, "R", 2)}`,
      "10 0 2 sched_migrate_task: comm=t1 pid=1 prio=120 orig_cpu=0 dest_cpu=1",
      "11 0 2 elsewhere: x",
      `15 1 3 ${switchTo(3, "S", 4)}`,
      `45 1 4 ${switchTo(4, "S", 1)}`,
    ];
    const [slow] = latency("rundelay --detail", ...steps).slow;
    expect(slow.holders).toEqual([
      { cpu: 1, task: "t4-4", ns: 30_000 },
      { cpu: 0, task: "t2-2", ns: 10_000 },
      { cpu: 1, task: "t3-3", ns: 5000 },
    ]);
    expect(slow.lines.join()).not.toContain("elsewhere");
  });

  test("softirq and irq have a row for each vector and handler", () => {
    const steps = [
      "0 0 0 softirq_entry: vec=3",
      "1 1 0 irq_handler_entry: irq=24 name=eth0",
      "3 1 0 irq_handler_exit: irq=24 ret=handled",
      "9 0 0 softirq_exit: vec=3",
    ];
    expect([...totals("softirq", ...steps), ...totals("irq", ...steps)]).toEqual(["NET_RX: 1 9", "eth0: 1 2"]);
  });

  test("kmem counts bytes and objects by call site or by stack", () => {
    const alloc = (us, ptr) => `${us} 0 1 kmalloc: call_site=f+0x2c/0x90 ptr=${ptr} bytes_req=24 bytes_alloc=32`;
    const steps = [
      alloc(0, "00000000a1"),
      "0 0 1 <stack trace>",
      " => f",
      " => g",
      alloc(1, "00000000b2"),
      "9 1 2 kfree: call_site=h+0x1/0x9 ptr=00000000a1",
    ];
    expect(latency("kmem", ...steps).rows).toMatchObject([
      {
        name: "f+0x2c",
        allocated: 2,
        allocatedBytes: 64,
        freed: 1,
        freedBytes: 32,
        outstanding: 1,
        outstandingBytes: 32,
        maxNs: 9000,
      },
    ]);
    expect(latency("kmem --by stack", ...steps).rows).toMatchObject([
      { name: "f+0x2c", outstanding: 1 },
      { name: "f <- g", freed: 1 },
    ]);
    expect(cli("latency kmem samples/syscall-events.txt").stderr).toContain(
      "nothing can be paired: the kernel printed pointers as (____ptrval____)",
    );
  });
});

describe("output", () => {
  const steps = [
    "0 0 1 early: x",
    "100 0 1 a: x",
    "110 1 2 other: x",
    "120 0 1 mine: x",
    "200 0 1 b: x",
    "210 0 1 late: x",
    "300 0 1 a: x",
    "301 0 1 b: x",
  ];
  const shown = (args) =>
    latency(`-e a -e b --than 50us ${args}`, ...steps).slow.map(({ lines }) =>
      lines.map((line) => /(\w+): x/.exec(line)[1]).join(" "),
    );

  test("--than prints slow pairs, and --detail what lay between and around them", () => {
    expect(shown("")).toEqual(["a b"]);
    expect(shown("--detail")).toEqual(["a other mine b"]);
    expect(shown("--detail=samecpu,+20us")).toEqual(["a mine b late"]);
    expect(shown("--detail=sametask,-1ms")).toEqual(["early a mine b"]);
  });

  test("--detail draws function calls as a graph", () => {
    const input = ["|  /* a: x */", "|  f() {", "1.000 us |    g();", "3.000 us |  }", "|  /* b: x */"]
      .map((rest, us) => `1.00000${us} |  0)  t-1 |  ${rest}\n`)
      .join("");
    expect(cli("latency -e a -e b --detail", { input }).stdout).toMatch(/\| f\(\) <\n.*\| {3}g\(\) 1us\n.*\| > 3us\n/);
  });

  test("--interval prints each table as its span passes, on a pipe that stays open", async () => {
    const run = live("latency -e a -e b --interval 1s --json".split(" "));
    run.child.stdin.write(trace("0 0 1 a: x", "5 0 1 b: x", "2500000 0 1 a: x"));
    await vi.waitFor(() => expect(run.stdout).toContain("\n"), { timeout: 20_000 });
    run.child.stdin.end(trace("2500007 0 1 b: x"));
    await run.ended;
    expect(run.stdout.trim().split("\n").map(JSON.parse)).toMatchObject([
      { intervalStartNs: 100e9, rows: [{ maxNs: 5000 }] },
      { intervalStartNs: 102e9, rows: [{ maxNs: 7000 }] },
    ]);
  });

  test("the heat map has a cell for each pair, and its title stays text", () => {
    const path = `${scratch()}/map.svg`;
    cli(["latency", "-e", 'a/comm!="<b>"/', "-e", "b", "--heatmap", path], { input: trace(...steps) });
    const svg = readFileSync(path, "utf8");
    expect(svg.match(/1 pair from \w+/g)).toEqual(["1 pair from 100us", "1 pair from 1us"]);
    expect(svg).not.toContain("<b>");
  });
});

test("rundelay takes sched_waking where that is all there is", () => {
  expect(caseRows("latency rundelay", "perf-sched-record")[0]).toMatchObject({ task: "app-200", maxNs: 9e6 });
  const count = (name) => caseRows("latency rundelay --by name", name)[0].count;
  expect([count("sched.txt.gz"), count("sched-as-perf-records.txt.gz")]).toEqual([115, 114]);
  expect(cli(`latency rundelay ${casePath("rundelay-without-wakeups")}`).stderr).toContain("the trace has no wakeups");
});

test("an earlier boot's pairs are in intervals of their own", () => {
  const pair = (at) =>
    event("a-1", 0, at, "softirq_entry: vec=1 [action=TIMER]") + event("a-1", 0, at + 5, "softirq_exit: vec=1");
  const { stdout } = cli("latency softirq --interval 1s --csv", { input: pair(6e6) + pair(-25e6) });
  expect(stdout.match(/^\d+,TIMER,\d+/gm)).toEqual(["106000000000,TIMER,1", "75000000000,TIMER,1"]);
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
