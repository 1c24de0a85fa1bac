import { expect, test } from "vitest";
import { callInCase, caseRow, readCase } from "../support/cases.ts";
import { kernelText } from "../support/printers.ts";
import { body, calls, cli, findings, json } from "../support/run.ts";

test("time off the CPU comes from the switches", async () => {
  expect(await calls(readCase("switched-out-with-times"))).toMatchObject([
    { offCpuNs: 80e6, irqNs: 0 },
    { offCpuNs: 80e6 },
  ]);
  expect(caseRow("report", "sleep-in-self-cpu", "sys_nanosleep")).toMatchObject({
    selfOnCpuNs: 40_000,
    offCpuNs: 500e6,
  });
});

test("a switch without a time leaves it unknown, with or without its event", async () => {
  const text = readCase("switched-out-counts-as-running").toString();
  for (const input of [text, text.replace(/.*sched_switch.*\n/g, "")]) {
    expect(await body(input, { breakdown: true })).toContain("lamp_probe; running ?, off-CPU ?, interrupts 0us");
  }
});

test("without switches, nothing says whether a system call slept", () => {
  const input = readCase("sleep-in-self-cpu")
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

test("a softirq can sleep", () => {
  expect(caseRow("report", "rt-softirq-sleeps", "run_ksoftirqd")).toMatchObject({ offCpuNs: 4_999_000, irqNs: 0 });
});

test("an interrupt is what stands between its brackets", () => {
  expect(caseRow("report", "riscv-irq", "vfs_read").irqNs).toBe(83_000);
});

test("collapsed indentation leaves no self times", async () => {
  expect(new Set((await calls(readCase("collapsed-thresh"))).map(({ selfNs }) => selfNs))).toEqual(new Set([null]));
  expect(await findings(readCase("collapsed-thresh"))).toHaveProperty("flattenedLines");
});

test("the time is true of an interrupt that came after the end of the call that it stands in", async () => {
  expect(await callInCase("late-interrupt.txt", "plot_count")).toMatchObject({ durationNs: 83_600, irqNs: 0 });
});
