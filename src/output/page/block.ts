// The page carries the trace in blocks, which are deflated one by one. A block has columns of whole numbers and two tables
// of strings. Numbers of one kind stand together because deflate then finds far more that repeats.

import { viewOf } from "../../base/arena.ts";
import { grown } from "../../base/grown.ts";

class Bytes {
  private bytes = new Uint8Array(1024);
  length = 0;

  get contents(): Uint8Array {
    return this.bytes.subarray(0, this.length);
  }

  add(byte: number): void {
    if (this.length === this.bytes.length) this.bytes = grown(this.bytes, this.length + 1);
    this.bytes[this.length++] = byte;
  }
}

/** Numbers of any sign, in seven bits a byte. Their first bytes stand apart, as those of times are mere noise. */
class ColumnWriter {
  readonly firsts = new Bytes();
  readonly others = new Bytes();
  private zeros = 0;

  put(value: number): void {
    if (value === (value & 63)) this.firsts.add(2 * value);
    else this.putLarge(value);
  }

  private putLarge(value: number): void {
    let rest = value < 0 ? -2 * value - 1 : 2 * value;
    let to = this.firsts;
    for (; rest >= 128; to = this.others) {
      to.add(rest | 128);
      rest = Math.floor(rest / 128);
    }
    to.add(rest);
  }

  /** For a column that is nearly all zeros, which are only counted. */
  putRare(value: number): void {
    if (value === 0) {
      this.zeros++;
      return;
    }
    this.put(this.zeros);
    this.put(value);
    this.zeros = 0;
  }
}

class ColumnReader {
  private at = 0;
  private otherAt = 0;
  /** How many zeros come before the next rare value, or -1 until that has been read. */
  private zeros = -1;

  constructor(
    private readonly firsts: Uint8Array,
    private readonly others: Uint8Array,
  ) {}

  get isAtEnd(): boolean {
    return this.at >= this.firsts.length;
  }

  take(): number {
    let byte = this.firsts[this.at++] as number;
    const isNegative = byte & 1;
    let size = (byte & 127) >> 1;
    for (let scale = 64; byte >= 128; scale *= 128) {
      byte = this.others[this.otherAt++] as number;
      size += (byte & 127) * scale;
    }
    return isNegative ? -size - 1 : size;
  }

  takeRare(): number {
    if (this.zeros < 0) this.zeros = this.isAtEnd ? 0x3fffffff : this.take();
    return this.zeros-- === 0 ? this.take() : 0;
  }
}

export const NEW_TEXT = 1;

/** Each string is kept once. Null is 0, one that is new is 1, and any other is its index plus 2. */
export class TableWriter {
  readonly indexes = new Map<string, number>();
  characters = 0;

  /** What the string that was new last is from now on. */
  get numberOfNewest(): number {
    return this.indexes.size + 1;
  }

  numberOf(text: string | null): number {
    if (text === null) return 0;
    const index = this.indexes.get(text);
    if (index !== undefined) return index + 2;
    this.indexes.set(text, this.indexes.size);
    this.characters += text.length;
    return NEW_TEXT;
  }
}

export class TableReader {
  private count = 0;
  private parsed: string[] | null = null;

  constructor(private readonly json: Uint8Array) {}

  /** Parsed on first use, as the page opens without a look at most arguments. */
  get strings(): readonly string[] {
    this.parsed ??= JSON.parse(new TextDecoder().decode(this.json)) as string[];
    return this.parsed;
  }

  /** Undoes `numberOf`, and must see the numbers in the same order. Null is -1. */
  indexOf(number: number): number {
    return number === NEW_TEXT ? this.count++ : Math.max(-1, number - 2);
  }

  stringOf(number: number): string | null {
    return this.strings[this.indexOf(number)] ?? null;
  }
}

/** Past this a block is ended, so that its size is known before the page has grown far beyond its limit. */
const MAX_BLOCK_CHARACTERS = 2_000_000;

export class BlockWriter<Name extends string> {
  readonly columns: Readonly<Record<Name, ColumnWriter>>;
  /** The names of functions, tasks and events, and all other text. */
  readonly names = new TableWriter();
  readonly texts = new TableWriter();

  constructor(columnNames: readonly Name[]) {
    this.columns = Object.fromEntries(columnNames.map((name) => [name, new ColumnWriter()])) as Record<
      Name,
      ColumnWriter
    >;
  }

  get hasMuchText(): boolean {
    return this.names.characters + this.texts.characters > MAX_BLOCK_CHARACTERS;
  }

  /** The lengths of its parts, and then the parts. */
  contents(): Uint8Array[] {
    const tables = [this.names, this.texts].map(({ indexes }) =>
      new TextEncoder().encode(JSON.stringify([...indexes.keys()])),
    );
    const columns = Object.values<ColumnWriter>(this.columns).flatMap(({ firsts, others }) => [
      firsts.contents,
      others.contents,
    ]);
    const parts = [...tables, ...columns];
    const lengths = new DataView(new ArrayBuffer(4 * parts.length));
    for (const [index, { length }] of parts.entries()) lengths.setUint32(4 * index, length);
    return [new Uint8Array(lengths.buffer), ...parts];
  }
}

export class BlockReader<Name extends string> {
  readonly columns: Readonly<Record<Name, ColumnReader>>;
  readonly names: TableReader;
  readonly texts: TableReader;

  constructor(columnNames: readonly Name[], bytes: Uint8Array) {
    const lengths = viewOf(bytes);
    let [index, at] = [0, 4 * (2 + 2 * columnNames.length)];
    const nextPart = (): Uint8Array => {
      const from = at;
      at += lengths.getUint32(4 * index++);
      return bytes.subarray(from, at);
    };
    this.names = new TableReader(nextPart());
    this.texts = new TableReader(nextPart());
    const columns = columnNames.map((name) => [name, new ColumnReader(nextPart(), nextPart())]);
    this.columns = Object.fromEntries(columns) as Record<Name, ColumnReader>;
  }
}
