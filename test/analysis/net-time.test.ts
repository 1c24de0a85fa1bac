import fc from "fast-check";
import { expect, test } from "vitest";
import { diff, report, tree, why } from "../../src/index.ts";
import { OverheadSum } from "../../src/model/overhead-sum.ts";
import { Recording } from "../../src/model/task.ts";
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

test("a call that comes after its recording has ended does not settle the cost of the next too early", () => {
  const sample = (recording, fnId, ns) => {
    recording.cost.add(fnId, ns, 0);
    recording.cost.add(fnId, 2 * ns, 1);
  };
  const [ended, current, sum] = [new Recording(), new Recording(), new OverheadSum()];
  for (let fnId = 0; fnId < 10; fnId++) sample(ended, fnId, 100);
  ended.cost.close();
  sum.add(current, 1, 0);
  sum.add(ended, 1, 0);
  for (let fnId = 0; fnId < 10; fnId++) sample(current, fnId, 30);
  expect(sum.within(1000)).toBe(130);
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
