import { expect, test } from "vitest";
import { caseRows, readCase, shapeOf } from "../support/cases.ts";
import { event } from "../support/printers.ts";
import { calls } from "../support/run.ts";

const enter = (at, name = "f") => event("a-1", 0, at, `${name}_in: (${name}+0x0/0x90)`);
const leave = (at, caller, name = "f") => event("a-1", 0, at, `${name}_out: (${caller}+0x4/0x90 <- ${name})`);

test("a missed return is no recursion", async () => {
  expect(await shapeOf(readCase("missed-kretprobe"))).toEqual(
    [null, 8e6, null, 8e6, 8e6].map((ns) => `0 pump_nap ${ns}`),
  );
  expect(caseRows("stacks", "missed-kretprobe")).toEqual([]);
});

test("thousands of them do not reach the depth limit", async () => {
  const text = Array.from({ length: 3000 }, (_, n) => enter(9 * n) + enter(9 * n + 1) + leave(9 * n + 2, "main")).join(
    "",
  );
  const found = await calls(text);
  expect([found.length, new Set(found.map(({ depth }) => depth))]).toEqual([6000, new Set([0])]);
});

test.each(["f", "unprobed"])("recursion through %s stays recursion", async (caller) => {
  expect(await shapeOf(enter(0) + enter(1) + leave(2, caller) + leave(5, "main"))).toEqual(["1 f 1000", "0 f 5000"]);
});

test("what was open inside the missed call ends with it", async () => {
  const text = enter(0, "g") + leave(1, "main", "g") + enter(2) + enter(3, "g") + enter(4) + leave(6, "main");
  expect(await shapeOf(text)).toEqual(["0 g 1000", "1 g null", "0 f null", "0 f 2000"]);
});
