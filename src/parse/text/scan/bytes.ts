import type { ScanMemory } from "./scan-memory.ts";

/** An enum, because the bundler writes its members out as numbers, which it does not do for constants. */
export enum Byte {
  Newline = 0x0a,
  Return = 0x0d,
  Space = 0x20,
  OpenParen = 0x28,
  CloseParen = 0x29,
  Star = 0x2a,
  Comma = 0x2c,
  Minus = 0x2d,
  Dot = 0x2e,
  Slash = 0x2f,
  Zero = 0x30,
  Colon = 0x3a,
  Semicolon = 0x3b,
  Less = 0x3c,
  Equals = 0x3d,
  Greater = 0x3e,
  OpenBracket = 0x5b,
  CloseBracket = 0x5d,
  LetterX = 0x78,
  OpenBrace = 0x7b,
  Bar = 0x7c,
  CloseBrace = 0x7d,
}

/** Four bytes as a little-endian word. */
export const wordOf = (text: string): number => Buffer.from(text).readInt32LE();

/** By byte, 1 where it is one of `characters`. */
export const byteClass = (characters: RegExp): Uint8Array =>
  Uint8Array.from({ length: 256 }, (_, byte) => Number(characters.test(String.fromCharCode(byte))));

/** The first byte of a word that is not 0, or 4. */
export function firstMarkedByte(marks: number): number {
  return (32 - Math.clz32(((marks - 1) | 0) & ~marks)) >> 3;
}

/** The usual test for a zero byte. It sets the high bit of the first, and of no byte before that. */
export function zeroBytes(word: number): number {
  return ((word - 0x01010101) | 0) & ~word & 0x80808080;
}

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
