// Rows that wait for the banner that names their task must come out as records would.
import fc from "fast-check";
import { expect, test } from "vitest";
import { Arena } from "../../src/base/arena.ts";
import { Pager } from "../../src/base/pager.ts";
import { TraceRecord } from "../../src/model/record.ts";
import { ENTRY, LEAF, NONE, RecordBatch } from "../../src/model/record-batch.ts";
import { passAsRecords } from "../../src/model/record-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { BannerTasks } from "../../src/stack/banner-tasks.ts";

function batchOf({ cpus, length, isEntry, namedAt }) {
  const batch = Arena.allocate((arena) => new RecordBatch(length, arena));
  for (const column of [batch.pid, batch.comm, batch.fn, batch.impliedFn]) column.fill(NONE);
  batch.kind.fill(LEAF);
  batch.kind[length - 1] = isEntry ? ENTRY : LEAF;
  batch.cpu.set(Array.from({ length }, (_, row) => cpus[row % cpus.length]));
  if (namedAt < length) batch.pid[namedAt] = 9;
  return batch;
}

const bannerOf = ({ cpu, pid }) =>
  Object.assign(new TraceRecord(), {
    kind: "switch",
    cpu,
    pid,
    comm: `from${cpu}`,
    next: { pid: pid + 1, comm: "to" },
  });

/** Each record that comes out, with the step that let it go, and how many of them were rows. */
function told(steps, awaitedNames, room, asRows) {
  const [trace, records] = [new Trace(), []];
  let [now, rows] = [0, 0];
  const sink = {
    record: ({ kind, cpu, pid, comm }) => records.push([now, kind, cpu, pid, comm].join()),
    rows(batch, from, to) {
      rows += to - from;
      passAsRecords(batch, from, to, trace.symbols, sink);
    },
    flush() {},
    finish() {},
  };
  const pager = new Pager(room);
  const tasks = new BannerTasks(trace, awaitedNames, pager, sink);
  try {
    for (const step of steps) {
      if (step === "pause") tasks.flush({ filters: "calls" });
      else if ("pid" in step) tasks.record(bannerOf(step));
      else if (asRows) tasks.rows(batchOf(step), 0, step.length);
      else passAsRecords(batchOf(step), 0, step.length, trace.symbols, tasks);
      now++;
    }
    tasks.finish();
  } catch (error) {
    records.push(error.message);
  }
  pager.close();
  return { records, rows };
}

const cpu = fc.nat(2);
const stretches = fc.record({
  cpus: fc.array(cpu, { minLength: 1, maxLength: 2 }),
  length: fc.integer({ min: 1, max: 70 }),
  isEntry: fc.boolean(),
  namedAt: fc.nat(400),
});
const banners = fc.record({ cpu, pid: fc.constantFrom(5, 6, 7, 2 ** 32) });
const steps = fc.array(fc.oneof(stretches, stretches, banners, fc.constant("pause")), { minLength: 4, maxLength: 14 });

test("rows get the tasks that records would, and go on at the same moment", () =>
  fc.assert(
    fc.property(steps, fc.constantFrom(null, 90), fc.constantFrom(undefined, 0), (all, awaitedNames, room) => {
      expect(told(all, awaitedNames, room, true).records).toEqual(told(all, awaitedNames, room, false).records);
    }),
    { numRuns: 400 },
  ));

test("rows that have waited are still rows", () => {
  const { records, rows } = told(
    [
      { cpus: [0], length: 60, namedAt: 99 },
      { cpu: 0, pid: 5 },
    ],
    null,
    undefined,
    true,
  );
  expect([records[59], rows]).toEqual(["1,leaf,0,5,from0", 59]);
});
