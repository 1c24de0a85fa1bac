import fc from "fast-check";
import { expect, test } from "vitest";
import { Kallsyms } from "../../src/parse/symbols/kallsyms.ts";

test("each address finds its symbol, whatever the order of the lines and the number of digits", () => {
  const addresses = fc.uniqueArray(fc.bigInt(1n, 2n ** 60n - 1n), { minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(addresses, fc.nat(12), fc.constantFrom(0, 8, 16), fc.boolean(), (places, sorted, digits, hasEnd) => {
      const ordered = [...places.slice(0, sorted).sort((a, b) => (a < b ? -1 : 1)), ...places.slice(sorted)];
      const nameOf = (index) => `f${"_".repeat(index)}${index < sorted ? "" : "\t[ext4]"}`;
      const lines = ordered.map(
        (place, index) => `${(place * 16n).toString(16).padStart(digits, "0")} t ${nameOf(index)}`,
      );
      const table = new Kallsyms(Buffer.from(`${"0".repeat(200)} A pad\n${lines.join("\n")}${hasEnd ? "\n" : ""}`));
      for (const [index, place] of ordered.entries()) {
        const address = place * 16n + 5n;
        expect(table.locate(Number(address >> 32n), Number(address & 0xffffffffn))).toMatchObject({
          label: nameOf(index).replace("\t", " "),
          offset: 5,
        });
      }
    }),
  );
});

test("the last symbol has no size but its offset, and labels of the assembler are none", () => {
  const table = new Kallsyms(
    Buffer.from("c0001000 T first\nc0001010 t $x\nc0001020 t .L12\nc0001040 t L0\nc0001100 T Last\n"),
  );
  expect([table.locate(0, 0xc0001048), table.locate(0, 0xc0001104)]).toMatchObject([
    { label: "first", size: 0x100 },
    { label: "Last", size: 4 },
  ]);
});
