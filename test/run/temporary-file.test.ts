// What waits may be in memory or in a temporary file, and no result may show which.
import { readFileSync, writeFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { PagedList, Pager } from "../../src/base/pager.ts";
import { CallConsumer } from "../../src/model/call-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { ByteBuffer } from "../../src/output/byte-buffer.ts";
import { accountOf } from "../../src/output/input-account.ts";
import { PendingOutput } from "../../src/output/pending-output.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { graphPipeline } from "../../src/run/graph-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { fieldsOf } from "../support/call-fields.ts";
import { event, kernelLayouts, kernelText, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { sample, scratch, shell, stream, TEXT_SAMPLES } from "../support/run.ts";

const VIEWS = [
  {},
  { order: "time" },
  { minTimeNs: 5000 },
  { function: ["read"] },
  { when: "time>3us" },
  { slowest: 2 },
  { function: ["write"], typical: true },
  { errors: true },
];

class Collector extends CallConsumer {
  calls = [];

  leave(call) {
    this.calls.push(fieldsOf(call));
  }
}

/** The graph, the calls and the account of the input, with the number of pages that went to the file. */
async function resultsOf(text, view, room) {
  let pages = 0;
  function newPager() {
    const pager = new Pager(room);
    const write = pager.file.write.bind(pager.file);
    pager.file.write = (bytes) => {
      pages++;
      return write(bytes);
    };
    return pager;
  }
  const [drawn, listed, out, collector] = [new Trace(), new Trace(), new ByteBuffer(), new Collector()];
  const graph = graphPipeline(drawn, { ...view, pager: newPager() }, out);
  for await (const _ of readInputs([stream(text)], drawn, graph, {}));
  const list = callPipeline(listed, { ...view, pager: newPager() }, collector);
  for await (const _ of readInputs([stream(text)], listed, list, {}));
  return { pages, results: [out.contents().toString(), collector.calls, accountOf(listed.diagnostics)] };
}

async function expectSameResults(text, view) {
  const [inMemory, inFile] = [await resultsOf(text, view, Number.POSITIVE_INFINITY), await resultsOf(text, view, 0)];
  expect(inMemory.pages).toBe(0);
  expect(inFile.results).toEqual(inMemory.results);
  return inFile.pages;
}

const DAMAGES = [
  (lines) => lines,
  (lines) => lines.filter((line) => !/\{( \/\*.*)?$/.test(line)),
  (lines) => lines.filter((_, index) => index < 2 || index > lines.length / 3),
  (lines) => lines.map((line, index) => (index % 17 === 16 ? "CPU:0 [LOST 5 EVENTS]" : line)),
];

test("random traces, whole and damaged", async () => {
  let pages = 0;
  const layouts = kernelLayouts.map((layout) => ({ ...layout, cpu: true, duration: true }));
  await fc.assert(
    fc.asyncProperty(
      machines,
      layouts,
      fc.constantFrom(...DAMAGES),
      fc.constantFrom(...VIEWS),
      async ({ records }, layout, damage, view) => {
        pages += await expectSameResults(damage(printKernel(records, layout).split("\n")).join("\n"), view);
      },
    ),
  );
  expect(pages).toBeGreaterThan(100);
});

test.each(TEXT_SAMPLES)("%s", async (name) => {
  for (const view of [{}, { when: "time>3us" }]) await expectSameResults(sample(name), view);
});

test.each([
  ["tracing_thresh", kernelText("  } 1 child\n").repeat(2000), kernelText("} 9000 late\n")],
  [
    "return probes",
    event("a-1", 0, 1, "r: (late+0x10/0x40 <- child) ret=0x0").repeat(2000),
    event("a-1", 0, 2, "r: (top+0x10/0x40 <- late) ret=0x0"),
  ],
  ["the 2008 tracer", "late+0x10/0x40 -> child (1000 ns)\n".repeat(2000), "top+0x10/0x40 -> late (9000000 ns)\n"],
])("many pages under one late caller, from %s", async (_, children, caller) => {
  expect(await expectSameResults(children + caller, {})).toBeGreaterThan(5);
  const [, calls] = (await resultsOf(children + caller, {}, 0)).results;
  expect(calls.find(({ children }) => children === 2000)).toBeDefined();
});

test("output that has outgrown memory comes back whole and in order", () => {
  const out = new PendingOutput();
  const written = Array.from({ length: 30_000 }, (_, number) => `${String(number).padStart(999)}\n`);
  for (const line of written) out.text(line);
  const pieces = Array.from(out.take(), (piece) => piece.toString());
  expect(pieces.length).toBeGreaterThan(2);
  expect(pieces.join("") === written.join("")).toBe(true);
  expect(out.isEmpty).toBe(true);
});

test.each([
  [3, 3],
  [3, 20_000],
  [20_000, 20_000],
])("of %i lines that are being taken and %i that come meanwhile, none is lost", (early, late) => {
  const [out, pieces] = [new PendingOutput(), []];
  const written = Array.from({ length: early + late }, (_, number) => `${String(number).padStart(999)}\n`);
  for (const line of written.slice(0, early)) out.text(line);
  out.overflow = (piece) => pieces.push(piece.toString());
  for (const piece of out.take()) {
    if (pieces.length === 0) for (const line of written.slice(early)) out.text(line);
    pieces.push(piece.toString());
  }
  expect([pieces.join("") === written.join(""), out.isEmpty]).toEqual([true, true]);
});

test("an output that can be written at once takes what has outgrown memory", () => {
  const [out, pieces] = [new PendingOutput(), []];
  out.overflow = (piece) => pieces.push(piece.toString());
  const written = Array.from({ length: 30_000 }, (_, number) => `${String(number).padStart(999)}\n`);
  for (const line of written) out.text(line);
  const rest = Array.from(out.take(), (piece) => piece.toString());
  expect([rest.length, [...pieces, ...rest].join("") === written.join("")]).toEqual([1, true]);
});

test.each(["> graph", "-o graph"])("a long graph that one late return sets free is whole with %s", (output) => {
  const [folder, line] = [scratch(), `${"f".repeat(400)}() 1us`];
  writeFileSync(
    `${folder}/trace`,
    `${`g+0x1/0x9 -> ${"f".repeat(400)} (1000 ns)\n`.repeat(30_000)}h+0x1/0x9 -> g (90000000 ns)\n`,
  );
  expect(shell(`cd ${folder}; fgraph trace ${output}`).status).toBe(0);
  const lines = readFileSync(`${folder}/graph`, "utf8").trimEnd().split("\n");
  expect([lines.at(-30_002), lines.filter((one) => one.trim() === line).length]).toEqual(["g() <", 30_000]);
});

test("a list that goes up and down at the end of a page stays in memory there", () => {
  const pager = new Pager(1000);
  const list = new PagedList(pager, { pack: (out, item) => out.number(item), unpack: (from) => from.number() });
  for (let item = 0; item < 8 + 40 * 256 - 5; item++) list.push(item);
  const read = vi.spyOn(pager.file, "read");
  for (let round = 0; round < 100; round++) {
    for (let item = 0; item < 10; item++) list.push(item);
    list.truncate(list.length - 10);
  }
  pager.close();
  expect(read).not.toHaveBeenCalled();
});
