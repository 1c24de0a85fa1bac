import fc from "fast-check";
import { expect, test } from "vitest";
import { diff, report, tree, why } from "../../src/index.ts";
import { cli, stream } from "../support/run.ts";
import { withTracerCost } from "../support/traced-cost.ts";

const COST = { insideNs: 300, outsideNs: 500 };
const helpers = (count, workOf = () => 0) =>
  Array.from({ length: count }, (_, index) => ({
    name: `helper${index}`,
    ns: workOf(index),
    children: [{ name: `leaf${index}`, ns: workOf(index + 1) }],
  }));
/** `many` makes many calls that do nothing, and `heavy` works by itself. */
const ROOTS = [
  { name: "many", ns: 1000, children: helpers(30) },
  { name: "heavy", ns: 20_000 },
];
const TEXT = withTracerCost(ROOTS, COST);
const rowsOf = async (text, options = {}) => (await report(stream(text), options)).rows;
const trueNsOf = ({ ns, children = [] }) => children.reduce((sum, child) => sum + trueNsOf(child), ns);

test("the true time of a call is recovered, whatever the tracer costs", () =>
  fc.assert(
    fc.asyncProperty(
      fc.integer({ min: 100, max: 3000 }),
      fc.double({ min: 0.3, max: 3, noNaN: true }),
      fc.array(fc.nat(5000), { minLength: 31, maxLength: 31 }),
      async (insideNs, ratio, work) => {
        // As in a kernel, a good part of the functions do next to nothing.
        const top = {
          name: "top",
          ns: 900,
          children: helpers(30, (index) => (index % 3 === 0 ? work[index] % 5 : work[index])),
        };
        const text = withTracerCost([top, top], { insideNs, outsideNs: Math.round(ratio * insideNs) });
        const { netNs, overheadNs } = (await rowsOf(text)).find(({ name }) => name === "top");
        expect(Math.abs(netNs - 2 * trueNsOf(top))).toBeLessThan(0.05 * overheadNs);
      },
    ),
  ));

test("tables rank by net time, and by measured time on request", async () => {
  const tops = async (options) => (await tree(stream(TEXT), { depth: 1, ...options })).rows.map(({ name }) => name);
  expect([await tops({}), await tops({ sort: "time" })]).toEqual([
    ["heavy", "many"],
    ["many", "heavy"],
  ]);
  expect((await rowsOf(TEXT, { sort: "total" }))[0]).toMatchObject({ name: "many", totalNs: 49_300, netNs: 1000 });
});

test("the cost is estimated before the filters, and for each recording apart", async () => {
  const header = "# tracer: function_graph\n";
  const both = header + TEXT + header + withTracerCost(ROOTS, { insideNs: 900, outsideNs: 700 });
  expect(await rowsOf(both, { function: ["many"], depth: 1 })).toMatchObject([{ count: 2, netNs: 2000 }]);
});

test("sleep is never overhead", async () => {
  const text = withTracerCost([{ name: "wait", children: [...helpers(30), { name: "schedule", ns: 5e6 }] }], COST);
  expect((await rowsOf(text)).find(({ name }) => name === "wait").netNs).toBeGreaterThanOrEqual(5e6);
});

test.each([
  [
    "leaves alone",
    withTracerCost(
      helpers(30).flatMap(({ children }) => children),
      COST,
    ),
  ],
  ["returns alone", TEXT.replace(/.*\{\n/g, "").replace(/(\w+)\(\);/g, "} /* $1 */")],
  ["a coarse clock", withTracerCost(ROOTS, { ...COST, tickNs: 4000 })],
  ["few functions", withTracerCost([{ name: "top", children: helpers(4) }], COST)],
])("a trace of %s has no estimate", async (_, text) => {
  expect(new Set((await rowsOf(text)).map(({ overheadNs }) => overheadNs))).toEqual(new Set([null]));
});

test("a table that is mostly the tracer's says so, and names the way to true times", () => {
  expect(cli("tree", { input: TEXT }).stderr).toMatch(/at least \d\d%.*record --only/);
});

test("why ranks a cause by its net time", async () => {
  const call = (...children) => ({ name: "f", children: [{ name: "g", children: helpers(1) }, ...children] });
  const text = withTracerCost([call(), call(), call(...ROOTS), call()], COST);
  expect((await why(stream(text), { function: ["f"] })).causes[0].path).toEqual(["f", "heavy"]);
});

test("diff compares measured times, and gives the tracer's part of each side", async () => {
  const { sides } = await diff(stream(TEXT), stream(withTracerCost(ROOTS, { insideNs: 600, outsideNs: 1000 })));
  expect([sides.base, sides.new]).toMatchObject([
    { totalNs: 69_600, overheadNs: 48_600 },
    { totalNs: 118_200, overheadNs: 97_200 },
  ]);
});

test("writing an event is the tracer's cost, with all beneath it", async () => {
  const writing = { name: "__traceiter_sched_switch", ns: 9000, children: [{ name: "unwind", ns: 50_000 }] };
  const rows = await rowsOf(withTracerCost([{ name: "top", ns: 700, children: [...helpers(30), writing] }], COST));
  expect(rows[0]).toMatchObject({ name: "top", netNs: 700, netSelfNs: 700 });
  expect(rows.find(({ name }) => name === "unwind")).toMatchObject({ netNs: 0 });
});

test("the cost inside a call is no more than the cheapest function measures", async () => {
  const busy = { name: "busy", ns: 90_000, children: Array(100).fill({ name: "cheap" }) };
  const rows = await rowsOf(withTracerCost([...helpers(30, () => 1200), busy], COST));
  expect(rows.find(({ name }) => name === "leaf3")).toMatchObject({ netSelfNs: 1200 });
});

test("the estimate does not depend on the size of the chunks, also past the records that it is made from", async () => {
  const text = withTracerCost(Array(400).fill(ROOTS).flat(), COST);
  const { rows } = await report(stream(text, [70_001, 913]), {});
  expect(rows).toEqual(await rowsOf(text));
  expect(rows.find(({ name }) => name === "many")).toMatchObject({ count: 400, netNs: 400_000 });
});

const noisyCalls = fc.letrec((tie) => ({
  call: fc.record({
    name: fc.constantFrom("a", "b", "c", "schedule", "__sysvec_tick", "__traceiter_x"),
    // A call can be quicker than the tracer's usual cost.
    ns: fc.integer({ min: -150, max: 4000 }),
    children: fc.oneof({ maxDepth: 4 }, fc.constant([]), fc.array(tie("call"), { maxLength: 4 })),
  }),
})).call;

test("no net figure exceeds its whole, with open calls, losses, recursion and filters", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(noisyCalls, { minLength: 1, maxLength: 5 }),
      fc.tuple(fc.nat(20), fc.nat(20), fc.nat(200), fc.nat(3)),
      fc.constantFrom({}, { depth: 2 }, { hide: ["b"] }, { notrace: ["c"] }, { function: ["a"] }, { minTimeNs: 2000 }),
      async (roots, [cutStart, cutEnd, lossAt, lost], filters) => {
        const all = withTracerCost([...roots, ...helpers(40), ...roots], COST).split("\n");
        const kept = all.slice(cutStart, all.length - cutEnd - 1);
        if (lost > 0) kept.splice(lossAt, lost, `CPU:0 [LOST ${lost} EVENTS]`);
        const text = `${kept.join("\n")}\n`;
        const unfiltered = await rowsOf(text);
        expect(unfiltered.some(({ netNs }) => netNs !== null)).toBe(true);
        for (const row of (await rowsOf(text, filters)).filter(({ unmeasured }) => unmeasured === 0)) {
          expect(row.netNs).toBeLessThanOrEqual(row.totalNs);
          expect(row.netNs + row.overheadNs).toBe(row.totalNs);
          expect(row.netSelfNs ?? 0).toBeLessThanOrEqual(Math.min(row.netNs, row.selfOnCpuNs ?? 0));
        }
        const above = [];
        for (const row of (await tree(stream(text), filters)).rows) {
          above.length = row.depth;
          const caller = above.at(-1);
          if (caller?.unmeasured === 0 && caller.count > 0) {
            caller.left -= row.netNs ?? 0;
            expect(caller.left).toBeGreaterThanOrEqual(0);
          }
          above.push({ ...row, left: row.netNs });
        }
      },
    ),
  ));
