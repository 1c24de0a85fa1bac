import { readFileSync } from "node:fs";
import fc from "fast-check";
import { expect, test } from "vitest";
import { formatDuration } from "../../src/base/duration.ts";
import { ByteBuffer } from "../../src/output/byte-buffer.ts";
import { writeDuration } from "../../src/output/numbers.ts";
import { kernelLayouts, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { calls, cli, graph, SAMPLES } from "../support/run.ts";

test("a return address is shown where it is not the call above", async () => {
  const text =
    " 0)               |  top() { /* <-entry+0x1c/0x90 */\n" +
    " 0)   1.000 us    |    a(); /* <-top+0x1c/0x90 */\n" +
    " 0)   2.000 us    |    b(); /* <-inlined+0x8/0x20 */\n" +
    " 0)   5.000 us    |  }\n";
  expect(await graph(text)).toBe("top() < /* <-entry */\n  a() 1us\n  b() 2us /* <-inlined */\n> 5us\n");
});

const views = fc.record({
  style: fc.constantFrom("angles", "braces"),
  order: fc.constantFrom("runs", "time"),
  fold: fc.boolean(),
  unit: fc.constantFrom("us", "ns", "ms", "auto"),
  columns: fc.subarray(["cpu", "task", "time"]),
  breakdown: fc.boolean(),
  palette: fc.constantFrom(undefined, new Proxy({}, { get: (_, role) => (text) => `[${role}:${text}]` })),
});

test("lines are the same whether or not they are measured against a width that they fit", () =>
  fc.assert(
    fc.asyncProperty(machines, kernelLayouts, views, fc.nat(), async ({ records }, layout, view, cut) => {
      const printed = printKernel(records.slice(cut % records.length), { ...layout, cpu: true });
      const text = cut % 2 ? printed : printed.replace(/\(p=.*\]\)/g, "()");
      expect(await graph(text, view)).toBe(await graph(text, { ...view, width: 10_000 }));
    }),
  ));

test("a duration is the same as bytes and as a string", () =>
  fc.assert(
    fc.property(fc.maxSafeNat(), fc.nat(50), fc.constantFrom("us", "ns", "ms", "auto"), (large, shift, unit) => {
      const [ns, out] = [Math.floor(large / 2 ** (shift + 2)), new ByteBuffer(1)];
      writeDuration(out, ns, unit);
      expect(out.contents().toString()).toBe(formatDuration(ns, unit));
    }),
  ));

test.each(SAMPLES)("jsonl of %s has the library's calls", async (name) => {
  const wanted = (await calls(readFileSync(`samples/${name}`))).map((call) => `${JSON.stringify(call)}\n`);
  expect(cli(`export --format jsonl samples/${name}`).stdout).toBe(wanted.join(""));
});

test("traced text is escaped just where it needs that, at any length", () => {
  const unusual = fc.constantFrom("", "\x1f", " ", "!", '"', "#", "[", "\\", "]", "~", "\x7f", "é", "\n");
  fc.assert(
    fc.property(fc.nat(40), unusual, fc.nat(40), (before, character, after) => {
      const [text, out] = [`${"a".repeat(before)}${character}${"b".repeat(after)}`, new ByteBuffer(8)];
      out.traced(text, () => "escaped");
      expect(out.toString()).toBe(/^[ !#-[\]-~]*$/.test(text) ? text : "escaped");
    }),
    { numRuns: 500 },
  );
});
