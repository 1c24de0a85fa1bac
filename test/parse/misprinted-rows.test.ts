// Rows that wait behind a record that may be misprinted must come out as records would.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Arena } from "../../src/base/arena.ts";
import { TraceRecord } from "../../src/model/record.ts";
import { NONE, RecordBatch } from "../../src/model/record-batch.ts";
import { passAsRecords } from "../../src/model/record-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { Misprints } from "../../src/parse/text/repair/misprints.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { banner } from "../support/printers.ts";
import { stream } from "../support/run.ts";

/** The first 500 records of a text are all held as objects, in case it is an excerpt. */
const LEAD = { kind: "leaves", cpu: 0, pid: 9, count: 600 };

function textOf(steps) {
  let us = 0;
  const line = (cpu, pid, duration, body) =>
    `${(10 + us / 1e6).toFixed(6).padStart(12)} |   ${cpu})     a-${pid}      | ${(duration ? `${duration}.000 us` : "").padStart(13)} |  ${body}\n`;
  const later = (...columns) => ++us && line(...columns);
  const texts = {
    leaves: ({ cpu, pid, count }) => Array.from({ length: count }, () => later(cpu, pid, 1, "f();")).join(""),
    long: ({ cpu, pid, count }) => later(cpu, pid, 100 + 40 * count, "long();"),
    child: ({ cpu, pid }) => later(cpu, pid, 1, "  child();"),
    event: ({ cpu, pid }) => later(cpu, pid, 0, "/* ping: n=1 */"),
    falseBanner: ({ cpu, pid }) =>
      later(cpu, 8, 0, "outer() {") +
      banner(cpu, "a-8", `a-${pid}`) +
      later(cpu, pid, 0, "  inner() {") +
      line((cpu + 1) % 3, pid, 0, "/* ping: n=2 */"),
    banner: ({ cpu, pid }) =>
      later(cpu, 8, 0, "outer() {") + banner(cpu, "a-8", `a-${pid}`) + later(cpu, pid, 0, "  inner() {"),
  };
  return [LEAD, ...steps].map((step) => texts[step.kind](step)).join("");
}

async function read(text, without) {
  const [trace, told] = [new Trace(), []];
  let rows = 0;
  const records = {
    record: ({ kind, line, pid, durationNs }) => told.push([kind, line, pid, durationNs].join()),
    rows(batch, from, to) {
      rows += to - from;
      passAsRecords(batch, from, to, trace.symbols, records);
    },
    flush() {},
    finish() {},
  };
  for await (const _ of readInputs([stream(text, [20_000])], trace, { records }, { without }));
  return { told, rows };
}

const step = fc.record({
  kind: fc.constantFrom("leaves", "leaves", "leaves", "long", "long", "child", "event", "banner", "falseBanner"),
  cpu: fc.nat(2),
  pid: fc.integer({ min: 1, max: 4 }),
  count: fc.oneof({ weight: 9, arbitrary: fc.nat(70) }, { weight: 1, arbitrary: fc.constant(1990) }),
});

const behindLongLeaf = (length, others) => [
  { kind: "long", cpu: 0, pid: 1, count: length },
  { kind: "event", cpu: 1, pid: 2 },
  { kind: "leaves", cpu: 1, pid: 2, count: others },
  { kind: "child", cpu: 2, pid: 1 },
];

test("the same records are put right among rows as among objects", () =>
  fc.assert(
    fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 25 }), async (steps) => {
      const text = textOf(steps);
      expect((await read(text, [])).told).toEqual((await read(text, ["scanner"])).told);
    }),
    { numRuns: 80, examples: [[behindLongLeaf(1990, 2100)]] },
  ));

test("another task's calls behind a long leaf are still rows", async () => {
  expect((await read(textOf(behindLongLeaf(50, 1000).slice(0, -1)), [])).rows).toBeGreaterThan(1500);
});

test("a long leaf waits only until its time is over", () => {
  const [batch, passed] = [Arena.allocate((arena) => new RecordBatch(60, arena)), []];
  for (const column of [batch.comm, batch.fn, batch.impliedFn]) column.fill(NONE);
  batch.timeNs.set(Array.from({ length: 60 }, (_, row) => 3000 * row));
  const misprints = new Misprints(new Trace(), { record: ({ pid }) => passed.push(pid), rows() {} });
  misprints.record(Object.assign(new TraceRecord(), { kind: "leaf", pid: 1, timeNs: 0, durationNs: 100_000 }));
  misprints.rows(batch, 0, 60);
  expect(passed[0]).toBe(1);
});
