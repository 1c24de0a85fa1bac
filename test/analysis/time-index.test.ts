import fc from "fast-check";
import { expect, test } from "vitest";
import { TimeIndex } from "../../src/analysis/events/time-index.ts";

test("an index answers as a sorted list would, while items arrive out of order and old ones are forgotten", () =>
  fc.assert(
    fc.property(
      fc.array(fc.tuple(fc.constantFrom("add", "add", "ask", "forget"), fc.nat(30), fc.nat(8)), { size: "medium" }),
      (steps) => {
        const index = new TimeIndex();
        let all = [];
        for (const [id, [step, timeNs, span]] of steps.entries()) {
          if (step === "add") {
            index.add("a", { timeNs, id });
            all = [...all, { timeNs, id }].sort((a, b) => a.timeNs - b.timeNs);
          } else if (step === "forget") {
            index.forgetBefore(timeNs);
            all = all.filter((item) => item.timeNs >= timeNs);
          } else {
            expect(index.of("a").between(timeNs, timeNs + span)).toEqual(
              all.filter((item) => item.timeNs >= timeNs && item.timeNs <= timeNs + span),
            );
            expect(index.of("a").lastBy(timeNs)).toEqual(all.findLast((item) => item.timeNs <= timeNs));
          }
          expect(index.isEmpty).toBe(all.length === 0);
        }
      },
    ),
  ));
