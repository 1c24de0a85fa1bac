import fc from "fast-check";
import { expect, test } from "vitest";
import { numberOf, PrintedValue } from "../../src/model/value.ts";
import { splitFields, TextEvent } from "../../src/parse/text/bodies/event-fields.ts";

/** The rule as a pattern: a name stands at the start, or behind one of these separators. */
function byPattern(text) {
  const names = [...text.matchAll(/(?:^|, | ==> | \[| )([A-Za-z_]\w*)=/g)];
  return new Map(
    names.map((name, index) => {
      const value = text.slice(name.index + name[0].length, names[index + 1]?.index);
      return [name[1], name[0].startsWith(" [") ? value.replace(/\]$/, "") : value];
    }),
  );
}

test("fields are split at each name that stands behind a separator", () => {
  const pieces = fc.constantFrom("a=", "b_2=", "9c=", "=", " ", " ", ",", " ==> ", ">", " [", "[", "]", "x", "é");
  fc.assert(
    fc.property(fc.array(pieces, { maxLength: 14 }), (parts) => {
      const text = parts.join("");
      expect([...splitFields(text, (_, value) => value)]).toEqual([...byPattern(text)]);
    }),
    { numRuns: 3000 },
  );
});

test("events of one text share their fields only if they have one name", () => {
  const text = "cat:7 [120] CPU:001";
  const pidIn = (name) => new TextEvent(name, text).fields.get("pid")?.text;
  expect(["sched_wakeup", "sched_switch", "sched_wakeup"].map(pidIn)).toEqual(["7", undefined, "7"]);
});

test.each([
  ["007", 7],
  ["-3", -3],
  ["0x10", 16],
  ["0000000000000010", 16],
  ["1:", Number.NaN],
  ["", Number.NaN],
])("the number in %j is %d", (text, number) => expect(numberOf(new PrintedValue(text))).toBe(number));
