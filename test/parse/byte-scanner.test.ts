import fc from "fast-check";
import { expect, test } from "vitest";
import { TraceRecord } from "../../src/model/record.ts";
import { Trace } from "../../src/model/trace.ts";
import { ByteInterner } from "../../src/parse/text/byte-interner.ts";
import { ByteScanner } from "../../src/parse/text/byte-scanner.ts";
import { TextTraceDecoder } from "../../src/parse/text/text-decoder.ts";
import { kernelLayouts, printKernel, printTraceCmd, traceCmdLayouts } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { calls, sample } from "../support/run.ts";

/** Chunks shorter than the scanner's margin all go to split2. */
function decode(text, chunkSize) {
  const trace = new Trace();
  trace.clock.toNs(0, 0);
  const records = [];
  const record = (one) =>
    records.push({ ...one, fn: one.fn?.label, impliedFn: one.impliedFn?.label, caller: one.caller?.label });
  const decoder = new TextTraceDecoder(trace, "auto", null, { record });
  const bytes = Buffer.from(text);
  for (let at = 0; at < bytes.length; at += chunkSize) decoder.push(bytes.subarray(at, at + chunkSize));
  decoder.end();
  return { records, findings: trace.diagnostics.findings(), lines: trace.diagnostics.lines };
}

const texts = fc.oneof(
  fc
    .tuple(machines, kernelLayouts)
    .map(([{ records }, layout]) => printKernel(records, { ...layout, cpu: true, duration: true })),
  fc.tuple(machines, traceCmdLayouts).map(([{ records }, layout]) => printTraceCmd(records, layout)),
);
const edits = fc.array(fc.tuple(fc.nat(), fc.nat(2), fc.constantFrom("", ..." \t\r\n|()-.:;{}0/>#\0é")), {
  maxLength: 30,
});

test("the scanner and the general parser give the same records, also for damaged lines", () =>
  fc.assert(
    fc.property(texts, edits, (clean, changes) => {
      const text = changes.reduce(
        (all, [at, cut, insert]) => all.slice(0, at % all.length) + insert + all.slice((at % all.length) + cut),
        clean,
      );
      expect(decode(text, 1 << 20)).toEqual(decode(text, 16));
    }),
  ));

test.each([
  ["two-sleepers.txt", "scanKernel"],
  ["thresh.txt", "scanKernel"],
  ["mkdir.txt", "scanKernel"],
  ["mkdir-trace-cmd.txt", "scanTraceCmd"],
])("the scanner takes every call of %s", (name, scan) => {
  const scanner = new ByteScanner(new Trace());
  const callLines = sample(name).match(/^.*\| {2,}[\w}].*$/gm);
  const declined = callLines.filter((line) => {
    scanner.setInput(Buffer.from(`${line}\n${"x".repeat(30)}`));
    return !scanner[scan](0, new TraceRecord());
  });
  expect(callLines.length).toBeGreaterThan(50);
  expect(declined).toEqual([]);
});

test("the interner keeps thousands of names apart as it grows", () => {
  const interner = new ByteInterner((text) => ({ text }));
  const get = (name) => interner.get(new DataView(new TextEncoder().encode(`${name}....`).buffer), 0, name.length);
  const names = Array.from({ length: 20_000 }, (_, index) => `f${"_".repeat(index % 9)}${index}`);
  const first = names.map(get);
  expect(first.map(({ text }) => text)).toEqual(names);
  expect(names.every((name, index) => get(name) === first[index])).toBe(true);
});

test("a latency tracer's made-up call is no call, in a layout that the scanner knows too", async () => {
  const line = (us, name) => `  812.000104 |   1)    cat-4021    |  d..1. |   ${us} us    |  ${name}();\n`;
  const text = `# tracer: irqsoff\n${line("0.000", "_raw_spin_lock_irq")}${line("0.250", "work")}${line("0.500", "more")}`;
  expect((await calls(text)).map(({ name }) => name)).toEqual(["work", "more"]);
});
