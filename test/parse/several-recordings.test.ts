import { expect, test } from "vitest";
import { caseRows } from "../support/cases.ts";
import { event } from "../support/printers.ts";
import { calls } from "../support/run.ts";

test.each([[["run-a", "run-b"]], [["two-reports"]]])("nothing pairs across two recordings: %s", (names) => {
  expect(caseRows("latency syscalls", ...names)).toMatchObject([{ count: 1, maxNs: 10_000, unpaired: 1 }]);
});

test("the files of one buffer still merge", async () => {
  const files = [event("a-1", 0, 0, "f_in: (f+0x0/0x90)"), event("a-1", 1, 5e6, "f_out: (main+0x4/0x90 <- f)")].map(
    (text) => `# tracer: nop\n${text}`,
  );
  expect(await calls(files)).toMatchObject([{ durationNs: 5e9 }]);
});
