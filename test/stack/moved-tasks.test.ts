import fc from "fast-check";
import { expect, test } from "vitest";
import { banner, DEFAULT_LAYOUT, kernelText, printKernel } from "../support/printers.ts";
import { calls, findings } from "../support/run.ts";
import { sleepingTasks } from "../support/sleeping-tasks.ts";

const describeCall = (name, parent, durationNs) => `${parent}>${name} ${durationNs}`;
const complete = async (text, options = {}) =>
  (await calls(text, options))
    .filter(({ state }) => state === "complete")
    .map(({ name, parent, durationNs }) => describeCall(name, parent, durationNs));
const truth = (records) =>
  records
    .filter(({ isExit }) => isExit)
    .map(({ call }) => describeCall(call.name, call.parent?.name ?? null, call.durationNs));

/** The calls whose entry, return and parent are not those of one true call. A parent may be unknown. */
const wrongCalls = async (text, records) =>
  (await calls(text)).filter(
    ({ state, name, durationNs, cpu, startNs, parent }) =>
      state === "complete" &&
      !records.some(
        ({ call }) =>
          call.name === name &&
          call.durationNs === durationNs &&
          call.cpu === cpu &&
          Math.abs(call.startNs - (startNs ?? call.startNs)) < 1000 &&
          (parent === null || parent === call.parent?.name),
      ),
  );

const sleeps = (cpu, name) => `${kernelText(`${name} {\n  schedule {\n    pick 1`, cpu)}\n`;
const wakes = (cpu, name = "") => `${kernelText(`    finish_task_switch 1\n  } 500\n} 900 ${name}`.trimEnd(), cpu)}\n`;

test("a task without a name keeps its calls when it wakes on another CPU, and again when it comes back", async () => {
  const text = sleeps(3, "f") + wakes(0) + sleeps(0, "g") + wakes(3);
  expect(await complete(text)).toEqual(expect.arrayContaining(["null>f 900000", "null>g 900000", "f>schedule 500000"]));
  expect(await findings(text)).toEqual({});
});

test("of two stacks that fit, a closing line's name chooses, and without one neither is chosen", async () => {
  const asleep = sleeps(1, "f") + sleeps(2, "g");
  expect(await complete(asleep + wakes(0, "g"))).toContain("g>schedule 500000");
  expect((await complete(asleep + wakes(0))).join()).not.toContain(">schedule");
  expect(await findings(asleep + wakes(0))).toEqual({ changedCpu: 4, orphanReturns: 2 });
});

test("a stack that goes on on its own CPU has not moved", async () => {
  const text = sleeps(1, "f") + wakes(0).replace("900.000", "777.000") + wakes(1);
  expect(await complete(text)).toContain("null>f 900000");
});

test("a stack is not joined across a loss, nor to a line that is shorter than its children", async () => {
  expect(await complete(`${sleeps(1, "f")}CPU:2 [LOST 9 EVENTS]\n${wakes(0)}`)).not.toContain("null>f 900000");
  expect(await complete(sleeps(1, "f").replace("  1.000", "800.000") + wakes(0))).not.toContain("null>f 900000");
});

test("a banner's name goes with the task to a CPU without banners, and comes back from one", async () => {
  const named = async (text) => (await calls(text)).find(({ name }) => name === "f");
  const whole = { pid: 1, state: "complete", durationNs: 900_000 };
  expect(await named(banner(1, "x-9", "a-1") + sleeps(1, "f") + wakes(0))).toMatchObject(whole);
  expect(await named(sleeps(1, "f") + banner(0, "x-9", "a-1") + wakes(0))).toMatchObject(whole);
});

const layouts = fc
  .record({ abstime: fc.boolean(), tail: fc.boolean() })
  .map((more) => ({ ...DEFAULT_LAYOUT, ...more }));

test("one task has all of its calls, however it moves, and in any size of chunk", () =>
  fc.assert(
    fc.asyncProperty(sleepingTasks(1), layouts, fc.constantFrom(40, 1 << 16), async (records, layout, chunk) => {
      expect(await complete(printKernel(records, layout), { chunks: [chunk] })).toEqual(truth(records));
    }),
  ));

test("among several tasks without a task column, no call is joined wrongly", () =>
  fc.assert(
    fc.asyncProperty(sleepingTasks(5), layouts, async (records, layout) => {
      expect(await wrongCalls(printKernel(records, layout), records)).toEqual([]);
    }),
    { numRuns: 300 },
  ));

test("nor is one where the banners are gone too, and only timestamps tell the tasks apart", () =>
  fc.assert(
    fc.asyncProperty(sleepingTasks(5), layouts, async (records, layout) => {
      const text = printKernel(records, { ...layout, abstime: true }).replace(/^ -+\n.*=>.*\n -+\n\n/gm, "");
      expect(await wrongCalls(text, records)).toEqual([]);
    }),
    { numRuns: 300 },
  ));
