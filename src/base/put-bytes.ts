// Each `put` function writes at the offset `at`, and gives the offset after what it has written. It may overwrite up to
// BLOCK bytes behind that.

// The byte copies below go eight at a time, as doubles. Printable text never has the bits of a NaN.

/** Copies always take this many bytes at least: a fixed length costs less than the branch that would avoid it. */
export const BLOCK = 32;

/** ".25" for 250, as a little-endian word, and how many of its bytes count. */
const DECIMALS = Int32Array.from(
  { length: 1000 },
  (_, n) => 0x3030302e | ((n / 100) << 8) | (((n / 10) % 10) << 16) | ((n % 10) << 24),
);
const DECIMAL_LENGTHS = Uint8Array.from({ length: 1000 }, (_, n) =>
  n === 0 ? 0 : n % 100 === 0 ? 2 : n % 10 === 0 ? 3 : 4,
);

/** The most bytes that one number takes as text. */
export const NUMBER_BYTES = 24;
const MAX_SMALL = 0x7fffffff;

/** "042" for 42, as a little-endian word. */
const TRIPLES = DECIMALS.map((word) => word >>> 8);

/** The low 16 bits in hex, as a little-endian word. Adding 6 carries where a digit is a letter. */
function fourDigits(bits: number): number {
  const digits = ((bits >> 12) & 15) | (bits & 0xf00) | ((bits & 0xf0) << 12) | ((bits & 15) << 24);
  return digits + 0x30303030 + Math.imul(((digits + 0x06060606) >> 4) & 0x01010101, 39);
}

export function putSpaces(view: DataView, at: number, count: number): number {
  // Eight spaces, read as a double. It is a literal, since V8 would check a variable at each use.
  const eightSpaces = 6.013470016999068e-154;
  let done = 0;
  do {
    view.setFloat64(at + done, eightSpaces, true);
    view.setFloat64(at + done + 8, eightSpaces, true);
    view.setFloat64(at + done + 16, eightSpaces, true);
    view.setFloat64(at + done + 24, eightSpaces, true);
    done += BLOCK;
  } while (done < count);
  return at + count;
}

/** Copies printable bytes. Up to eight more than are asked for must be readable. */
export function putCopy(view: DataView, at: number, from: DataView, start: number, end: number): number {
  for (let done = 0; done < end - start; done += 8)
    view.setFloat64(at + done, from.getFloat64(start + done, true), true);
  return at + end - start;
}

/** Writes a number below 1000 as three digits, with leading zeros. */
export function putTriple(view: DataView, at: number, value: number): number {
  view.setInt32(at, TRIPLES[value] as number, true);
  return at + 3;
}

/** Writes a whole number that is not negative. */
export function putInteger(view: DataView, at: number, value: number): number {
  if (value >= 1000) return putLarge(view, at, value);
  const digits = 1 + Number(value >= 10) + Number(value >= 100);
  view.setInt32(at, (TRIPLES[value] as number) >>> (8 * (3 - digits)), true);
  return at + digits;
}

function putLarge(view: DataView, at: number, value: number): number {
  const thousands = value <= MAX_SMALL ? (value / 1000) | 0 : Math.floor(value / 1000);
  return putTriple(view, putInteger(view, at, thousands), value - thousands * 1000);
}

/** Writes a whole number of thousandths as a decimal, without trailing zeros. */
export function putThousandths(view: DataView, at: number, value: number): number {
  const whole = value <= MAX_SMALL ? (value / 1000) | 0 : Math.floor(value / 1000);
  const rest = (value - whole * 1000) | 0;
  const dot = putInteger(view, at, whole);
  view.setInt32(dot, DECIMALS[rest] as number, true);
  return dot + (DECIMAL_LENGTHS[rest] as number);
}

/** Writes the hex digits of a 64-bit number that is given as its halves. */
export function putHex(view: DataView, at: number, high: number, low: number): number {
  const zeros = Math.clz32((high === 0 ? low : high) | 1) & ~3;
  const first = (high === 0 ? low : high) << zeros;
  const end = at + 8 - (zeros >> 2);
  view.setInt32(at, fourDigits(first >>> 16), true);
  view.setInt32(at + 4, fourDigits(first), true);
  if (high === 0) return end;
  view.setInt32(end, fourDigits(low >>> 16), true);
  view.setInt32(end + 4, fourDigits(low), true);
  return end + 8;
}
