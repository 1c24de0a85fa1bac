import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { why } from "../../src/index.ts";
import { casePath } from "../support/cases.ts";
import { event, switched, timed, woke } from "../support/printers.ts";
import { stream } from "../support/run.ts";

/** The waits of a call of a-1 that lasts from 100 to 1000, with `before` and `between` in the trace. */
async function waitsOf(between, before = []) {
  const lines = [...before, timed("a-1", 0, 100, "|  f() {"), ...between, timed("a-1", 0, 1000, "900|  }")];
  return (await why(stream(lines.join("")), { function: ["f"] })).waits;
}

const leaves = (state, to = "<idle>-0") => switched(0, 110, "a-1", state, to);
const returns = (from = "<idle>-0") => switched(0, 910, from, "R", "a-1");
/** A wakeup from inside try_to_wake_up is known to be the task's own. */
const wakes = (task, cpu, at, sleeper, target) => [
  timed(task, cpu, at - 1, "|  try_to_wake_up() {"),
  woke(task, cpu, at, sleeper, target),
  timed(task, cpu, at + 1, "2|  }"),
];

test("a sleep is split at its wakeup", async () => {
  expect(await waitsOf([leaves("S"), ...wakes("b-2", 1, 710, "a-1"), returns()])).toMatchObject([
    {
      offCpuNs: 800_000,
      sleptNs: 600_000,
      runnableNs: 200_000,
      preempted: false,
      wokenBy: [{ pid: 2, interrupt: false }],
    },
  ]);
});

test("a preemption is no sleep, and has no waker", async () => {
  expect(await waitsOf([leaves("R+", "b-2"), returns("b-2")])).toMatchObject([
    { sleptNs: 0, runnableNs: 800_000, preempted: true, wokenBy: [], ranInstead: [{ pid: 2, ns: 800_000 }] },
  ]);
});

test("a wakeup that comes before lost events is not taken for the end of the wait", async () => {
  const waits = await waitsOf([leaves("S"), ...wakes("b-2", 1, 710, "a-1"), "CPU:1 [LOST 5 EVENTS]\n", returns()]);
  expect(waits).toMatchObject([{ wokenBy: [], because: [{ kind: "unknown", inferred: true }] }]);
});

test("a runnable task is followed to the CPU that it is moved to", async () => {
  const [wait] = await waitsOf([
    switched(1, 105, "<idle>-0", "R", "c-3"),
    leaves("R+", "b-2"),
    event("b-2", 0, 410, "sched_migrate_task: comm=a pid=1 prio=120 orig_cpu=0 dest_cpu=1"),
    switched(1, 910, "c-3", "R", "a-1"),
  ]);
  expect(wait.ranInstead).toEqual([
    { pid: 3, comm: "c", ns: 500_000 },
    { pid: 2, comm: "b", ns: 300_000 },
  ]);
});

test.each([
  ["inside the wait", 300, [2, 3]],
  ["before the wait", 50, [2]],
])("the waker's own waker is followed only if it woke it %s", async (_, at, pids) => {
  const sleep = [
    switched(1, 10, "b-2", "S", "<idle>-0"),
    ...wakes("c-3", 2, at, "b-2", 1),
    switched(1, at + 10, "<idle>-0", "R", "b-2"),
  ];
  const [early, late] = at < 100 ? [sleep, []] : [sleep.slice(0, 1), sleep.slice(1)];
  const [wait] = await waitsOf([leaves("S"), ...late, ...wakes("b-2", 1, 710, "a-1"), returns()], early);
  expect(wait.wokenBy.map(({ pid }) => pid)).toEqual(pids);
});

test("a waker is not taken from another recording", async () => {
  const both = Buffer.concat(["boot-1.txt", "boot-2.txt"].map((name) => readFileSync(casePath(name))));
  const answer = JSON.stringify(await why(stream(both), { function: ["kiln_wait"] }));
  expect([answer.includes("stoker"), answer.includes("cooler")]).toEqual([true, false]);
});
