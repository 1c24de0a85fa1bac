import { gzipSync } from "node:zlib";
import { describe, expect, test } from "vitest";
import { readCalls } from "../../src/index.ts";
import { event, kernelText } from "../support/printers.ts";
import { body, calls, findings, graph, lines, sample, stream } from "../support/run.ts";

test.each([
  [
    "old flags without a bar",
    "  0 us |   0)  bash-15  |  dNh5  0.304 us    |    f();",
    { name: "f", pid: 15, depth: 1, durationNs: 304 },
  ],
  ["a mark that starts the line", "# 1234.567 us |  f();", { name: "f", cpu: null, durationNs: 1234567 }],
  ["a module", " 3)   0.145 us    |  f [kvm_intel]();", { name: "f", module: "kvm_intel" }],
  ["a raw address", " 3)   0.145 us    |  0xffffffffc0a01000();", { name: "0xffffffffc0a01000" }],
  ["a ppc64 name", " 0)   3.168 us    |  .__rcu_read_lock();", { name: ".__rcu_read_lock" }],
  [
    "everything new",
    " 3)   0.081 us    |  f(a=?0x1, ...); /* <-g+0x48/0x3b0 [m] ret=true */",
    { args: "a=?0x1, ...", retval: "true" },
  ],
  [
    "trace-cmd 3.4",
    " fgraph_retaddr_entry:   0.748 us   |    f(v=6); /* <-g */ (ret=0x1)",
    { name: "f", depth: 1, retval: "0x1" },
  ],
  [
    "trace-cmd --ts-diff",
    "cat-4  [001]   8.000104: (+12)    funcgraph_entry:  0.250 us |  f();",
    { name: "f", startNs: 8000104000 },
  ],
  [
    "a trace-cmd instance",
    "side:    cat-4  [001]   8.000104: funcgraph_entry:  0.250 us |  f();",
    { name: "f", comm: "cat" },
  ],
  [
    "a real-time trace-cmd -l",
    "hackbenc-56308  18d..10 164395.064073: funcgraph_entry:  0.250 us |  f();",
    { cpu: 18, pid: 56308 },
  ],
  [
    "a clock that counts",
    "cat-4  [001]       12345: funcgraph_entry:  0.250 us |  f();",
    { startNs: null, durationNs: 250 },
  ],
  ["a tgid", "a b-7   (      7) [002] ..... 1.000001: f+0x4/0x90 [m] <-0", { name: "f", module: "m", comm: "a b" }],
  ["columns cut down to the time", "2315.979009: funcgraph_entry:  0.084 us   |  f();", { name: "f", pid: null }],
])("a line with %s", async (_, line, expected) => {
  expect((await calls(line))[0]).toMatchObject(expected);
});

describe("text that was passed on", () => {
  const clean = kernelText("outer {\n  inner {\n    leaf 1\n  } 2 inner\n} 3\n");
  const shape = async (text) => (await calls(text)).map(({ name, parent, depth }) => `${parent}>${name} ${depth}`);

  test.each([
    ["without any column", (text) => text.replace(/^.*\| {2}/gm, "")],
    ["without any column, indented among prose", (text) => `See:\n\n${text.replace(/^.*\| {2}/gm, "    ")}\nThanks\n`],
    ["with tabs for spaces", (text) => text.replace(/(.{0,6}?) {2,}(?<=^(?:.{8})+)/gm, "$1\t")],
    ["wrapped at a space", (text) => text.replace("inner() {", "inner()\n{").replace("/* inner */", "/* inner\n*/")],
    ["wrapped in a name", (text) => text.replace("leaf", "le\naf")],
    ["with collapsed spaces", (text) => text.replace(/ +/g, " ")],
  ])("%s", async (_, change) => {
    expect(change(clean)).not.toBe(clean);
    expect(await shape(change(clean))).toEqual(await shape(clean));
  });

  test("a line wrapped in its indentation has lost its depth, which is said", async () => {
    expect(await findings(clean.replace("|      leaf", "|\nleaf"))).toEqual({ wrappedLines: 1 });
  });

  test("an event wrapped after its columns is rebuilt", async () => {
    const text = event("cat-7", 0, 0, "in: (f+0x0/0x90)") + event("cat-7", 0, 5, "out: (g+0x1/0x9 <- f)");
    expect(await body(text.replace(": in", ":\nin"))).toBe("f() 5us\n");
  });

  test("an added space keeps the tree, and is said to make its depths unsure", async () => {
    const notices = [];
    const read = await calls(clean.replaceAll("|", "| "), { onAccount: (account) => notices.push(...account.notices) });
    expect(read.map(({ parent }) => parent)).toEqual(["inner", "outer", null]);
    expect(notices).toEqual([expect.stringContaining("may be off by one")]);
  });

  test("two recordings in one file do not share their stacks", async () => {
    const text = `# tracer: function_graph\n${kernelText("a {\n")}# tracer: function_graph\n${kernelText("  b 1\n")}`;
    expect((await calls(text)).find(({ name }) => name === "b").parent).toBe(null);
  });
});

describe("probes and events", () => {
  const probes = (...texts) => texts.map((text, index) => event("cat-7", 0, 10 * index, text)).join("");

  test("pair by symbol, whatever their names", async () => {
    const text = probes(
      "in: (f+0x0/0x90) n=1",
      "in: (f+0x0/0x90) n=2",
      "mid: (f+0x55/0x90)",
      "out: (f+0x20/0x90 <- f) arg1=0x0",
      "out: (g+0x6/0x9 <- f) arg1=0xfffffffffffffffe",
    );
    expect(await body(text)).toBe(
      "f(n=1) <\n  f(n=2) <\n    /* mid: (f+0x55/0x90) */\n  > 20us = 0x0\n> 40us = 0xfffffffffffffffe ENOENT\n",
    );
  });

  test("pair by address: the kernel's uprobes, and perf's reversed order", async () => {
    expect(await body(probes("p_main_0: (0x401136)", "r: (0x401200 <- 0x401136)"))).toBe("main() 10us\n");
    const perf =
      "  cat  7 [001]  1.000010: probe:f: (ffffffff81000010)\n  cat  7 [001]  1.000030: probe:f__return: (ffffffff81000010 <- ffffffff81009999)\n";
    expect(await body(perf)).toBe("f() 20us\n");
  });

  test("entry probes alone hold nothing", async () => {
    expect(await body(probes("a: (f+0x0/0x90)", "b: (g+0x0/0x90)", "a: (f+0x0/0x90)"))).toBe("f() ?\ng() ?\nf() ?\n");
  });

  test("a return probe adopts a callee that has both probes", async () => {
    expect(await body(probes("a: (g+0x0/0x90)", "b: (f+0x8/0x90 <- g)", "c: (0x10 <- f)"))).toBe(
      "f() <\n  g() 10us\n> ?\n",
    );
  });

  test("captures pasted one after another are not paired", async () => {
    const text = `${probes("p: (f+0x0/0x90)")}\n${event("cat-7", 0, 5000, "p: (g+0x8/0x90 <- f)")}`;
    expect((await calls(text)).map(({ durationNs }) => durationNs ?? "?")).not.toContain(5_000_000);
  });

  test("system calls read the same from the kernel and from trace-cmd", async () => {
    const expected = "sys_read(fd=3, count=0x400) 10us = 0xfffffffffffffff5 EAGAIN\n";
    expect(await body(probes("sys_read(fd: 3, count: 400)", "sys_read -> 0xfffffffffffffff5"))).toBe(expected);
    expect(
      await body(probes("sys_enter_read: fd: 0x00000003, count: 0x00000400", "sys_exit_read: 0xfffffffffffffff5")),
    ).toBe(expected);
  });

  test("the standard pairs nest without a flag, and raw system calls are named by --arch", async () => {
    const text = probes(
      "sys_enter: NR 63 (1)",
      "softirq_entry: vec=1 [action=TIMER]",
      "timer_expire_entry: timer=1 function=tick now=1",
      "timer_expire_exit: timer=1",
      "softirq_exit: vec=1 [action=TIMER]",
      "sys_exit: NR 63 = 0",
    );
    expect(await body(text, { arch: "arm64" })).toBe(
      "sys_read(1) <\n  softirq:TIMER() <\n    timer:tick() 10us\n  > 30us\n> 50us = 0\n",
    );
    expect(await body(text)).toContain("sys_uname(1)");
  });

  test("--nest makes frames of any pair, also among function calls", async () => {
    const nest = [["job_start", "job_end"]];
    expect(await body(probes("job_start: id=1", "job_end: id=1"), { nest })).toBe("job(id=1) 10us\n");
    const text = lines`
      1.000000 |   0)               |  f() {
      1.000001 |   0)               |  /* job_start: id=1 */
      1.000002 |   0)   1.000 us    |    g();
      1.000005 |   0)               |  /* job_end: id=1 */
      1.000006 |   0)   6.000 us    |  }
    `;
    expect(await body(text, { nest })).toBe("f() <\n  job(id=1) <\n    g() 1us\n  > 4us\n> 6us\n");
  });

  test("the function tracer nests a call from an unknown caller only in what proves to be still running", async () => {
    const text = probes("a <-0", "b <-a", "tick <-irq", "c <-a", "d <-other");
    expect((await calls(text)).map(({ name, parent }) => `${parent}>${name}`)).toEqual([
      "a>b",
      "irq>tick",
      "a>irq",
      "a>c",
      "null>a",
      "other>d",
      "null>other",
    ]);
  });

  test("trace-cmd's indentation of the function tracer gives the callers", async () => {
    const text = probes(
      "function:             a",
      "function:                b",
      "function:                   c",
      "function:                d",
    );
    expect(await body(text)).toBe("a() <\n  b() <\n    c() ?\n  > ?\n  d() ?\n> ?\n");
  });
});

test("trace-cmd's indentation can point at a level that has been left", async () => {
  const text = [
    [0, "a"],
    [1, "b"],
    [0, "c"],
    [2, "d"],
    [2, "e"],
  ].map(([level, name], us) => event("cat-7", 0, us, `function:${" ".repeat(13 + 3 * level)}${name}`));
  const parents = Object.fromEntries((await calls(text.join(""))).map(({ name, parent }) => [name, parent]));
  expect(parents).toMatchObject({ d: "b", e: "b" });
});

describe("hardware branch traces", () => {
  const branch = (tid, cpu, ns, flags, from, to) =>
    `app ${tid} [00${cpu}] 5.000000${ns}:   1   branches:u:   ${flags.padEnd(21)} 401000 ${from} (app) =>     402000 ${to} (app)\n`;

  test("a stack follows its thread, and a tail jump returns with its caller", async () => {
    const text = [
      branch(1, 0, 100, "call", "main+0x4", "f+0x0"),
      branch(2, 0, 110, "call", "loop+0x4", "x+0x0"),
      branch(1, 1, 120, "jcc", "f+0x4", "f+0x9"),
      branch(1, 1, 130, "jmp", "f+0x9", "g+0x0"),
      branch(1, 1, 150, "return", "g+0x9", "main+0x9"),
      branch(1, 1, 160, "return", "main+0xa", "start+0x9"),
    ].join("");
    const read = (await calls(text, { pid: [1] })).map(
      ({ name, parent, durationNs }) => `${parent}>${name} ${durationNs}`,
    );
    expect(read).toEqual(["f>g 20", "main>f 50", "start>main null", "null>start null"]);
  });

  test("an overflow flushes only its thread's stack", async () => {
    const text = [
      branch(1, 0, 100, "call", "main+0x4", "f+0x0"),
      branch(2, 1, 110, "call", "main+0x4", "x+0x0"),
      " instruction trace error type 1 time 5.000000120 cpu 0 pid 1 tid 1 ip 0x1 code 7: Overflow packet\n",
      branch(1, 0, 130, "return", "y+0x9", "z+0x9"),
      branch(2, 1, 140, "return", "x+0x9", "main+0x9"),
    ].join("");
    const read = Object.fromEntries((await calls(text)).map(({ name, state }) => [name, state]));
    expect(read).toMatchObject({ f: "no-return", y: "no-entry", x: "complete" });
  });

  test("--call-trace nests by its indentation", async () => {
    const line = (level, name) => `app 1 [000] 5.000000100: ([kernel.kallsyms]    )\t${"    ".repeat(level)}${name}\n`;
    expect(await body(line(0, "a") + line(1, "b") + line(0, "c"))).toBe("a() <\n  b() ?\n> ?\nc() ?\n");
  });
});

test("files of single CPUs are merged by time", async () => {
  const all = sample("thresh.txt")
    .split(/(?<=\n)/)
    .filter((line) => line.includes(" | ") && !line.startsWith("#"));
  const files = [0, 1, 2, 3].map(
    (cpu) => `# tracer: function_graph\n${all.filter((line) => line.includes(` ${cpu}) `)).join("")}`,
  );
  expect(await graph(files)).toBe(await graph(all.join("")));
});

describe("what is no trace", () => {
  test.each([
    ["", "is empty"],
    ["Dear all,\n\nint main(void)\n{\n\tfoo();\n}\n", "is not a trace"],
    ["PERFILE2\0\0\0\0", "is a perf.data file; run `perf script"],
    [Buffer.from(Array.from({ length: 4096 }, (_, index) => (index * 37) % 256)), "is binary data"],
    [`${kernelText("a 1\n")}${"x".repeat(2 << 20)}`, "line 2 is longer than the limit of 1 MiB"],
  ])("is refused by its cause (%#)", async (input, message) => {
    await expect(calls(input)).rejects.toThrow(message);
  });

  test("a cut gzip file gives what it has first", async () => {
    const packed = gzipSync(sample("thresh.txt"));
    const read = [];
    const readAll = async () => {
      for await (const call of readCalls(stream(packed.subarray(0, packed.length - 500)))) read.push(call);
    };
    await expect(readAll()).rejects.toThrow("cut or corrupt gzip file");
    expect(read.length).toBeGreaterThan(100);
  });

  test("--input-format rules the other formats out", async () => {
    await expect(calls(sample("mkdir.txt"), { inputFormat: "perf" })).rejects.toThrow("is not a trace");
    await expect(calls(kernelText("a 1\n"), { inputFormat: "ret2008" })).rejects.toThrow("is not a trace");
  });
});

test("the count of overruns is a running total, so only a change in it is a finding", async () => {
  const withTotals = (...totals) =>
    totals.map((total) => ` 0)   1.000 us    |  f();\n (Overruns: ${total})\n`).join("");
  expect(await findings(withTotals(0, 0))).toEqual({});
  expect(await findings(withTotals(0, 3, 3, 0, 5))).toEqual({ overruns: 2 });
});
