import fc from "fast-check";
import { expect, test } from "vitest";
import { viewOf } from "../../src/base/arena.ts";
import { ByteInterner } from "../../src/base/byte-interner.ts";

function interner(mostValues) {
  const made = [];
  const table = new ByteInterner((view, start, end) => {
    made.push(Buffer.from(view.buffer, view.byteOffset + start, end - start).toString());
    return made.at(-1);
  }, mostValues);
  return { made, get: (text) => table.get(viewOf(Buffer.from(`${text}...!`)), 0, text.length) };
}

test("each run gives its own value, also after the table has started anew", () =>
  fc.assert(
    fc.property(fc.array(fc.stringMatching(/^[ab]{0,9}$/), { maxLength: 200 }), (texts) => {
      expect(texts.map(interner(7).get)).toEqual(texts);
    }),
  ));

test("a table that has grown to its limit still finds every run", () => {
  const { made, get } = interner(1 << 16);
  const texts = Array.from({ length: 1 << 16 }, (_, index) => `n=${index}`);
  expect([...texts, ...texts].filter((text) => get(text) !== text)).toEqual([]);
  expect(made).toHaveLength(texts.length);
});

test("runs that differ only in their last bytes stay apart where their hashes nearly agree", () => {
  const table = new ByteInterner((view, start) => view.getUint8(start));
  const view = viewOf(Buffer.from("ab...."));
  expect([table.getHashed(view, 0, 1, 5), table.getHashed(view, 1, 2, 5 | (1 << 30))]).toEqual([0x61, 0x62]);
});
