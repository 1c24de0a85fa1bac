import fc from "fast-check";
import { expect, test } from "vitest";
import { assertBalanced } from "../support/balance.ts";
import { graphRecords, writeDat } from "../support/dat-writer.ts";
import {
  DEFAULT_LAYOUT,
  FULL_LAYOUT,
  kernelLayouts,
  printKernel,
  printTraceCmd,
  traceCmdLayouts,
} from "../support/printers.ts";
import { byTask, machines, trueCalls } from "../support/random-trace.ts";
import { body, calls, cli, findings, graph, json } from "../support/run.ts";

const chunkSizes = fc.array(fc.integer({ min: 1, max: 700 }), { minLength: 1, maxLength: 5 });
// Without a CPU column, only a task column tells tasks apart, and nothing tells idle tasks apart.
const isReadable = (machine, layout) => layout.cpu || (layout.task && !machine.hasIdle);

test.each([
  ["with entries", () => true],
  ["as returns alone", ({ isExit }) => isExit],
])("a random machine comes back from any kernel layout and chunking, %s", (_, isPrinted) =>
  fc.assert(
    fc.asyncProperty(machines, kernelLayouts, chunkSizes, async (machine, layout, chunks) => {
      fc.pre(isReadable(machine, layout));
      const read = await calls(printKernel(machine.records.filter(isPrinted), layout), { chunks });
      expect(byTask(read)).toEqual(byTask(trueCalls(machine), layout.duration));
    }),
  ),
);

test("it comes back from any layout of trace-cmd", () =>
  fc.assert(
    fc.asyncProperty(machines, traceCmdLayouts, chunkSizes, async (machine, layout, chunks) => {
      const text = printTraceCmd(machine.records, layout);
      expect(byTask(await calls(text, { chunks }))).toEqual(byTask(trueCalls(machine)));
      expect(await findings(text)).toEqual({});
    }),
  ));

test("it comes back from a trace.dat of any version, byte order and size of long", () => {
  const kinds = fc.record({
    version: fc.constantFrom(6, 7),
    compression: fc.constantFrom("none", "zlib"),
    littleEndian: fc.boolean(),
    longSize: fc.constantFrom(4, 8),
  });
  return fc.assert(
    fc.asyncProperty(machines, kinds, async (machine, kind) => {
      const read = await calls(writeDat([graphRecords(machine.records)], kind));
      expect(byTask(read)).toEqual(byTask(trueCalls(machine)));
      const starts = (list) => list.map(({ startNs }) => startNs).sort();
      expect(starts(read)).toEqual(starts(trueCalls(machine)));
    }),
    { numRuns: 60 },
  );
});

test("it comes back from the 2008 tracer, top-down and with its siblings in order", () =>
  fc.assert(
    fc.asyncProperty(machines, async ({ records, tasks: [task] }) => {
      const own = records.filter((record) => record.task === task);
      // A name alone cannot tell a recursive call's children from its own.
      for (const { call } of own) call.label = call.name = `f${call.depth}_${call.name.replace(/\d+_|^f/g, "")}`;
      const text = own
        .filter(({ isExit }) => isExit)
        .map(
          ({ call }) =>
            `${call.parent?.name ?? "0x0"}${call.parent ? "+0x10/0x40" : ""} -> ${call.name} (${call.durationNs} ns)\n`,
        );
      const onOneCpu = own.map((record) => ({ ...record, cpu: 0 }));
      expect(await graph(text.join(""))).toBe(await body(printKernel(onOneCpu, DEFAULT_LAYOUT)));
    }),
  ));

test("the kernel style reads back as the same calls, in every order", () =>
  fc.assert(
    fc.asyncProperty(machines, fc.constantFrom("runs", "time", "task"), async (machine, order) => {
      const text = await graph(printKernel(machine.records, FULL_LAYOUT), { style: "kernel", order });
      expect(byTask(await calls(text))).toEqual(byTask(trueCalls(machine)));
    }),
  ));

test("--order time prints calls in the order of their entries, and a childless one on one line", () =>
  fc.assert(
    fc.asyncProperty(machines, async ({ records }) => {
      const text = await graph(printKernel(records, FULL_LAYOUT), { order: "time" });
      const printed = [...text.matchAll(/^ *(\w\S*(?: \[\w+\])?)\(\) (<?)/gm)].map(([, label, opens]) => [
        label,
        opens === "<",
      ]);
      expect(printed).toEqual(
        records.filter(({ isExit }) => !isExit).map(({ call }) => [call.label, call.children.length > 0]),
      );
    }),
  ));

test("with any lines missing, the graph is balanced and no call gets another's time", () =>
  fc.assert(
    fc.asyncProperty(machines, fc.array(fc.nat(), { maxLength: 8 }), async (machine, holes) => {
      const all = printKernel(machine.records, FULL_LAYOUT).split("\n");
      const text = all.filter((_, index) => !holes.some((hole) => hole % all.length === index && index > 0)).join("\n");
      assertBalanced(await graph(text, { order: "task" }));
      const known = new Set(trueCalls(machine).map(({ pid, name, durationNs }) => `${pid} ${name} ${durationNs}`));
      const timed = (await calls(text)).filter(({ durationNs }) => durationNs !== null);
      expect(timed.filter(({ pid, name, durationNs }) => !known.has(`${pid} ${name} ${durationNs}`))).toEqual([]);
    }),
  ));

test.each([
  ...["released.dat", "released.txt", "released-graph.txt"].map((name) => [name, "0.2.0", 3]),
  ...["released-0.3.0.dat", "released-0.3.0.txt", "released-0.3.0-graph.txt"].map((name) => [name, "0.3.0", 10]),
])("%s, which %s wrote, reads whole", (name, _, complete) => {
  const file = `test/cases/${name}`;
  const { lines, damaged, calls: counts } = json(`info --json ${file}`);
  expect([lines.notUnderstood, damaged, counts.complete]).toEqual([0, false, complete]);
  expect(cli(`-F do_mkdirat ${file}`).stdout).toMatch(
    /^do_mkdirat\(\) <\n {2}filename_create\(\) [\d.]+us\n( {2}.*\n)* {2}putname/m,
  );
});
