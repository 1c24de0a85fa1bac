import { createReadStream } from "node:fs";
import { createInterface } from "node:readline";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { readCalls, renderGraph, TraceError, UsageError } from "../../src/index.ts";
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
