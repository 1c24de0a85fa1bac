// The way from calls to a page's blocks and back, with limits that a command meets only on gigabytes.
import { readFileSync } from "node:fs";
import { gunzipSync, inflateRawSync } from "node:zlib";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { Pager } from "../../src/base/pager.ts";
import { Trace } from "../../src/model/trace.ts";
import { GraphWriter } from "../../src/output/graph/graph-writer.ts";
import { LineLog } from "../../src/output/page/line-log.ts";
import { LogStyle } from "../../src/output/page/log-style.ts";
import { CallPacker } from "../../src/output/page/pack-calls.ts";
import { rowsThatFit, SizeSample } from "../../src/output/page/page-size.ts";
import { PackedTrace } from "../../src/page/packed-trace.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { fieldsOf } from "../support/call-fields.ts";
import { linesOf } from "../support/packed-page.ts";
import { kernelLayouts, kernelText, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { stream } from "../support/run.ts";

const ALL = Number.POSITIVE_INFINITY;

async function packed(input, { without = [], pager = new Pager(), mostBytes = ALL, filters = {}, ...limits } = {}) {
  const trace = new Trace();
  const log = new LineLog(trace.symbols, pager);
  const style = new LogStyle(trace, log, mostBytes);
  const writer = new GraphWriter(style, { sectionOf: () => log }, { holdsRuns: true, followsCpu: true });
  const pipeline = callPipeline(trace, filters, writer, { order: "runs", needsCost: true });
  for await (const _ of readInputs([stream(input, [8000])], trace, pipeline, { without }));
  const packer = new CallPacker(trace, log, { leastNs: 0, rows: ALL, isTooLarge: () => false, ...limits });
  await packer.pack();
  pager.close();
  const tasks = packer.tasks.map(({ task: { pid, comm, cpu }, rows }) => ({ pid, comm, cpu, recording: 0, rows }));
  const head = { origin: null, machine: null, recordings: [{}], tasks, lines: packer.lines };
  const page = new PackedTrace({
    head: [Buffer.from(JSON.stringify(head))],
    calls: packer.blocks.texts.map((text) => inflateRawSync(Buffer.from(text, "base64"))),
  });
  const calls = Array.from({ length: page.table.rows }, (_, row) => page.storedAt(row))
    .filter(({ isNote }) => !isNote)
    .map(({ calls, row }) => fieldsOf(calls.callAt(row, null)));
  return { calls, lines: linesOf(page), isCutShort: packer.isCutShort || style.isCutShort };
}

// A call comes as rows only at a depth that the trace has shown before, so the trace comes twice.
const texts = fc
  .tuple(machines, kernelLayouts)
  .map(([{ records }, layout]) => printKernel(records, { ...layout, cpu: true, duration: true }).repeat(2));
const ofTasks = (calls) => calls.map((call) => JSON.stringify(call)).sort();

test("a page has the same calls and lines from rows as from objects", () =>
  fc.assert(
    fc.asyncProperty(texts, fc.constantFrom({}, { hide: ["write"] }, { function: ["read"] }), async (text, filters) => {
      expect(await packed(text, { filters })).toEqual(await packed(text, { filters, without: ["fast-loop"] }));
    }),
    { numRuns: 40 },
  ));

test("calls that another CPU's lines run through have their net times", async () => {
  const callers = Array.from({ length: 12 }, (_, index) => `  caller${index} {\n    leaf${index} 1\n  } 3\n`).join("");
  const [first, second] = [0, 1].map((cpu) =>
    kernelText(`top {\n${callers.repeat(20)}} 900\n`, cpu)
      .replace(/^ \d\)/gm, `$&  a-${cpu + 1}  |`)
      .split("\n"),
  );
  const { calls } = await packed(first.map((line, index) => line && `${line}\n${second[index]}\n`).join(""));
  expect([calls.length, calls.filter(({ netNs }) => netNs === null)]).toEqual([962, []]);
});

test("a caller is named only where it is not the call that is drawn around it", async () => {
  const text = kernelText("top {\n  hidden {\n    f 1\n  } 2\n  g 1\n} 9\n")
    .replace("f();", "f(); /* <-hidden+0x1/0x9 */")
    .replace("g();", "g(); /* <-top+0x1/0x9 */")
    .repeat(200);
  const { calls } = await packed(text, { filters: { hide: ["hidden"] } });
  expect(new Set(calls.map(({ fn, caller }) => `${fn} ${caller}`))).toEqual(
    new Set(["top null", "f hidden", "g null"]),
  );
});

test("the calls that are long enough keep all their figures", () =>
  fc.assert(
    fc.asyncProperty(texts, fc.constantFrom(5000, 20_000, 90_000), async (text, leastNs) => {
      const long = (await packed(text)).calls.filter(({ durationNs }) => durationNs >= leastNs);
      expect(ofTasks((await packed(text, { leastNs })).calls)).toEqual(ofTasks(long));
    }),
    { numRuns: 40 },
  ));

const RECORDED = gunzipSync(readFileSync("samples/fsync-6.12.txt.gz")).toString().repeat(4);

// The log counts its size chunk by chunk, and a chunk has at most 5,500 calls.
test.each([
  [{ rows: 700 }, 700],
  [{ mostBytes: 100_000 }, 5500],
])("at %j, the calls that have begun still end", async (limit, mostCalls) => {
  const [whole, cut] = [await packed(RECORDED), await packed(RECORDED, limit)];
  const known = new Set(ofTasks(whole.calls));
  expect([whole.isCutShort, cut.isCutShort]).toEqual([false, true]);
  expect(cut.calls.length).toBeGreaterThan(600);
  expect(cut.calls.length).toBeLessThanOrEqual(mostCalls);
  expect(ofTasks(cut.calls).filter((call) => !known.has(call))).toEqual([]);
});

test("a log that is in the file gives the same page", async () => {
  const pager = new Pager(0);
  const read = vi.spyOn(pager.file, "read");
  expect(await packed(RECORDED, { pager })).toEqual(await packed(RECORDED));
  expect(read.mock.calls.some(([{ length }]) => length > 100_000)).toBe(true);
});

test("the size of the rest goes by the later blocks, where there are any", () => {
  const sample = new SizeSample();
  sample.grow(50_000, 900_000);
  expect([sample.isTelling, sample.restBytes(100_000)]).toEqual([false, 900_000]);
  sample.grow(100_000, 1_400_000);
  expect([sample.isTelling, sample.restBytes(300_000)]).toEqual([true, 2_000_000]);
});

test.each([
  ["in proportion at first", null, 475],
  ["by the power that two tries show", { rows: 16_000, bytes: 1600 }, 377],
  ["by no less a power than a half", { rows: 4000, bytes: 201 }, 237],
])("a further try has fewer rows %s", (_, earlier, rows) => {
  expect(rowsThatFit(100, { rows: 1000, bytes: 200 }, earlier)).toBe(rows);
});
