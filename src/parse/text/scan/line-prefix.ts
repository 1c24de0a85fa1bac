import { fixedPrefixOf } from "../repair/paste-cleaner.ts";
import { Byte, byteClass } from "./bytes.ts";
import type { ScanMemory } from "./scan-memory.ts";

const MAX_PREFIX_BYTES = 96;
/** The search for a prefix looks a little way into the trace's own columns. */
const SEARCHED_BYTES = 120;

/**
 * Skips what a log or a mail has put before each line. The paste cleaner finds it on one line, and the next lines are
 * only compared with that, with any digit for a digit:
 *
 *     [  412.503817]  1)   0.250 us    |  rw_verify_area();
 */
export function linePrefix({ text, view }: ScanMemory) {
  const isDigit = byteClass(/\d/);
  /** Word by word: the prefix, which of its bits must be the same, and 0x10 in each byte that is a digit. */
  const expected = new Int32Array(MAX_PREFIX_BYTES / 4);
  const compared = new Int32Array(expected.length);
  const digits = new Int32Array(expected.length);
  const length = new Int32Array(1);

  /** The offset after the known prefix, or `start` where the line lacks it. */
  const skip = (start: number): number => {
    const bytes = length[0] as number;
    for (let index = 0; 4 * index < bytes; index++) {
      const word = view.getInt32(start + 4 * index, true);
      // Adding 6 carries where the low half of a byte is above 9.
      const aboveNine = ((word & 0x0f0f0f0f) + 0x06060606) & (digits[index] as number);
      if ((((word ^ (expected[index] as number)) & (compared[index] as number)) | aboveNine) !== 0) return start;
    }
    return start + bytes;
  };

  /** Makes this line's prefix the known one, and says whether that is news. */
  const learn = (start: number): boolean => {
    const end = Math.min(text.indexOf(Byte.Newline, start), start + SEARCHED_BYTES);
    const bytes = fixedPrefixOf(text.toString("latin1", start, end)).length;
    if (bytes === 0 || bytes > MAX_PREFIX_BYTES || skip(start) === start + bytes) return false;
    for (const words of [expected, compared, digits]) words.fill(0);
    for (let at = 0; at < bytes; at++) {
      const [byte, shift] = [text[start + at] as number, 8 * (at % 4)];
      (expected[at >> 2] as number) |= byte << shift;
      (compared[at >> 2] as number) |= (isDigit[byte] ? 0xf0 : 0xff) << shift;
      (digits[at >> 2] as number) |= (isDigit[byte] ? 0x10 : 0) << shift;
    }
    length[0] = bytes;
    return true;
  };

  return { skip, learn };
}
