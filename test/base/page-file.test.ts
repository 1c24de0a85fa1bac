import { write } from "node:fs";
import { setTimeout } from "node:timers/promises";
import fc from "fast-check";
import { afterEach, expect, test, vi } from "vitest";
import { PageFile } from "../../src/base/page-file.ts";

vi.mock("node:fs", async (original) => {
  const fs = await original();
  return { ...fs, write: vi.fn(fs.write) };
});
const { write: realWrite, fstatSync } = await vi.importActual("node:fs");
afterEach(() => write.mockReset());

/** Keeps the other thread's writes back, and gives the function that lets them happen. */
function delayWrites() {
  const delayed = [];
  write.mockImplementation((fd, bytes, ...rest) => delayed.push([fd, Buffer.from(bytes), ...rest]));
  const finish = (given) =>
    new Promise((done) => realWrite(...given.slice(0, -1), (...result) => done(given.at(-1)(...result))));
  return () => Promise.all(delayed.splice(0).map(finish));
}

const read = (file, extent) => file.read(extent, Buffer.alloc(extent.length));

test("each piece reads as it was written, however late the other thread writes", () =>
  fc.assert(
    fc.asyncProperty(
      fc.array(
        fc.tuple(
          fc.constantFrom("write", "write", "write", "free", "free", "wait"),
          fc.constantFrom(100, 280_000, 320_000, 700_000, 1_100_000),
          fc.nat(),
        ),
        { minLength: 30, maxLength: 60 },
      ),
      async (steps) => {
        const [file, kept, finishWrites] = [new PageFile(), [], delayWrites()];
        for (const [index, [step, length, which]] of steps.entries()) {
          const bytes = Buffer.alloc(length, index + 1);
          if (step === "write") kept.push({ bytes, extent: file.write(bytes) });
          else if (step === "wait") await finishWrites();
          else if (kept.length > 0) file.free(kept.splice(which % kept.length, 1)[0].extent);
        }
        const areWhole = () => kept.every(({ bytes, extent }) => read(file, extent).equals(bytes));
        expect(areWhole()).toBe(true);
        await finishWrites();
        expect(areWhole()).toBe(true);
        file.close();
      },
    ),
    { numRuns: 20 },
  ));

test("a piece that the disk had no room for is not lost, and only a few wait in memory", async () => {
  write.mockImplementation((...given) => void setTimeout(0).then(() => given.at(-1)(new Error("ENOSPC"))));
  const file = new PageFile();
  const pieces = Array.from({ length: 30 }, (_, index) => Buffer.alloc(900_000, index + 1));
  const extents = pieces.map((bytes) => file.write(bytes));
  await setTimeout(10);
  expect(extents.every((extent, index) => read(file, extent).equals(pieces[index]))).toBe(true);
  expect(write).toHaveBeenCalledTimes(8);
  file.close();
});

test("the file is closed only once the other thread has written to it", async () => {
  const [file, finishWrites] = [new PageFile(), delayWrites()];
  for (let count = 0; count < 3; count++) file.write(Buffer.alloc(900_000));
  const [fd] = write.mock.calls[0];
  file.close();
  await setTimeout(20);
  expect(fstatSync(fd).isFile()).toBe(true);
  await finishWrites();
  await vi.waitFor(() => expect(() => fstatSync(fd)).toThrow("EBADF"), { timeout: 20_000 });
});
