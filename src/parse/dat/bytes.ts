import { readSync } from "node:fs";
import { TraceError } from "../../base/errors.ts";

/** The largest block of metadata, far above any real kallsyms or set of event formats. */
export const MAX_BLOCK_BYTES = 128 * 1024 * 1024;
const MAX_NAME_BYTES = 4096;

export const corrupt = (what: string): TraceError =>
  new TraceError(`is a corrupt trace.dat (${what}); record or copy it again`);

export const cutShort = (what: string): TraceError =>
  new TraceError(`is a trace.dat that is cut short or lies about its sizes (in ${what}); record or copy it again`);

/** Bytes that can be read in any order: the file, or a section that was unpacked. */
export interface Store {
  readonly size: number;
  /** Reads a range that has been checked. It may fill `spare`, as new memory costs as much as the reading. */
  read(offset: number, length: number, spare?: Buffer): Buffer;
}

export function fileStore(fd: number, size: number): Store {
  return {
    size,
    read(offset, length, spare) {
      const bytes = spare?.length === length ? spare : Buffer.allocUnsafe(length);
      if (readSync(fd, bytes, 0, length, offset) < length) throw cutShort("a file that is shrinking");
      return bytes;
    },
  };
}

const memoryStore = (bytes: Buffer): Store => ({
  size: bytes.length,
  read: (offset, length) => bytes.subarray(offset, offset + length),
});

/** Reads one structure after another. Every size is checked against what is there before anything is allocated. */
export class Cursor {
  constructor(
    readonly store: Store,
    readonly littleEndian: boolean,
    public offset: number,
    /** Names what is being read, for messages. */
    private readonly what: string,
  ) {}

  at(offset: number, what: string): Cursor {
    return new Cursor(this.store, this.littleEndian, offset, what);
  }

  over(bytes: Buffer, what: string): Cursor {
    return new Cursor(memoryStore(bytes), this.littleEndian, 0, what);
  }

  /** Moves on by `length` bytes, and gives the offset before them. */
  skip(length: number): number {
    if (this.offset + length > this.store.size) throw cutShort(this.what);
    this.offset += length;
    return this.offset - length;
  }

  bytes(length: number, spare?: Buffer): Buffer {
    const offset = this.skip(length);
    if (length > MAX_BLOCK_BYTES) throw corrupt(`${this.what} claims ${length} bytes`);
    return this.store.read(offset, length, spare);
  }

  u16(): number {
    return this.littleEndian ? this.bytes(2).readUInt16LE() : this.bytes(2).readUInt16BE();
  }

  u32(): number {
    return this.littleEndian ? this.bytes(4).readUInt32LE() : this.bytes(4).readUInt32BE();
  }

  u64(): number {
    return Number(this.littleEndian ? this.bytes(8).readBigUInt64LE() : this.bytes(8).readBigUInt64BE());
  }

  i64(): bigint {
    return this.littleEndian ? this.bytes(8).readBigInt64LE() : this.bytes(8).readBigInt64BE();
  }

  /** A count of things that each take at least `leastBytes`. */
  count(leastBytes: number): number {
    const count = this.u32();
    if (this.offset + count * leastBytes > this.store.size) throw cutShort(this.what);
    return count;
  }

  /** A string that ends in NUL. */
  name(): string {
    const length = Math.min(MAX_NAME_BYTES, this.store.size - this.offset);
    const end = length > 0 ? this.store.read(this.offset, length).indexOf(0) : -1;
    if (end < 0) throw cutShort(this.what);
    return this.bytes(end + 1).toString("utf8", 0, end);
  }
}

export const repeat = <Item>(times: number, read: (index: number) => Item): Item[] =>
  Array.from({ length: times }, (_, index) => read(index));
