import { expect, onTestFinished, test } from "vitest";
import { ByteBuffer } from "../../src/output/byte-buffer.ts";
import { Spool, SpooledText } from "../../src/output/spool.ts";

function spooled(pieces, textOf) {
  const spool = new Spool();
  onTestFinished(() => spool.close());
  for (let index = 0; index < pieces; index++) {
    const piece = new ByteBuffer(8);
    piece.text(`${index},`);
    spool.append(textOf(index), piece);
  }
  return (text) => Buffer.concat([...spool.read(text)]).toString();
}

test("very many tiny texts go to the file, and come back whole", () => {
  const texts = Array.from({ length: 30_000 }, () => new SpooledText());
  const read = spooled(30_002, (index) => texts[index % texts.length]);
  expect(texts[1].extents).not.toEqual([]);
  expect([read(texts[1]), read(texts[29_999])]).toEqual(["1,30001,", "29999,"]);
});

test("one text of as many tiny pieces needs no file", () => {
  const text = new SpooledText();
  const read = spooled(30_000, () => text);
  expect(text.extents).toEqual([]);
  expect(read(text).slice(-12)).toBe("29998,29999,");
});
