import fc from "fast-check";
import { expect, test } from "vitest";
import { Report } from "../../src/analysis/profile/report.ts";
import { CallStore } from "../../src/analysis/store/call-store.ts";
import { PathTree } from "../../src/analysis/tree/path-tree.ts";
import { Pager } from "../../src/base/pager.ts";
import { CallConsumer } from "../../src/model/call-sink.ts";
import { Diagnostics } from "../../src/model/diagnostics.ts";
import { registersFor, SavedArguments } from "../../src/model/saved-arguments.ts";
import { Tee } from "../../src/model/tee.ts";
import { Trace } from "../../src/model/trace.ts";
import { ByteBuffer } from "../../src/output/byte-buffer.ts";
import { callInfo } from "../../src/output/export/call-info.ts";
import { chrome } from "../../src/output/export/chrome.ts";
import { JsonValues } from "../../src/output/export/json-values.ts";
import { jsonl } from "../../src/output/export/jsonl.ts";
import { ArgumentWriter } from "../../src/output/graph/argument-writer.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { graphPipeline } from "../../src/run/graph-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { fieldsOf } from "../support/call-fields.ts";
import { graphRecords, writeDat } from "../support/dat-writer.ts";
import { kernelLayouts, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { cli, stream } from "../support/run.ts";

/** All that the sink is told, in its order. */
async function steps(input, chunkSize, order, without = []) {
  const [trace, sink, told] = [new Trace(), new CallConsumer(), []];
  sink.enter = (call, level) => void told.push(`${level} ${call.fn?.label} line ${call.line} <-${call.caller?.label}`);
  sink.leave = (call) => void told.push({ ...fieldsOf(call), flags: "only on request" });
  sink.leftCpu = (task) => void told.push(`pause ${task.pid}`);
  for await (const _ of readInputs(
    [stream(input, [chunkSize])],
    trace,
    callPipeline(trace, { maxHeld: 30 }, sink, { order }),
    { without },
  ));
  return { told, findings: trace.diagnostics.findings() };
}

const holes = fc.array(fc.nat(), { maxLength: 4 });
const withHoles = (items, places) =>
  items.filter((_, index) => !places.some((place) => place % items.length === index + 1));
const inputs = fc.oneof(
  fc.tuple(machines, kernelLayouts, holes).map(([{ records }, layout, places]) =>
    printKernel(records, { ...layout, cpu: true, duration: true })
      .split("\n")
      .map((line, index, { length }) =>
        index > 1 && places.some((place) => place % length === index) ? ["", "CPU:0 [LOST 2 EVENTS]"][index % 2] : line,
      )
      .join("\n"),
  ),
  fc.tuple(machines, holes).map(([{ records }, places]) => writeDat([graphRecords(withHoles(records, places))])),
);

test("the fast loop nests as the nester does, whatever the size of a batch", () =>
  fc.assert(
    fc.asyncProperty(
      inputs,
      fc.constantFrom(150, 700, 1 << 16),
      fc.constantFrom("runs", "any"),
      async (input, chunkSize, order) => {
        expect(await steps(input, chunkSize, order)).toEqual(
          await steps(input, 1 << 16, order, ["scanner", "fast-loop"]),
        );
      },
    ),
  ));

/** What the sinks that take subtrees make of an input. */
async function views(input, options, without = [], chunks = undefined) {
  const read = async (pipeline) => {
    const trace = new Trace();
    for await (const _ of readInputs([stream(input, chunks)], trace, pipeline(trace), { without }));
    return trace;
  };
  const [out, report, tree, stores] = [new ByteBuffer(), new Report(), new PathTree("durations"), []];
  await read((trace) => graphPipeline(trace, options, out));
  await read((trace) => callPipeline(trace, options, new Tee(report, tree), { needsCost: true }));
  const exports = [];
  for (const exporter of [jsonl, chrome]) {
    const text = new ByteBuffer();
    await read((trace) => callPipeline(trace, options, exporter(trace, text).sink));
    exports.push(text.contents().toString());
  }
  const trace = await read((trace) => {
    stores.push(new CallStore(trace, new Pager()));
    return callPipeline(trace, options, stores[0]);
  });
  const paths = (node) => [node.fn?.label, node.weightNs, node.count, node.selfNs?.value, node.children().map(paths)];
  const stored = stores[0]
    .tasks()
    .map((calls) =>
      Array.from(
        { length: calls.length },
        (_, row) =>
          calls.isNote(row) || [
            calls.endOf(row),
            callInfo(calls.callAt(row, null), trace).selfNs,
            calls.callAt(row, null).endNs,
          ],
      ),
    );
  const rows = report.rows().sort((a, b) => a.name.localeCompare(b.name));
  const shares = [report, tree].map(({ share }) => {
    const diagnostics = new Diagnostics();
    share.remark(diagnostics, null);
    return diagnostics.notices();
  });
  const roots = stores[0].roots().length;
  return { graph: out.contents().toString(), rows, paths: paths(tree.root), shares, stored, roots, exports };
}

test("subtrees give the graph, the report, the tree, the store and the exports that objects give", () =>
  fc.assert(
    fc.asyncProperty(
      inputs,
      fc.constantFrom(
        {},
        { columns: ["cpu", "time"] },
        { columns: ["task", "cpu"] },
        { function: ["read", "a"] },
        { depth: 3 },
        { minTimeNs: 20_000 },
        { hide: ["write"], notrace: ["x1"] },
        { pid: [100, 102] },
        { order: "time" },
        { brief: true },
      ),
      async (input, options) => {
        // A call counts as plain only at a depth that the trace has shown before, so the trace comes twice.
        const twice = typeof input === "string" ? input + input : input;
        expect(await views(twice, options)).toEqual(await views(twice, options, ["fast-loop"]));
      },
    ),
  ));

test("arguments are written as their fields spell them, in a graph and in JSON", () => {
  const parameters = fc.array(
    fc.record({
      kind: fc.constantFrom("signed", "unsigned", "enum", "struct", "unknown"),
      size: fc.constantFrom(0, 1, 2, 4, 8, 16),
    }),
    { maxLength: 4 },
  );
  const halves = fc.array(fc.oneof(fc.integer(), fc.constantFrom(0, -1, 2, 0x80, 0xfffa)), {
    minLength: 12,
    maxLength: 12,
  });
  fc.assert(
    fc.property(parameters, halves, (shapes, words) => {
      const named = shapes.map((shape, index) => ({
        ...shape,
        name: `p"${index}`,
        names: shape.kind === "enum" ? new Map([[2, "T\\WO"]]) : undefined,
      }));
      const count = named.reduce((sum, parameter) => sum + registersFor(parameter, 8), 0);
      const [args, out] = [new SavedArguments(named, words.slice(0, 2 * count), 8), new ByteBuffer()];
      new ArgumentWriter().write(out, args);
      expect(out.contents().toString()).toBe(args.text);
      expect(args.text).toBe(Array.from(args.fields, ([name, { text }]) => `${name}=${text}`).join(", "));
      out.length = 0;
      new JsonValues(out).args(args);
      expect(JSON.parse(out.contents().toString())).toBe(args.text);
    }),
  );
});

test.each([
  ["signed", 1, [0x1280, 7], "-128", -128n],
  ["signed", 4, [-2, 0], "-2", -2n],
  ["signed", 8, [-2, 0], "4294967294", 4294967294n],
  ["signed", 8, [0, -1], "-4294967296", -4294967296n],
  ["unsigned", 2, [0x12345, 1], "0x100012345", 0x2345n],
])("a saved %s argument of %i bytes in %j is %s", (kind, size, halves, text, integer) => {
  const args = new SavedArguments([{ name: "a", kind, size }], halves, 8);
  expect([args.text, args.fields.get("a").integer]).toEqual([`a=${text}`, integer]);
});

test("arguments that the saved registers do not reach are left out", () => {
  const parameters = ["a", "b"].map((name) => ({ name, kind: "unsigned", size: 0 }));
  const args = new SavedArguments(parameters, [1, 0], 8);
  expect([args.text, [...args.fields.keys()]]).toEqual(["a=0x1, ...", ["a"]]);
});

/** It has the command line, and so names the fast path that is off. */
const HEAD_OF_PAGE = /<script type="text\/plain" class="head">[^<]*/;

test.each([
  "",
  "report --json",
  "tree --json",
  "--brief",
  "--order time",
  "-D 9 -t 9us",
  "html",
  "export --format jsonl",
  "export --format chrome",
])("calls count the same as rows and as objects in fgraph %s", (command) => {
  for (const name of ["fsync-6.12.txt.gz", "lost-events.txt", "mkdir.txt"]) {
    const [fast, plain] = ["", "fast-loop"].map((FGRAPH_WITHOUT) =>
      cli(`${command} samples/${name}`, { env: { FGRAPH_WITHOUT } }).stdout.replace(HEAD_OF_PAGE, ""),
    );
    expect(fast).toEqual(plain);
  }
});

/** A call counts as plain only once its depth has been seen, in an earlier batch. */
const warmedUp = (text) => text.repeat(40);
const line = (cpu, us, body) => ` ${cpu})  a-1  | ${(us ? `  ${us}.000 us` : "").padEnd(14)}|  ${body}\n`;

test("a recursive call in a subtree is counted once", async () => {
  const text = warmedUp(
    [
      [0, "top() {"],
      [0, "  f() {"],
      [0, "    f() {"],
      [1, "      g();"],
      [3, "    }"],
      [5, "  }"],
      [9, "}"],
    ]
      .map(([us, body]) => line(0, us, body))
      .join(""),
  );
  const rows = (await views(text, {}, [], [1500])).rows;
  expect(rows.find(({ name }) => name === "f")).toMatchObject({ count: 80, totalNs: 200_000 });
});

test("a subtree ends where its task has been on another CPU", async () => {
  const text = warmedUp(
    line(0, 0, "top() {") + line(0, 0, "  f() {") + line(1, 1, "    g();") + line(0, 5, "  }") + line(0, 9, "}"),
  );
  const { rows } = await views(text, {}, [], [1500]);
  expect(rows.find(({ name }) => name === "f")).toMatchObject({ count: 40, selfNs: 160_000 });
});

/** Each row is a duration in microseconds, a body, and whether the flags column says softirq. */
const flagged = (rows) =>
  rows.map(([us, body, inIrq]) => line(0, us, body).replace("|", `|  ..${inIrq ? "s" : "."}1. |`)).join("");
const around = (name, us, rows, inIrq = false) => [
  [0, `${name}() {`, inIrq],
  ...rows.map(([us, body, inIrq]) => [us, `  ${body}`, inIrq]),
  [us, "}", inIrq],
];
const leaves = (count, inIrq = false) => Array.from({ length: count }, (_, index) => [1, `leaf${index}();`, inIrq]);
const recursion = (inIrq) => around("f", 90, around("f", 40, leaves(2, inIrq), inIrq), inIrq);
const noise = (us) => around("_raw_spin_lock", us, leaves(2));
/** With these, the tracer's cost is known. */
const cheapCallers = leaves(12).flatMap((leaf, index) => around(`caller${index}`, 3, [leaf]));

test.each([
  ["a sibling that has lost its entry", {}, [...leaves(2), [1, "  inner();"], [5, "} /* lost */"]]],
  ["an interrupt beside ordinary calls", {}, [...leaves(2), ...leaves(2, true), ...leaves(1)]],
  ["recursion", {}, [...cheapCallers, ...recursion(false)]],
  ["recursion in an interrupt", {}, around("do_IRQ", 95, recursion(true), true)],
  ["a task's own softirq", {}, around("do_softirq", 99, around("handle_softirqs", 95, recursion(true), true))],
  ["closes near and far", { unit: "auto" }, [19, 20, 21].flatMap((count) => around("f", 30, leaves(count)))],
  ["noise, quick and slow", { brief: true }, [...noise(99), ...leaves(1), ...noise(100), ...noise(5), ...leaves(1)]],
  ["noise before other calls", { brief: true }, [[1, "schedule();"], ...noise(5), ...leaves(2)]],
  ["slow calls", { palette: new Proxy({}, { get: (_, role) => (text) => `${role}:${text}` }) }, [[100, "slow();"]]],
])("rows count as objects do, with %s", async (_, options, rows) => {
  const text = warmedUp(flagged(around("top", 900, rows)));
  expect(await views(text, options, [], [8000])).toEqual(await views(text, options, ["fast-loop"]));
});

test("--brief keeps noise that is in no call, from rows too", async () => {
  const { graph } = await views(warmedUp(flagged(noise(5))), { brief: true }, [], [1500]);
  expect(graph.match(/_raw_spin_lock\(/g)).toHaveLength(40);
});

test("a timeline reaches its limit of held calls at the same call with rows as with objects", async () => {
  const text = flagged(around("top", 900_000, Array.from({ length: 5100 }, () => around("f", 9, leaves(3))).flat()));
  const { exports } = await views(text, {}, [], [8000]);
  expect(exports[1]).toContain('"ph":"B"');
  expect(exports).toEqual((await views(text, {}, ["fast-loop"])).exports);
});

test("the tracer's share counts the outermost calls that come as rows", async () => {
  const text = warmedUp(flagged([...cheapCallers, ...around("top", 12, cheapCallers.slice(0, 9))]));
  const { shares } = await views(text, {}, [], [8000]);
  expect(shares.flat()).toEqual(Array(2).fill(["tracerShare", expect.any(Number), null]));
  expect(shares).toEqual((await views(text, {}, ["fast-loop"])).shares);
});
