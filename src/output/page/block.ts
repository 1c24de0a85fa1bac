// The page carries the trace in blocks, which are deflated one by one. A block has columns of whole numbers, and
// the strings that it adds to two tables. Numbers of one kind stand together because deflate then finds far more that repeats.

import { viewOf } from "../../base/arena.ts";
import { grown } from "../../base/grown.ts";
import { lazy } from "../../base/lazy.ts";
import { ByteBuffer } from "../byte-buffer.ts";

/** A number has at most 65 bits with its sign. */
const MOST_OTHER_BYTES = 9;

/** Numbers of any sign, in seven bits a byte. Their first bytes stand apart, as those of times are mere noise. */
class ColumnWriter {
  /** How many bytes of `firsts` and `others` are in use. */
  length = 0;
  private otherLength = 0;
  private firsts = new Uint8Array(64);
  private others = new Uint8Array(64);
  private zeros = 0;

  /** Gives a copy of its bytes, and starts anew in the same memory. */
  end(): Uint8Array[] {
    const parts = [this.firsts.slice(0, this.length), this.others.slice(0, this.otherLength)];
    this.length = this.otherLength = this.zeros = 0;
    return parts;
  }

  put(value: number): void {
    if (this.length === this.firsts.length) this.firsts = grown(this.firsts, this.length + 1);
    if (value === (value & 63)) this.firsts[this.length++] = 2 * value;
    else this.putLarge(value < 0 ? -2 * value - 1 : 2 * value);
  }

  private putLarge(folded: number): void {
    this.firsts[this.length++] = folded < 128 ? folded : folded | 128;
    if (this.otherLength + MOST_OTHER_BYTES > this.others.length)
      this.others = grown(this.others, this.otherLength + MOST_OTHER_BYTES);
    for (let rest = Math.floor(folded / 128); rest > 0; rest = Math.floor(rest / 128))
      this.others[this.otherLength++] = rest < 128 ? rest : rest | 128;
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

const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const COMMA = 0x2c;

/**
 * Strings, of which each block has its new ones as a JSON array. Null is 0, one that is added is 1, and one that is there
 * already is its index plus 2.
 */
export class TableWriter {
  readonly json = new ByteBuffer();
  private readonly numbers = new Map<string, number>();
  private count = 0;

  constructor() {
    this.json.byte(OPEN_BRACKET);
  }

  numberOf(text: string | null): number {
    if (text === null) return 0;
    const number = this.numbers.get(text);
    if (number !== undefined) return number;
    this.numbers.set(text, this.begin());
    this.json.text(JSON.stringify(text));
    return NEW_TEXT;
  }

  /** Begins a string that the caller will write into `json`, even if it is there already. Gives its number from now on. */
  begin(): number {
    if (this.json.length > 1) this.json.byte(COMMA);
    return 2 + this.count++;
  }

  /** Gives the strings that have been added since it was last asked. */
  end(): Uint8Array {
    this.json.byte(CLOSE_BRACKET);
    const bytes = Buffer.from(this.json.contents());
    this.json.length = 1;
    return bytes;
  }
}

export class TableReader {
  private count = 0;
  /** By block. Its strings are parsed on first use, as the page opens without a look at most arguments. */
  private readonly blocks: { readonly first: number; strings(): readonly string[] }[] = [];

  /** The numbers of all earlier blocks must have been seen. */
  add(json: Uint8Array): void {
    this.blocks.push({ first: this.count, strings: lazy(() => JSON.parse(new TextDecoder().decode(json))) });
  }

  all(): string[] {
    return this.blocks.flatMap(({ strings }) => strings());
  }

  at(index: number): string | null {
    const block = this.blocks.findLast(({ first }) => first <= index);
    return block?.strings()[index - block.first] ?? null;
  }

  /** Undoes `numberOf`, and must see the numbers in the same order. Null is -1. */
  indexOf(number: number): number {
    return number === NEW_TEXT ? this.count++ : Math.max(-1, number - 2);
  }

  stringOf(number: number): string | null {
    return this.at(this.indexOf(number));
  }
}

/** Past this a block is ended, so that its size is known before the page has grown far beyond its limit. */
const MAX_TEXT_BYTES = 2_000_000;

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
    return this.names.json.length + this.texts.json.length > MAX_TEXT_BYTES;
  }

  /** Ends a block and begins the next. Gives the lengths of its parts, and then the parts. */
  end(): Uint8Array[] {
    const columns = Object.values<ColumnWriter>(this.columns).flatMap((column) => column.end());
    const parts = [this.names.end(), this.texts.end(), ...columns];
    const lengths = new DataView(new ArrayBuffer(4 * parts.length));
    for (const [index, { length }] of parts.entries()) lengths.setUint32(4 * index, length);
    return [new Uint8Array(lengths.buffer), ...parts];
  }
}

export class BlockReader<Name extends string> {
  readonly columns: Readonly<Record<Name, ColumnReader>>;

  /** The tables are those of the block before, if the same BlockWriter has written that. */
  constructor(
    columnNames: readonly Name[],
    bytes: Uint8Array,
    readonly names = new TableReader(),
    readonly texts = new TableReader(),
  ) {
    const lengths = viewOf(bytes);
    let [index, at] = [0, 4 * (2 + 2 * columnNames.length)];
    const nextPart = (): Uint8Array => {
      const from = at;
      at += lengths.getUint32(4 * index++);
      return bytes.subarray(from, at);
    };
    names.add(nextPart());
    texts.add(nextPart());
    const columns = columnNames.map((name) => [name, new ColumnReader(nextPart(), nextPart())]);
    this.columns = Object.fromEntries(columns) as Record<Name, ColumnReader>;
  }
}
