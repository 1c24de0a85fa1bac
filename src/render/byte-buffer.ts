const ZERO = 0x30;
const FOUR_SPACES = 0x20202020;

/** ".25" for 250, as a little-endian word, and how many of its bytes count. */
const DECIMALS = Int32Array.from(
  { length: 1000 },
  (_, n) => 0x3030302e | ((n / 100) << 8) | (((n / 10) % 10) << 16) | ((n % 10) << 24),
);
const DECIMAL_LENGTHS = Uint8Array.from({ length: 1000 }, (_, n) =>
  n === 0 ? 0 : n % 100 === 0 ? 2 : n % 10 === 0 ? 3 : 4,
);

/** Text that is written often, encoded once and padded so that it can be copied four bytes at a time. */
export class Encoded {
  readonly words: Int32Array;
  readonly length: number;

  constructor(text: string) {
    const bytes = Buffer.from(text);
    const padded = Buffer.concat([bytes, Buffer.alloc(3)]);
    this.words = Int32Array.from({ length: Math.ceil(bytes.length / 4) }, (_, word) => padded.readInt32LE(word * 4));
    this.length = bytes.length;
  }
}

/** A growing buffer of output. Lines are put together here as bytes, since strings would cost more than the parsing. */
export class ByteBuffer {
  length = 0;
  private bytes: Buffer;
  private view: DataView;

  constructor(capacity = 256) {
    this.bytes = Buffer.allocUnsafe(capacity);
    this.view = new DataView(this.bytes.buffer, this.bytes.byteOffset, capacity);
  }

  /** Valid until the next write. */
  contents(start = 0): Buffer {
    return this.bytes.subarray(start, this.length);
  }

  text(text: string): void {
    this.reserve(text.length * 3);
    this.length += this.bytes.write(text, this.length);
  }

  encoded({ words, length }: Encoded): void {
    this.reserve(length);
    const { view } = this;
    for (let word = 0, at = this.length; word < words.length; word++, at += 4)
      view.setInt32(at, words[word] as number, true);
    this.length += length;
  }

  append(other: ByteBuffer): void {
    const { length } = other;
    this.reserve(length);
    if (length > 128) this.bytes.set(other.contents(), this.length);
    else
      for (let at = 0; at < length; at += 4) this.view.setInt32(this.length + at, other.view.getInt32(at, true), true);
    this.length += length;
  }

  raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  spaces(count: number): void {
    this.reserve(count);
    const { view } = this;
    const end = this.length + count;
    for (let at = this.length; at < end; at += 4) view.setInt32(at, FOUR_SPACES, true);
    this.length = end;
  }

  /** Whole nanoseconds as a number of microseconds, without trailing zeros. */
  micros(ns: number): void {
    if (ns > 0x7fffffff) {
      this.text(String(Math.floor(ns / 1000)));
      this.decimals(ns % 1000);
      return;
    }
    this.reserve(8);
    const { bytes } = this;
    const whole = ((ns | 0) / 1000) | 0;
    let end = this.length + 1;
    for (let power = 10; power <= whole; power *= 10) end++;
    for (let at = end - 1, rest = whole; at >= this.length; at--, rest = (rest / 10) | 0)
      bytes[at] = ZERO + (rest % 10);
    this.length = end;
    this.decimals((ns | 0) - whole * 1000);
  }

  private decimals(thousandths: number): void {
    this.reserve(4);
    this.view.setInt32(this.length, DECIMALS[thousandths] as number, true);
    this.length += DECIMAL_LENGTHS[thousandths] as number;
  }

  /** Three bytes more than asked for, as words may be written past the end. */
  private reserve(length: number): void {
    if (this.length + length + 3 > this.bytes.length) this.grow(this.length + length + 3);
  }

  private grow(least: number): void {
    const bytes = Buffer.allocUnsafe(Math.max(least, this.bytes.length * 2));
    bytes.set(this.contents());
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }
}
