import fc from "fast-check";
import { expect, test } from "vitest";
import { AlikeEvents } from "../../src/analysis/events/alike-events.ts";
import { TimeIndex, TimeList } from "../../src/analysis/events/time-index.ts";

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

test("one object stands for items at several times, and one of those can be replaced", () => {
  const [list, first] = [new TimeList(), { timeNs: 5, name: "a" }];
  for (const timeNs of [5, 9, 2, 7]) list.add(first, timeNs);
  list.replace(first, 9, { timeNs: 0, name: "b" });
  expect(list.all().map(({ timeNs, name }) => name + timeNs)).toEqual(["a2", "a5", "a7", "b9"]);
});

const [sh, cat, path] = [{ pid: 1, comm: "sh" }, { pid: 2, comm: "cat" }, []];
const COMMON = { timeNs: 1, cpu: 0, path, stack: null };
const SWITCH = { ...COMMON, kind: "switch", previous: sh, next: cat, state: "S", staysRunnable: false };
const WAKEUP = { ...COMMON, kind: "waking", pid: 1, comm: "sh", targetCpu: 0, interrupt: null, isFork: false };
const OTHER = {
  path: ["f"],
  stack: {},
  previous: { ...sh, comm: "ls" },
  next: { ...cat, comm: "ls" },
  state: "D",
  staysRunnable: true,
  cpu: 1,
  pid: 3,
  comm: "ls",
  targetCpu: null,
  interrupt: true,
  isFork: true,
};

test.each([SWITCH, WAKEUP])("a $kind is like an earlier one only if all but its time is the same", (event) => {
  const isLike = (changes) => {
    const alike = new AlikeEvents();
    return alike.firstLike(event) === alike.firstLike({ ...event, ...changes });
  };
  const other = { ...OTHER, kind: "wakeup", timeNs: 2 };
  expect(Object.keys(event).filter((field) => isLike({ [field]: other[field] }))).toEqual(["timeNs"]);
});
