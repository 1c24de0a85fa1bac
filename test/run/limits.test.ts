import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { diff, LimitError, latency, report, stacks, tree } from "../../src/index.ts";
import { event, kernelLayouts, kernelText, printKernel } from "../support/printers.ts";
import { machines } from "../support/random-trace.ts";
import { stream } from "../support/run.ts";

describe("a cap", () => {
  const sameOrRefused = async (ask) => {
    const whole = await ask(undefined).catch(String);
    for (const maxHeld of [1, 3, 12])
      expect(
        await ask(maxHeld).catch((error) =>
          error instanceof LimitError ? whole : error instanceof TypeError ? error.stack : String(error),
        ),
      ).toEqual(whole);
  };

  test("leaves every table as it is, or refuses", () =>
    fc.assert(
      fc.asyncProperty(
        machines,
        kernelLayouts,
        fc.constantFrom(/^#/, /\{$/, /read/),
        fc.constantFrom({}, { slowest: 1 }, { typical: true }, { errors: [] }, { pid: [100] }, { when: "time>9us" }),
        async ({ records }, layout, dropped, filters) => {
          const all = printKernel(records, { ...layout, cpu: true, duration: true }).split("\n");
          const text = all.filter((line) => !dropped.test(line)).join("\n");
          for (const query of [report, tree, stacks])
            await sameOrRefused((maxHeld) => query(stream(text), { ...(query === stacks ? {} : filters), maxHeld }));
          await sameOrRefused((maxHeld) => diff(stream(text), stream(text), { ...filters, maxHeld }));
        },
      ),
      { numRuns: 40 },
    ));

  test("leaves latencies as they are, or refuses", () =>
    fc.assert(
      fc.asyncProperty(
        fc.array(fc.tuple(fc.constantFrom("a", "b"), fc.nat(20)), { minLength: 2, size: "medium" }),
        (events) => {
          const text = events.map(([name, id], at) => event("t-1", 0, 900 * at, `${name}: id=${id}`)).join("");
          return sameOrRefused((maxHeld) => latency(stream(text), { event: ["a", "b"], key: "id", maxHeld }));
        },
      ),
    ));

  test("on siblings is gone", async () => {
    const text = kernelText(`sweep {\n${"  scrub 1\n".repeat(30_000)}} 50000\n`);
    const { rows } = await report(stream(text), { slowest: 1, sort: "name" });
    expect(rows).toMatchObject([{ count: 30_000 }, { selfNs: 20e6 }]);
  });
});
