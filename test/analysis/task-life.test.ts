import { expect, test } from "vitest";
import { why } from "../../src/index.ts";
import { readInputs } from "../../src/run/read-inputs.ts";
import { StoredTrace } from "../../src/run/stored-trace.ts";
import { switched, woke } from "../support/printers.ts";
import { stream } from "../support/run.ts";

const TURNS = 1500;

/** app-1 sleeps for 40us in each turn of 100. In every third, it is woken while it is still on its way off the CPU. */
const TEXT = Array.from({ length: TURNS }, (_, turn) => {
  const us = 100 * turn;
  const sleep = switched(0, us + 10, "app-1", "S", "<idle>-0");
  const wakeup = woke("peer-2", 1, us + (turn % 3 === 0 ? 9 : 50), "app-1");
  return (
    (turn % 3 === 0 ? wakeup + sleep : sleep + wakeup) + switched(0, us + 60 + (turn % 7), "<idle>-0", "R", "app-1")
  );
}).join("");

test("a long life has the same stretches wherever it is entered, and in any order", async () => {
  const stored = new StoredTrace();
  for await (const _ of readInputs([stream(TEXT)], stored.trace, stored.pipeline({}), {}));
  const life = stored.waitEvidence.all()[0].lifeOf(1);
  const originNs = life.between(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY)[0].toNs - 10_000;
  for (let step = 0; step < TURNS; step++) {
    const turn = (step * 617) % TURNS;
    const ns = originNs + 100_000 * turn;
    const states = life
      .between(ns + 10_000, ns + 100_000)
      .map(({ state, timeNs }) => `${state} ${(timeNs - ns) / 1000}`);
    const wait = turn % 3 === 0 ? ["runnable 10"] : ["asleep 10", "runnable 50"];
    expect(states).toEqual([...wait, `running ${60 + (turn % 7)}`]);
    expect(life.at(ns + 59_000).state).toBe("runnable");
  }
});

test("of many waits, all are counted, and the longest are listed in the order of their times", async () => {
  const { waits, waitCount } = await why(stream(TEXT), { pid: [1] });
  const starts = waits.map(({ startNs }) => startNs);
  expect([waitCount, waits.map(({ offCpuNs }) => offCpuNs)]).toEqual([TURNS, Array(20).fill(56_000)]);
  expect(starts.map((ns) => (ns - starts[0]) / 700_000)).toEqual(Array.from({ length: 20 }, (_, index) => index));
});
