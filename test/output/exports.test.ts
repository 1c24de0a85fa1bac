import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { kernelText } from "../support/printers.ts";
import { calls, cli, json } from "../support/run.ts";

test("jsonl has the fixed fields, and exact times after 104 days of uptime", () => {
  const { stdout } = cli("export --format jsonl", {
    input: "cat-4 [001] 31536000.000000123: funcgraph_entry: 0.250 us |  f(n=1); (ret=-2)\n",
  });
  expect(stdout).toContain('"startNs":31536000000000123,');
  expect(JSON.parse(stdout)).toMatchObject({
    name: "f",
    module: null,
    pid: 4,
    comm: "cat",
    cpu: 1,
    depth: 0,
    parent: null,
    durationNs: 250,
    selfNs: 250,
    args: "n=1",
    retval: "-2",
    state: "complete",
  });
});

describe("folded", () => {
  const folded = (input, more = "") => cli(`export --format folded ${more}`, { input });

  test("weighs paths by self time", () => {
    expect(folded(kernelText("a {\n  b 1\n  b 2\n} 10\nc 4\n")).stdout).toBe("a 7000\na;b 3000\nc 4000\n");
  });

  test("adds up to the outermost durations, though children are longer than their parent or filtered out", () => {
    const sum = ({ stdout }) => stdout.match(/\d+$/gm).reduce((total, weight) => total + Number(weight), 0);
    expect(sum(folded(kernelText("a {\n  b 6.004\n  c 6.004\n} 12\n")))).toBe(12_000);
    expect(sum(folded("", "samples/fsync-6.12.txt.gz"))).toBe(63_785_550);
    expect(sum(folded("", "-t 1ms -H do_fsync samples/fsync-6.12.txt.gz"))).toBe(63_785_550);
  });

  test("counts calls where there are no durations, and says so", () => {
    const { stdout, stderr } = folded(" 0) a() {\n 0)   b();\n 0)   b();\n 0) }\n");
    expect(stdout).toBe("a 1\na;b 2\n");
    expect(stderr).toContain("the weights are numbers of calls");
  });
});

describe("chrome", () => {
  /** Nests the slices by their times alone, as a viewer does. */
  function slicesOf({ traceEvents }) {
    const [slices, begun, open] = [[], [], {}];
    for (const event of traceEvents) {
      const startNs = Math.round(event.ts * 1000);
      if (event.ph === "E") begun.pop().endNs = startNs;
      if (event.ph !== "X" && event.ph !== "B") continue;
      slices.push({ ...event, startNs, endNs: startNs + Math.round(event.dur * 1000) });
      if (event.ph === "B") begun.push(slices.at(-1));
    }
    for (const slice of slices) {
      open[slice.tid] ??= [];
      const stack = open[slice.tid];
      while (stack.length > 0 && stack.at(-1).endNs <= slice.startNs) stack.pop();
      if (stack.length > 0) expect(slice.endNs).toBeLessThanOrEqual(stack.at(-1).endNs);
      slice.depth = stack.push(slice) - 1;
    }
    return slices;
  }

  test.each(["fsync-6.12.txt.gz", "mkdir.txt", "mkdir-trace-cmd.txt"])(
    "%s nests by time as it does by depth, and keeps its durations",
    async (name) => {
      const slices = slicesOf(json(`export --format chrome samples/${name}`));
      const read = await calls(readFileSync(`samples/${name}`));
      const outline = (list) => list.map(({ pid, name: fn, depth }) => `${pid} ${fn} ${depth}`).sort();
      expect(outline(slices)).toEqual(outline(read));
      const total = (list) => list.reduce((a, b) => a + b);
      // Only the digits that the kernel cut from a parent are taken from its children.
      expect(
        Math.abs(
          total(slices.map(({ startNs, endNs }) => endNs - startNs)) - total(read.map(({ durationNs }) => durationNs)),
        ),
      ).toBeLessThan(100);
    },
  );

  test("has a named track for each task, with its true times, arguments and return values", () => {
    const { traceEvents } = json("export --format chrome", " 5.000010 |  0)  dd-7 |  1.500 us |  f(n=1); /* = -2 */\n");
    expect(traceEvents).toContainEqual(
      expect.objectContaining({
        name: "f",
        ts: 5_000_010,
        dur: 1.5,
        tid: 7,
        args: { cpu: 0, args: "n=1", retval: "-2" },
      }),
    );
    expect(traceEvents).toContainEqual(expect.objectContaining({ name: "thread_name", args: { name: "dd-7" } }));
  });

  test("lays out a call too large to hold, and says when there are no timestamps", () => {
    const { stdout, stderr } = cli("export --format chrome", {
      input: kernelText(`a {\n${"  b 1\n".repeat(25_000)}} 30000\nc 1\n`),
    });
    const slices = slicesOf(JSON.parse(stdout));
    expect(slices.filter(({ depth }) => depth === 0)).toMatchObject([
      { name: "a", startNs: 0, endNs: 30e6 },
      { name: "c", startNs: 30e6 },
    ]);
    expect(slices).toHaveLength(25_002);
    expect(stderr).toContain("laid end to end");
  });
});
