import { expect, test } from "vitest";
import { caseRows } from "../support/cases.ts";
import { event } from "../support/printers.ts";
import { calls, graph } from "../support/run.ts";

test.each([[["run-a", "run-b"]], [["two-reports"]]])("nothing pairs across two recordings: %s", (names) => {
  expect(caseRows("latency syscalls", ...names)).toMatchObject([{ count: 1, maxNs: 10_000, unpaired: 1 }]);
});

test("the files of one buffer still merge", async () => {
  const files = [event("a-1", 0, 0, "f_in: (f+0x0/0x90)"), event("a-1", 1, 5e6, "f_out: (main+0x4/0x90 <- f)")].map(
    (text) => `# tracer: nop\n${text}`,
  );
  expect(await calls(files)).toMatchObject([{ durationNs: 5e9 }]);
});

test("the files of each CPU give the graph of the one file, however long their turns are", async () => {
  const turns = [1, 30, 2, 5, 70, 3, 1, 40].flatMap((length, turn) => Array(length).fill(turn % 2));
  const lines = turns.flatMap((cpu, index) =>
    ["              |  f() {", "  1.000 us    |    g();", "  2.000 us    |  }"].map(
      (rest, line) => `  ${(100 + (3 * index + line) / 1e6).toFixed(6)} |   ${cpu})  a-${7 + cpu}  | ${rest}\n`,
    ),
  );
  const files = [0, 1].map((cpu) => lines.filter((line) => line.includes(` ${cpu})`)).join(""));
  expect(await graph(files, { order: "time" })).toBe(await graph(lines.join(""), { order: "time" }));
});
