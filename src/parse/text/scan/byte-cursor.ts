import { Byte, firstMarkedByte, wordOf } from "./bytes.ts";
import type { ScanMemory } from "./scan-memory.ts";

export type ByteCursor = ReturnType<typeof byteCursor>;

/** The smallest steps through a line. Each gives the offset after what it has read, or -1. */
export function byteCursor({ text, view }: ScanMemory) {
  const fourSpaces = wordOf("    ");
  const eightSpaces = Buffer.from(" ".repeat(8)).readDoubleLE();
  /** The number that was read last. */
  const number = new Int32Array(1);

  /** Skips spaces, eight at a time, as each round of a loop is a branch that the processor may guess wrongly. */
  const skipSpaces = (start: number): number => {
    let at = start;
    while (view.getFloat64(at, true) === eightSpaces) at += 8;
    const spaces = firstMarkedByte(view.getInt32(at, true) ^ fourSpaces);
    return at + spaces + (firstMarkedByte(view.getInt32(at + 4, true) ^ fourSpaces) & -(spaces >> 2));
  };

  /** Reads up to nine digits into `number`. */
  const digits = (start: number): number => {
    let value = 0;
    let at = start;
    for (let digit = (text[at] as number) - Byte.Zero; digit >= 0 && digit <= 9 && at < start + 9; ) {
      value = (value * 10 + digit) | 0;
      digit = (text[++at] as number) - Byte.Zero;
    }
    number[0] = value;
    return at;
  };

  /** Gives the value of three digits, or -1. */
  const threeDigits = (start: number): number => {
    const values = (view.getInt32(start, true) & 0xffffff) ^ 0x303030;
    if (((values | (values + 0x060606)) & 0xf0f0f0) !== 0) return -1;
    return (values & 15) * 100 + ((values >> 8) & 15) * 10 + (values >> 16);
  };

  const lineEnd = (at: number): number => {
    if (text[at] === Byte.Newline) return at + 1;
    return text[at] === Byte.Return && text[at + 1] === Byte.Newline ? at + 2 : -1;
  };

  return { number, skipSpaces, digits, threeDigits, lineEnd };
}
