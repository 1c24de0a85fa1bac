import { writeFileSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { Distribution } from "../../src/base/distribution.ts";
import { report } from "../../src/index.ts";
import { casePath, caseRows } from "../support/cases.ts";
import { kernelText } from "../support/printers.ts";
import { cli, json, lines, scratch } from "../support/run.ts";

const RECURSIVE = kernelText("f {\n  f {\n    g 1\n  } 4\n  schedule 900\n  g 3\n} 1000\nf {\n  f 7\n");
const byName = ({ rows }) => Object.fromEntries(rows.map((row) => [row.name, row]));

describe("report", () => {
  test("counts recursion once, untimed calls apart, and does not let sleep lead", () => {
    const report = json("report --json", RECURSIVE);
    expect(report.rows.map(({ name }) => name)).toEqual(["f", "g", "schedule"]);
    expect(byName(report).f).toMatchObject({
      count: 3,
      unmeasured: 1,
      totalNs: 1_007_000,
      selfNs: 103_000,
      minNs: 4000,
      maxNs: 1_000_000,
      p50Ns: 7000,
      offCpuNs: 900_000,
      runningNs: 107_000,
    });
    expect(byName(report).schedule).toMatchObject({ selfNs: 900_000, selfOnCpuNs: 0 });
  });

  test("sorts, cuts and groups", () => {
    expect(json("report --json --sort self --top 1", RECURSIVE).rows).toMatchObject([{ name: "schedule" }]);
    expect(json("report --json --by cpu", kernelText("a {\n  b 1\n} 5\n") + kernelText("a 2\n", 1)).rows).toMatchObject(
      [
        { name: "0", totalNs: 5000 },
        { name: "1", totalNs: 2000 },
      ],
    );
    expect(
      json("report --json --by module", " 0)   2.000 us    |  f [m]();\n 0)   1.000 us    |  g();\n").rows,
    ).toMatchObject([{ name: "m" }, { name: "kernel" }]);
  });

  test("has no figures for a trace without durations", () => {
    expect(json("report --json samples/function.txt").rows[0]).toMatchObject({
      count: 0,
      totalNs: null,
      p50Ns: null,
      selfNs: null,
    });
  });

  test("keeps a name from being a formula in CSV", () => {
    const [header, row] = cli("report --csv --by task", {
      input: ' 0)  =a,"b-7  |   1.000 us    |  f();\n',
    }).stdout.split("\n");
    expect(header).toMatch(/^name,module,count,totalNs,/);
    expect(row).toMatch(/^"'=a,""b-7",,1,1000,/);
  });

  test("draws a histogram", () => {
    expect(cli("report --histogram g", { input: kernelText("g 1\ng 1.5\ng 7\nh 99\n") }).stdout).toBe(lines`
      from  below  count
       1us    2us      2  |########################################
       2us    5us      0  |
       5us   10us      1  |####################
    `);
  });
});

test("percentiles are within 1%, and the rest is exact", () =>
  fc.assert(
    fc.property(
      fc.array(fc.oneof(fc.nat(300), fc.nat(2e9), fc.integer({ min: 0, max: 1e13 })), {
        minLength: 1,
        maxLength: 600,
        size: "max",
      }),
      (values) => {
        const distribution = new Distribution();
        for (const value of values) distribution.add(value);
        const sorted = values.toSorted((a, b) => a - b);
        const summary = distribution.summary();
        expect(summary).toMatchObject({
          count: values.length,
          totalNs: values.reduce((a, b) => a + b),
          minNs: sorted[0],
          maxNs: sorted.at(-1),
        });
        for (const percent of [50, 95, 99]) {
          const exact = sorted[Math.ceil((percent * values.length) / 100) - 1];
          expect(Math.abs(summary[`p${percent}Ns`] - exact)).toBeLessThanOrEqual(exact / 100);
        }
      },
    ),
  ));

test("durations that are added together count as those that are added one by one", () =>
  fc.assert(
    fc.property(
      fc.array(fc.integer({ min: 900, max: 1100 }), { minLength: 200, maxLength: 200 }),
      fc.array(fc.oneof(fc.integer({ min: 880, max: 1200 }), fc.nat(1e6))),
      (first, more) => {
        const [together, singly] = [new Distribution(), new Distribution()];
        for (const values of [first, more]) together.addAll(Int32Array.from([7, ...values]), 1, values.length + 1);
        for (const value of [...first, ...more]) singly.add(value);
        expect(together.summary()).toEqual(singly.summary());
      },
    ),
  ));

test("tree merges paths and marks recursion, and --callers turns it over", () => {
  const outline = (args) =>
    json(args, RECURSIVE).rows.map(
      ({ name, depth, count, totalNs, recursive }) =>
        `${depth} ${name} ${count} ${totalNs / 1000}${recursive ? " r" : ""}`,
    );
  expect(outline("tree --json")).toEqual(["0 f 1 1000", "1 schedule 1 900", "1 f 2 11 r", "2 g 1 1", "1 g 1 3"]);
  expect(outline("tree --json --callers g")).toEqual(["0 g 2 4", "1 f 2 4", "2 f 1 1 r"]);
});

test("diff sees through suffixes, wrappers and interrupts to the real changes", () => {
  const [a, b] = [`${scratch()}/a`, `${scratch()}/b`];
  writeFileSync(a, kernelText("top {\n  alloc 10\n  look.isra.0 10\n  slow 10\n  old 5\n} 40\n"));
  writeFileSync(
    b,
    kernelText(
      "top {\n  alloc_noprof 10\n  wrap {\n    look.constprop.0 10\n  } 11\n  slow 90\n  do_IRQ 50\n  fresh {\n    below 3\n  } 8\n} 174\n",
    ),
  );
  expect(json(`diff --json ${a} ${b}`).rows.map(({ change, name, deltaNs }) => `${change} ${name} ${deltaNs}`)).toEqual(
    ["slower slow 80000", "appeared fresh 8000", "vanished old -5000", "wrapper wrap 1000"],
  );
  expect(cli(`diff ${a} ${a}`).stdout).toContain("no differences");
});

test("stacks gives each task's open frames, and since when", () => {
  const text =
    "10.000000 |  0)  dd-7 |     |  a() {\n10.000100 |  0)  dd-7 |     |    b() {\n10.000500 |  1)  sh-8 | 1.000 us |  c();\n";
  expect(cli("stacks", { input: text }).stdout).toBe(
    "dd-7, last on cpu 0\n  a() since 10.000000, for 500us\n    b() since 10.000100, for 400us\n",
  );
});

test("info accounts for every line", () => {
  expect(
    json("info --json", `# tracer: function_graph\n\n${kernelText("} 1 a\nb {\n")}junk\nCPU:1 [LOST 5 EVENTS]\n`),
  ).toMatchObject({
    formats: ["graph"],
    lines: { total: 6, used: 3, header: 2, notUnderstood: 1 },
    calls: { total: 2, noEntry: 1, noReturn: 1 },
    damaged: true,
    findings: [
      { kind: "notUnderstood", firstLines: ["5"] },
      { kind: "lostEvents", count: 5 },
      { kind: "orphanReturns" },
      { kind: "leftOpen" },
    ],
  });
});

test("a sum of some of the calls says so", () => {
  const input = kernelText("  g 1\n} 4000 f\nf {\n  g 1\n} 70");
  expect(json("report --json -F f -D 1", input).rows[0]).toMatchObject({
    runningNs: 70_000,
    partial: ["selfNs", "selfOnCpuNs", "runningNs", "offCpuNs", "irqNs"],
  });
  expect(cli("report", { input }).stdout).toContain(">=70us");
  expect(cli("tree", { input }).stdout).toContain(">=69us");
});

test("the function tracer's calls are counted in text, and stay untimed in JSON", () => {
  expect(cli(`report ${casePath("wrapped-function-tracer")}`).stdout).toBe(
    "count  function\n    1  crate_lookup\n    1  crate_open\n",
  );
  expect(caseRows("report", "wrapped-function-tracer")[0]).toMatchObject({ count: 0, unmeasured: 1 });
});

test("times are true in the order of the report", async () => {
  expect((await report(casePath("one-slow-step.txt"))).rows[0].name).toBe("step_call");
});
