import { describe, expect, test } from "vitest";
import { caseRows } from "../support/cases.ts";
import { banner, kernelText } from "../support/printers.ts";
import { body, calls, findings, graph, json, lines, sample } from "../support/run.ts";

const states = async (text, options) =>
  (await calls(text, options)).map(({ name, parent, state }) => `${parent}>${name} ${state}`);

test("a trace that starts and stops inside calls comes out top-down, and unknown is never 0", async () => {
  const text = kernelText("    c 1\n  } 5 b\n  d {\n    e 1\n");
  expect(await graph(text)).toBe(
    "  b() < /* entry lost */\n    c() 1us\n  > 5us\n  d() <\n    e() 1us\n  > ? /* never returned */\n",
  );
  const [, b, , d] = await calls(text);
  expect(b).toMatchObject({ state: "no-entry", durationNs: 5000, selfNs: null, startNs: null, pid: null });
  expect(d).toMatchObject({ state: "no-return", durationNs: null, selfNs: null, parent: null });
});

test("the name in a close beats the remembered frame", async () => {
  expect(await states(kernelText("a {\n  b {\n  } 5 c\n} 9\n"))).toEqual([
    "a>b no-return",
    "a>c no-entry",
    "null>a complete",
  ]);
});

test("a damaged line costs only itself", async () => {
  const text = kernelText("a {\n  b {\n    c 1\n 0)   2.0#0 u\n  d 1\n} 9\n");
  expect(await states(text)).toEqual(["b>c complete", "a>b no-return", "a>d complete", "null>a complete"]);
  expect(await findings(text)).toEqual({ notUnderstood: 1, lostReturns: 1 });
});

test("a first line that has lost its start gives no call, as its duration may have lost digits", async () => {
  const text = kernelText("a 0.25\nb 1\n");
  expect(await states(text.slice(text.indexOf("50 us")))).toEqual(["null>b complete"]);
  expect(await states(text.replace(/^ 0\)/gm, ""))).toEqual(["null>a complete", "null>b complete"]);
});

test("a line that was cut short keeps the line that ran into it", async () => {
  const text = kernelText("a {\n 0)   1.000 us    |    cut_of") + kernelText("  b 2\n} 9\n");
  expect(await states(text)).toEqual(["a>b complete", "null>a complete"]);
  expect(await findings(text)).toEqual({ cutLines: 1 });
});

describe("lost events", () => {
  const onTask = (text, cpu, pid) => kernelText(text, cpu).replace(/^ (\d)\) /gm, ` $1) t-${pid} | `);

  test("end the calls of that CPU, and no other's", async () => {
    const text = `${onTask("a {\n", 0, 1)}${onTask("b {\n", 1, 2)}CPU:0 [LOST 99 EVENTS]\n${onTask("} 5\n", 1, 2)}${onTask("} 7 z\n", 0, 1)}`;
    expect((await states(text)).sort()).toEqual(["null>a no-return", "null>b complete", "null>z no-entry"]);
    expect(await graph(text)).toContain("a() <\n  /* 99 events lost on cpu 0 */\n> ? /* return lost */\n");
  });

  test("can have ended only as many calls as their number", async () => {
    const text = `${kernelText("a {\n  b {\n")}CPU:0 [LOST 1 EVENTS]\n${kernelText("  c 1\n} 9\n")}`;
    expect(await states(text)).toEqual(["a>b no-return", "a>c complete", "null>a complete"]);
    expect((await calls(text)).at(-1).selfNs).toBe(null);
  });

  const asleep = `${onTask("a {\n  schedule {\n", 0, 1)}${onTask("x 1\n", 0, 2)}CPU:0 [LOST EVENTS]\n`;

  test("leave a sleeper whole if it wakes with the stack that it had", async () => {
    const text = asleep + onTask("  } 5 schedule\n  b 1\n} 9 a\n", 0, 1);
    expect((await states(text)).slice(1)).toEqual(["a>schedule complete", "a>b complete", "null>a complete"]);
  });

  test("do not put calls under a sleeper's old stack if it wakes with another", async () => {
    const read = await states(asleep + onTask("  } 5 schedule\n  b 1\n} 9 other\n", 0, 1));
    expect(read.slice(1)).toEqual([
      "a>schedule no-return",
      "null>a no-return",
      "other>schedule no-entry",
      "other>b complete",
      "null>other no-entry",
    ]);
  });

  test("discredit a sleeper's whole stack if it contradicts one frame and confirms none", async () => {
    const read = await states(asleep + onTask("  } 5 io_wait\n  b 1\n", 0, 1));
    expect(read.slice(1)).toEqual([
      "a>schedule no-return",
      "null>a no-return",
      "null>io_wait no-entry",
      "null>b complete",
    ]);
  });

  test("end the calls of that CPU's idle task, which may have run in the lost stretch", async () => {
    const text = `${onTask("idle {\n", 0, 0)}${onTask("x 1\n", 0, 2)}CPU:0 [LOST 9 EVENTS]\n${onTask("} 5 idle\n", 0, 0)}`;
    expect(await states(text)).toEqual(["null>x complete", "null>idle no-return", "null>idle no-entry"]);
  });
});

describe("an interrupt that raced with the change of depth", () => {
  test("belongs to the next call if that lasted long enough", async () => {
    expect(await states(kernelText("a {\n    irq_enter_rcu 50\n  b 60\n} 99\n"))).toEqual([
      "b>irq_enter_rcu complete",
      "a>b complete",
      "null>a complete",
    ]);
  });

  test("stays without a parent otherwise", async () => {
    const text = kernelText("a {\n    irq_enter_rcu 50\n  b 2\n} 99\n");
    expect(await states(text)).toEqual(["null>irq_enter_rcu complete", "a>b complete", "null>a complete"]);
    expect(await findings(text)).toEqual({});
  });

  test("does not split the call at whose depth an old kernel prints it", async () => {
    const text = kernelText("a {\n  b {\n 0)   ==========> |\n  handler 8\n 0)   <========== |\n  } 36 b\n} 99\n");
    expect(await graph(text)).toBe("a() <\n  b() 36us\n  handler() 8us\n> 99us\n");
    expect((await calls(text)).at(-1).irqNs).toBe(8000);
  });
});

describe("the reverse-stack buffer", () => {
  test("does not put a call under a shorter one", async () => {
    expect(await states(kernelText("  } 90 slow\n  } 2 quick\n} 5 a\n"))).toEqual([
      "null>slow no-entry",
      "a>quick no-entry",
      "null>a no-entry",
    ]);
  });

  test("allows for the digits that the kernel cuts off a long duration", async () => {
    const text =
      " 0) @ 600000.4 us |    } /* a */\n 0) @ 600000.4 us |    } /* b */\n 0) $ 1200000 us  |  } /* top */\n";
    expect(await states(text)).toEqual(["top>a no-entry", "top>b no-entry", "null>top no-entry"]);
  });

  test("puts an interrupt under a shorter call only behind a child of that call", async () => {
    expect(await states(kernelText("  } 90 do_IRQ\n} 5 a\n"))).toContain("null>do_IRQ no-entry");
    expect(await states(kernelText("  } 2 b\n  } 90 do_IRQ\n} 5 a\n"))).toContain("a>do_IRQ no-entry");
  });

  test("draws the oldest when full, and refuses figures that would lack them", async () => {
    const text = kernelText(`${"  } 1 child\n".repeat(50)}} 999 parent\n  } 1 late\n} 5 next\n`);
    await expect(states(text, { maxHeld: 10 })).rejects.toThrow("raise --max-held");
    expect((await graph(text, { maxHeld: 10 })).match(/child\(\)/g)).toHaveLength(50);
    expect(await graph(text, { maxHeld: 10 })).toContain("parent() 999us /* its earlier calls are above */");
  });

  test("nests an interrupt between a function's children, under the caller that it names", async () => {
    const text = "f+0x1/0x9 -> a (10 ns)\ndo_IRQ+0x1/0x9 -> tick (20 ns)\nf+0x5/0x9 -> b (10 ns)\n0x0 -> f (90 ns)\n";
    expect(await graph(text)).toBe(lines`
      f() <
        a() 0.01us
        do_IRQ() < /* seen only as a caller */
          tick() 0.02us
        > ?
        b() 0.01us
      > 0.09us
    `);
  });

  test("tells a recursive call's children from its own by their time", async () => {
    const text = "f+0x1/0x9 -> a (50 ns)\nf+0x1/0x9 -> b (10 ns)\nf+0x5/0x9 -> f (20 ns)\n0x0 -> f (90 ns)\n";
    expect((await calls(text)).map(({ name, depth }) => name + depth)).toEqual(["a1", "b2", "f1", "f0"]);
  });

  test("flushes returns that name their callers, too", async () => {
    const text = "main+0x1/0x9 -> a (10 ns)\n".repeat(50);
    expect(
      (await calls(text, { maxHeld: 10 })).filter(({ name, parent }) => name === "a" && parent === "main"),
    ).toHaveLength(50);
    expect((await findings(text, { maxHeld: 10 })).flushed).toBeGreaterThan(0);
  });
});

describe("tasks", () => {
  test("a CPU's first task is named by a later banner", async () => {
    expect(
      (await calls(kernelText("a 1\n") + banner(0, "Web Con-7", "sh-8") + kernelText("b 1\n"))).map(
        ({ comm, pid }) => `${comm}-${pid}`,
      ),
    ).toEqual(["Web Con-7", "sh-8"]);
  });

  test("a stack survives a banner that comes too late to be waited for", async () => {
    const text =
      kernelText(`a {\n${"  b 1\n".repeat(50_001)}`) +
      banner(0, "dd-7", "sh-8") +
      kernelText("x 1\n") +
      banner(0, "sh-8", "dd-7") +
      kernelText("} 99999 a\n");
    expect((await calls(text)).at(-1)).toMatchObject({ name: "a", pid: 7, state: "complete" });
  });

  test("text without a CPU column says that its idle tasks are mixed", async () => {
    const text = `${banner(0, "a-1", "<idle>-0")}${banner(1, "b-2", "<idle>-0")}   <idle>-0    |   1.000 us    |  f();\n`;
    expect(await findings(text)).toEqual({ mixedCpus: 1 });
  });

  test("trace-cmd's fold of two CPUs' idle tasks into one leaf is undone", async () => {
    const line = (cpu, us, event, rest) =>
      `          <idle>-0     [00${cpu}]   10.0000${us}: funcgraph_${event}: ${rest}\n`;
    const text =
      line(0, 10, "entry", "|  f() {") +
      line(1, 20, "entry", "10.000 us |  f();") +
      line(1, 21, "entry", "1.000 us |    g();") +
      line(1, 25, "exit", "5.000 us |  }") +
      line(0, 30, "entry", "1.000 us |  h();");
    expect((await calls(text)).map(({ name, cpu, durationNs }) => `${name} ${cpu} ${durationNs}`)).toEqual([
      "f 0 10000",
      "g 1 1000",
      "f 1 5000",
      "h 0 1000",
    ]);
  });
});

test("a clock that stepped back gives no duration", async () => {
  const text = " 0) $ 18446744073709551 us |  f();\n";
  expect(await graph(text)).toBe("f() ?\n");
  expect(await findings(text)).toEqual({ clockSteps: 1 });
});

test("a time too long to be exact is no duration", async () => {
  const probes = "t-1 [000] 1.000000: a: (f+0x0/0x9)\nt-1 [000] 9999999999.000000: b: (g+0x1/0x9 <- f)\n";
  expect(await calls(probes)).toMatchObject([{ name: "f", durationNs: null }]);
  expect(await findings(`0x0 -> f (1 ns)\n0x0 -> g (${"9".repeat(400)} ns)\n`)).toEqual({ notUnderstood: 1 });
});

test("time is split into running, off the CPU and interrupts", async () => {
  const text = kernelText(
    "a {\n  irq_enter_rcu 5\n  __sysvec_x {\n    tick 10\n  } 20\n  schedule {\n    pick 30\n  } 530\n  __cond_resched {\n    finish_task_switch.isra.0 5\n  } 105\n} 1000\n",
  );
  expect(await body(text, { breakdown: true, depth: 1 })).toBe(
    "a() 1000us /* running 375us, off-CPU 600us, interrupts 25us */\n",
  );
});

test("a function that calls the scheduler sleeps where a filter hid that call, and only there", async () => {
  const offCpu = async (text) => (await calls(kernelText(text))).at(-1).offCpuNs;
  expect(await offCpu("a {\n  io_schedule 500\n} 600\n")).toBe(500_000);
  expect(await offCpu("a {\n  io_schedule {\n    schedule 400\n  } 500\n} 600\n")).toBe(400_000);
});

test.each([
  ["indentation", ` 0)   1.000 us    |  ${"  ".repeat(3000)}f();\n`],
  [
    "named callers",
    Array.from({ length: 3000 }, (_, level) => `f${level + 1}+0x1/0x9 -> f${level} (${level} ns)\n`).join(""),
  ],
])("a depth of 3,000 by %s is refused", async (_, text) => {
  await expect(calls(text)).rejects.toThrow("deeper than the limit of 1024 levels");
});

test("a call that only its close names reaches every view under that name", async () => {
  const text = kernelText("? {\n  x 1\n} 5 foo\n? {\n  x 1\n} 90 bar\n");
  const times = (command) => json(`${command} --json`, text).rows.map(({ name, totalNs }) => `${name} ${totalNs}`);
  expect(times("report")).toEqual(["bar 90000", "foo 5000", "x 2000"]);
  expect(times("tree")).toEqual(["bar 90000", "x 1000", "foo 5000", "x 1000"]);
  expect(await graph(text, { function: ["bar"] })).toBe("bar() <\n  x() 1us\n> 90us\n");
  await expect(states(text, { maxHeld: 1 })).rejects.toThrow("raise --max-held");
});

test("a call that only its close names has that name everywhere", () => {
  expect(caseRows("report", "named-at-close")).toMatchObject([
    { name: "bar", totalNs: 90_000 },
    { name: "foo", totalNs: 5000 },
    {},
  ]);
});

test("a return that is written after the calls of a preemption is no hole, though one of them has its name", async () => {
  const between = (last) => kernelText(`f {\n  unlock {\n  lock 1\n  unlock 1\n  ${last} 1\n  } 2\n} 90\n`);
  expect(await findings(between("finish_task_switch"))).toEqual({});
  expect((await calls(between("finish_task_switch")))[0]).toMatchObject({ name: "unlock", durationNs: 2000 });
  expect(await findings(between("lock"))).toEqual({ lostReturns: 1, lostEntries: 1 });
});

test("a task that has exited ends where it leaves its CPU, and is not open at the end", async () => {
  const exits = (inner) =>
    `${banner(0, "x-9", "a-1")}${kernelText(`do_exit {\n${inner}`)}\n${banner(0, "a-1", "b-2")}${kernelText("g 1")}\n`;
  const switched = (state) =>
    ` 0)               |    /* sched_switch: prev_comm=a prev_pid=1 prev_prio=120 prev_state=${state} ==> next_comm=b next_pid=2 next_prio=120 */`;
  for (const text of [exits("  do_task_dead {"), exits(switched("Z"))]) {
    expect(await body(text)).toMatch(/\/\* task exited \*\/\ng\(\) 1us\n$/);
    expect(await findings(text)).toEqual({});
  }
  expect(await findings(exits(switched("D")))).toEqual({ leftOpen: 1 });
});

test("--nest makes its frames among lines that have lost their indentation", async () => {
  const text = [
    "| f() {",
    "| /* op_start: n=1 */",
    "1.000 us | g();",
    "| /* op_end: n=1 */",
    "2.000 us | h();",
    "5.000 us | }",
  ];
  const found = await calls(text.map((line) => `0) ${line}\n`).join(""), { nest: [["op_start", "op_end"]] });
  expect(found.map(({ name, parent }) => `${parent}>${name}`)).toEqual(["op>g", "f>op", "f>h", "null>f"]);
});

test.each([{ order: "time" }, { mail: true }, { brief: true }])(
  "a return probe's call that has all its children does not say that some are above, with %o",
  async (look) => {
    const drawn = await graph(sample("kretprobes.txt"), look);
    expect([drawn.includes("vfs_write"), drawn.includes("earlier calls")]).toEqual([true, false]);
  },
);
