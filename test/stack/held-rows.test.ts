// Rows that wait in the queue, or that are given their entries, must come out as the calls that objects would be.
import fc from "fast-check";
import { expect, test } from "vitest";
import { CallStore } from "../../src/analysis/store/call-store.ts";
import { Pager } from "../../src/base/pager.ts";
import { CallConsumer } from "../../src/model/call-sink.ts";
import { Trace } from "../../src/model/trace.ts";
import { callPipeline } from "../../src/run/call-pipeline.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { fieldsOf } from "../support/call-fields.ts";
import { body, stream } from "../support/run.ts";

class Collector extends CallConsumer {
  calls = [];
  inSubtrees = 0;

  leave(call) {
    this.calls.push(fieldsOf(call));
  }

  subtree(tree, level) {
    this.inSubtrees += tree.calls;
    super.subtree(tree, level);
  }
}

async function read(text, without, room = undefined) {
  const [trace, sink] = [new Trace(), new Collector()];
  const pipeline = callPipeline(trace, { pager: new Pager(room) }, sink, { order: "input" });
  for await (const _ of readInputs([stream(text)], trace, pipeline, { without }));
  return sink;
}

const { call: trees } = fc.letrec((tie) => ({
  call: fc.record({
    name: fc.constantFrom("read", "copy", "check", "lookup", "read", "copy", "schedule"),
    args: fc.constantFrom("", "a=1", "ab=1", "fd=3, n=0x10", `path=${"x".repeat(150)}`),
    result: fc.constantFrom(null, "0x0", "-22", "0xffff888100a1b2c3"),
    namesCaller: fc.boolean(),
    isInIrq: fc.constantFrom(false, false, false, false, true),
    children: fc.oneof({ maxDepth: 4 }, fc.constant([]), fc.array(tie("call"), { maxLength: 5 })),
  }),
}));
const forests = fc.array(trees, { minLength: 30, maxLength: 60 });

/** The lines of calls at depth 1, whose caller has no entry, and then those of calls at depth 0. */
function print(calls, hasEntries, later = []) {
  let us = 0;
  const line = (isInIrq, duration, depth, text) =>
    `${(10 + us++ / 1e6).toFixed(6).padStart(12)} |   0)    cat-7      |  d.${isInIrq ? "h" : "."}1. | ${(duration ? `${duration}.000 us` : "").padStart(13)} |  ${"  ".repeat(depth)}${text}\n`;
  const linesOf = ({ name, args, result, namesCaller, isInIrq, children }, caller, depth) => {
    const [start, from] = [us, namesCaller ? `<-${caller}+0x1c/0x90` : null];
    const comment = (...parts) => (parts.some(Boolean) ? ` /* ${parts.filter(Boolean).join(" ")} */` : "");
    const ret = result && `ret=${result}`;
    if (hasEntries && children.length === 0) return line(isInIrq, 1, depth, `${name}(${args});${comment(from, ret)}`);
    const entry = hasEntries ? line(isInIrq, 0, depth, `${name}(${args}) {${comment(from)}`) : "";
    const inner = children.map((child) => linesOf(child, name, depth + 1)).join("");
    return entry + inner + line(isInIrq, us - start + 1, depth, `}${comment(name, ret)}`);
  };
  const all = (some, depth) => some.map((call) => linesOf(call, "top", depth)).join("");
  return all(calls, 1) + line(false, us + 1, 0, "} /* top */") + all(later, 0);
}

test.each([
  ["entries", true],
  ["returns alone", false],
])("a trace of %s that waits for its caller has the same calls as rows, also in the file", async (_, hasEntries) => {
  // A rebuilt row has no line of its own.
  const compared = ({ calls }) => calls.map((call) => (hasEntries ? call : { ...call, line: 0 }));
  let inSubtrees = 0;
  await fc.assert(
    fc.asyncProperty(forests, fc.constantFrom(undefined, 0), async (calls, room) => {
      const text = print(calls, hasEntries, calls);
      const fast = await read(text, [], room);
      expect(compared(fast)).toEqual(compared(await read(text, ["scanner", "fast-loop"])));
      inSubtrees += fast.inSubtrees;
    }),
    { numRuns: 30 },
  );
  expect(inSubtrees).toBeGreaterThan(500);
});

test.each([true, false])(
  "a call with too many rows to wait whole comes child by child (entries: %s)",
  async (hasEntries) => {
    const call = (name, args, children = []) => ({ name, args, result: null, children });
    const many = (count, args) => call("read", "", Array(count).fill(call("copy", "", [call("check", args)])));
    const text = print(
      [many(1, ""), many(400, ""), call("open", "", [many(80, `path=${"x".repeat(190)}`)])],
      hasEntries,
    );
    const fast = await read(text, []);
    expect([fast.calls.length, fast.inSubtrees > 400]).toEqual([967, true]);
    expect(fast.calls.map(({ children, args }) => [children, args])).toEqual(
      (await read(text, ["fast-loop"])).calls.map(({ children, args }) => [children, args]),
    );
  },
);

/** Every column of every row that the store has. */
async function storedRows(text, without) {
  const trace = new Trace();
  const store = new CallStore(trace, new Pager());
  for await (const _ of readInputs([stream(text)], trace, callPipeline(trace, {}, store), { without }));
  const [calls] = store.tasks();
  return Array.from({ length: calls.length }, (_, row) => {
    const columns = Object.entries(calls.find(row)).filter(([, column]) => ArrayBuffer.isView(column));
    const cells = Object.fromEntries(columns.map(([name, column]) => [name, column[calls.at]]));
    return { ...cells, details: cells.details < 0, registers: calls.retvalAt(row)?.text };
  });
}

test.each([true, false])("the store has the same columns from rows as from objects (entries: %s)", (hasEntries) =>
  fc.assert(
    fc.asyncProperty(forests, async (calls) => {
      const text = print(calls, hasEntries)
        .replace(/\(\w+=.*\)/g, "()")
        .replace(/<-\S+/g, "")
        .replace(/ \/\* +\*\//g, "")
        .replace(/\/\* +/g, "/* ");
      expect(await storedRows(text, [])).toEqual(await storedRows(text, ["fast-loop"]));
    }),
    { numRuns: 15 },
  ),
);

const returnOf = (caller, name, ns = 1000) => `${caller}+0x10/0x40 -> ${name} (${ns} ns)\n`;

test.each([undefined, 1, 2, 3])(
  "frames of callers that never return stand side by side, with --max-held %s",
  async (maxHeld) => {
    const text = ["a", "a", "b", "c", "c", "a"].map((caller, index) => returnOf(caller, `f${index}`)).join("");
    const graph = await body(text, { maxHeld });
    const callerOf = (name) => [...graph.slice(0, graph.indexOf(name)).matchAll(/^(\w+)\(/gm)].at(-1)[1];
    expect(graph.match(/^ {2}f\d/gm)).toHaveLength(6);
    expect([0, 1, 2, 3, 4, 5].map((index) => callerOf(`f${index}`)).join("")).toBe("aabcca");
  },
);

test.each([
  [2600, "    middle() 1us\n"],
  [2400, "  middle() 1us\n"],
])(
  "a return of %ins takes the calls from its function that fit, also after a later one has been taken",
  async (ns, line) => {
    const earlier = returnOf("f", "early", 5000) + returnOf("f", "middle") + returnOf("f", "late");
    const graph = await body(earlier + returnOf("f", "f", 1500) + returnOf("top", "f", ns));
    expect(graph).toContain(`\n${line}`);
    expect(graph).toContain("    f() <\n      late() 1us\n    > 1.5us\n");
  },
);
