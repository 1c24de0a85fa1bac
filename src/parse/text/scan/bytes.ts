/** An enum, because the bundler writes its members out as numbers, which it does not do for constants. */
export enum Byte {
  Newline = 0x0a,
  Return = 0x0d,
  Space = 0x20,
  OpenParen = 0x28,
  CloseParen = 0x29,
  Star = 0x2a,
  Minus = 0x2d,
  Dot = 0x2e,
  Slash = 0x2f,
  Zero = 0x30,
  Colon = 0x3a,
  Semicolon = 0x3b,
  Less = 0x3c,
  Equals = 0x3d,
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
