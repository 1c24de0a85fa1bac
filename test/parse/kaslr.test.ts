import { expect, test } from "vitest";
import { findShift } from "../../src/parse/vmlinux/address-names.ts";

const SHIFT = 0x1a200000n;
const STARTS = [0x1010n, 0x1230n, 0x2450n, 0x3670n, 0x4890n, 0x5ab0n];
const shiftOf = (entries, starts = STARTS) => findShift(entries, { all: starts.map((address) => ({ address })) });
const moved = (count) => STARTS.slice(0, count).map((address) => address + SHIFT);
const strays = (count) => Array.from({ length: count }, (_, n) => SHIFT + 0xf01n + 16n * BigInt(n));

test.each([
  ["three agree", moved(3), SHIFT],
  ["only two agree", moved(2), null],
  ["half agree", [...moved(4), ...strays(4)], SHIFT],
  ["fewer than half agree", [...moved(4), ...strays(5)], null],
  ["one address needs no shift", STARTS.slice(0, 1), 0n],
])("%s", (_, entries, shift) => expect(shiftOf(entries)).toBe(shift));

test("a shift is not taken where another fits nearly as well", () => {
  expect(shiftOf(moved(5), [...STARTS, ...STARTS.slice(0, 3).map((address) => address + 0x10000n)])).toBe(null);
});
