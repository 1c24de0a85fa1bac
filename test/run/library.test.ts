import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { PagedList, Pager } from "../../src/base/pager.ts";
import { readCalls, renderGraph, TraceError, UsageError } from "../../src/index.ts";
import { CALL_INFOS } from "../../src/output/export/call-info.ts";
import { kernelText } from "../support/printers.ts";
import { calls, sample } from "../support/run.ts";

const PATH = "samples/mkdir.txt";

async function collect(items, all = []) {
  for await (const item of items) all.push(item);
  return all;
}

test.each([
  ["a Buffer", () => Buffer.from(sample("mkdir.txt"))],
  ["a file URL", () => pathToFileURL(PATH)],
  ["readline", () => createInterface({ input: createReadStream(PATH) })],
])("%s is a source", async (_, source) => {
  expect(await collect(readCalls(source()))).toEqual(await calls(sample("mkdir.txt")));
});

test("a later stream that fails to open is an error that can be caught", async () => {
  await expect(collect(readCalls([createReadStream(PATH), createReadStream("no/such")]))).rejects.toThrow(TraceError);
});

test("the lines and the account come before an error", async () => {
  const [pieces, accounts] = [[], []];
  const source = Buffer.from(`${kernelText("f 1")}\n${"x".repeat(2 << 20)}\n`);
  const graph = renderGraph(source, { order: "task", onAccount: (account) => accounts.push(account) });
  await expect(collect(graph, pieces)).rejects.toThrow("longer than the limit");
  expect([pieces.join(""), accounts.length]).toEqual(["f() 1us\n", 1]);
});

test.each([
  { depth: -1 },
  { minTimeNs: "1ms" },
  { style: "bogus" },
  { function: "x" },
  { range: { from: 5 } },
  { width: 5 },
  { range: { from: { elapsedNs: 9 }, to: { elapsedNs: 1 } } },
  { palette: {} },
  { minTime: 5 },
  { strict: true },
])("%j is a UsageError", async (options) => {
  await expect(collect(renderGraph(PATH, options))).rejects.toThrow(UsageError);
});

test("calls that have waited in the temporary file come back with all their fields", async () => {
  const plain = await calls(sample("mkdir.txt").repeat(3));
  const given = plain.flatMap((call, n) => [
    call,
    { ...call, module: "m", pid: n, startNs: 2 ** 40, endNs: 2 ** 41, args: "a=é", retval: "", inferred: true },
    { ...call, offCpuNs: 3, irqNs: null, state: "no-entry", source: null, callSite: "fs/namei.c:7" },
  ]);
  const pager = new Pager(0);
  const list = new PagedList(pager, CALL_INFOS);
  for (const call of given) list.push(call);
  list.putAwayFrom(0);
  expect(given.length).toBeGreaterThan(256);
  expect(given.map((_, index) => list.get(index))).toStrictEqual(given);
  pager.close();
});
