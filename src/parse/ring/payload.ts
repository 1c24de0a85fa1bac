import { type Field, isDynamic } from "./event-formats.ts";

/** A 64-bit value as its high and low halves. */
export type Halves = readonly [high: number, low: number];

export const halvesOf = (value: bigint): Halves => [
  Number(BigInt.asUintN(32, value >> 32n)),
  Number(BigInt.asUintN(32, value)),
];

export const joinHalves = (high: number, low: number): bigint => (BigInt(high) << 32n) | BigInt(low);

/** The data of one record. Reads past its end give 0 or nothing, as a field can be longer than the record. */
export class Payload {
  constructor(
    readonly bytes: Buffer,
    readonly littleEndian: boolean,
  ) {}

  halves(offset: number, size: number): Halves {
    if (offset + size > this.bytes.length || size < 1 || size > 8) return [0, 0];
    const lowSize = Math.min(size, 4);
    return this.littleEndian
      ? [this.word(offset + lowSize, size - lowSize), this.word(offset, lowSize)]
      : [this.word(offset, size - lowSize), this.word(offset + size - lowSize, lowSize)];
  }

  integer(offset: number, size: number, signed: boolean): bigint {
    const [high, low] = this.halves(offset, size);
    const value = high === 0 ? BigInt(low) : joinHalves(high, low);
    return signed && value !== 0n ? BigInt.asIntN(size * 8, value) : value;
  }

  /** The bytes of an array or a string. */
  sequence(field: Field): Buffer {
    const { offset, size, type } = field;
    if (!isDynamic(field)) return this.bytes.subarray(offset, size === 0 ? undefined : offset + size);
    const word = this.halves(offset, 4)[1];
    const start = (word & 0xffff) + (type.startsWith("__rel") ? offset + 4 : 0);
    return this.bytes.subarray(start, start + (word >>> 16));
  }

  /** The string at `offset`, up to its first NUL. */
  string(offset: number, size = this.bytes.length): string {
    const bytes = this.bytes.subarray(offset, offset + size);
    const end = bytes.indexOf(0);
    return bytes.toString("utf8", 0, end < 0 ? undefined : end);
  }

  private word(offset: number, size: number): number {
    if (size === 0) return 0;
    return this.littleEndian ? this.bytes.readUIntLE(offset, size) : this.bytes.readUIntBE(offset, size);
  }
}
