import fc from "fast-check";
import { expect, test } from "vitest";
import { kernelLayouts, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { graph } from "../support/run.ts";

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
});

test("lines are the same whether or not they are measured against a width that they fit", () =>
  fc.assert(
    fc.asyncProperty(machines, kernelLayouts, views, fc.nat(), async ({ records }, layout, view, cut) => {
      const printed = printKernel(records.slice(cut % records.length), { ...layout, cpu: true });
      const text = cut % 2 ? printed : printed.replace(/\(p=.*\]\)/g, "()");
      expect(await graph(text, view)).toBe(await graph(text, { ...view, width: 10_000 }));
    }),
  ));
