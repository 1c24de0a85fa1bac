const ZERO = 0x30;
/** The byte copies below go eight at a time, as doubles. Printable text never has the bits of a NaN. */
const EIGHT_SPACES = Buffer.from(" ".repeat(8)).readDoubleLE();
/** Copies always take this many bytes at least: a fixed length costs less than the branch that would avoid it. */
const BLOCK = 32;

/** ".25" for 250, as a little-endian word, and how many of its bytes count. */
const DECIMALS = Int32Array.from(
  { length: 1000 },
  (_, n) => 0x3030302e | ((n / 100) << 8) | (((n / 10) % 10) << 16) | ((n % 10) << 24),
);
const DECIMAL_LENGTHS = Uint8Array.from({ length: 1000 }, (_, n) =>
  n === 0 ? 0 : n % 100 === 0 ? 2 : n % 10 === 0 ? 3 : 4,
);

const SHORT_COPY = 384;
const MAX_SMALL = 0x7fffffff;
const DOT = 0x2e;

/** "042" for 42, as a little-endian word. */
const TRIPLES = DECIMALS.map((word) => word >>> 8);

/** The low 16 bits in hex, as a little-endian word. Adding 6 carries where a digit is a letter. */
function fourDigits(bits: number): number {
  const digits = ((bits >> 12) & 15) | (bits & 0xf00) | ((bits & 0xf0) << 12) | ((bits & 15) << 24);
  return digits + 0x30303030 + Math.imul(((digits + 0x06060606) >> 4) & 0x01010101, 39);
}

/** Printable text that is written often, encoded once. */
export class Encoded {
  readonly words: number[];
  readonly length: number;

  constructor(text: string) {
    this.length = Buffer.byteLength(text);
    const padded = Buffer.alloc(Math.max(BLOCK, (this.length + 7) & ~7), " ");
    padded.write(text);
    this.words = Array.from({ length: padded.length / 8 }, (_, word) => padded.readDoubleLE(word * 8));
  }
}

/** A growing buffer of output. Lines are put together here as bytes, since strings would cost more than the parsing. */
export class ByteBuffer {
  length = 0;
  private capacity: number;
  private bytes: Buffer;
  private view: DataView;

  constructor(capacity = 256) {
    this.capacity = capacity;
    this.bytes = Buffer.allocUnsafe(capacity);
    this.view = new DataView(this.bytes.buffer, this.bytes.byteOffset, capacity);
  }

  /** Valid until the next write. */
  contents(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  text(text: string): void {
    this.reserve(text.length * 3);
    this.length += this.bytes.write(text, this.length);
  }

  raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** For a few lines, this is quicker than making a view to copy from. */
  append(other: ByteBuffer): void {
    const { length } = other;
    if (length > SHORT_COPY || length + 8 > other.capacity) {
      this.raw(other.contents());
      return;
    }
    this.reserve(length + 8);
    const { view, length: at } = this;
    for (let done = 0; done < length; done += 4) view.setInt32(at + done, other.view.getInt32(done, true), true);
    this.length = at + length;
  }

  put(piece: Encoded | string): void {
    if (typeof piece === "string") this.text(piece);
    else this.encoded(piece);
  }

  encoded({ words, length }: Encoded): void {
    this.reserve(length + BLOCK);
    const { view, length: at } = this;
    this.length = at + length;
    view.setFloat64(at, words[0] as number, true);
    if (length <= 8) return;
    view.setFloat64(at + 8, words[1] as number, true);
    view.setFloat64(at + 16, words[2] as number, true);
    view.setFloat64(at + 24, words[3] as number, true);
    for (let done = BLOCK; done < length; done += 8) view.setFloat64(at + done, words[done >> 3] as number, true);
  }

  spaces(count: number): void {
    this.reserve(count + BLOCK);
    const { view, length } = this;
    let done = 0;
    do {
      view.setFloat64(length + done, EIGHT_SPACES, true);
      view.setFloat64(length + done + 8, EIGHT_SPACES, true);
      view.setFloat64(length + done + 16, EIGHT_SPACES, true);
      view.setFloat64(length + done + 24, EIGHT_SPACES, true);
      done += BLOCK;
    } while (done < count);
    this.length = length + count;
  }

  /** A whole number that is not negative. */
  integer(value: number): void {
    if (value < 1000) {
      this.reserve(4);
      const digits = value < 10 ? 1 : value < 100 ? 2 : 3;
      this.view.setInt32(this.length, (TRIPLES[value] as number) >>> (8 * (3 - digits)), true);
      this.length += digits;
    } else {
      const thousands = value <= MAX_SMALL ? (value / 1000) | 0 : Math.floor(value / 1000);
      this.integer(thousands);
      this.triple(value - thousands * 1000);
    }
  }

  /** `value` in `3 * triples` digits, with leading zeros. */
  padded(value: number, triples: number): void {
    if (triples > 1) this.padded((value / 1000) | 0, triples - 1);
    this.triple((value | 0) % 1000);
  }

  /** A whole number of thousandths as a decimal, without trailing zeros. */
  thousandths(value: number): void {
    const whole = value <= MAX_SMALL ? (value / 1000) | 0 : Math.floor(value / 1000);
    this.integer(whole);
    this.reserve(4);
    this.view.setInt32(this.length, DECIMALS[value - whole * 1000] as number, true);
    this.length += DECIMAL_LENGTHS[value - whole * 1000] as number;
  }

  /** The same for millionths. */
  millionths(value: number): void {
    const whole = Math.floor(value / 1e6);
    this.integer(whole);
    if (value === whole * 1e6) return;
    this.byte(DOT);
    this.padded(value - whole * 1e6, 2);
    while (this.bytes[this.length - 1] === ZERO) this.length--;
  }

  /** The digits of a 64-bit number that is given as its halves. */
  hex(high: number, low: number): void {
    this.reserve(20);
    const first = high === 0 ? low : high;
    const zeros = Math.clz32(first | 1) & ~3;
    this.eightDigits(first << zeros);
    this.length -= zeros >> 2;
    if (high !== 0) this.eightDigits(low);
  }

  /** Printable bytes, of which eight more may be read than are asked for. */
  copy(from: DataView, start: number, end: number): void {
    this.reserve(end - start + 8);
    const { view, length } = this;
    for (let done = 0; done < end - start; done += 8)
      view.setFloat64(length + done, from.getFloat64(start + done, true), true);
    this.length = length + end - start;
  }

  byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  private eightDigits(word: number): void {
    this.view.setInt32(this.length, fourDigits(word >>> 16), true);
    this.view.setInt32(this.length + 4, fourDigits(word), true);
    this.length += 8;
  }

  private triple(value: number): void {
    this.reserve(4);
    this.view.setInt32(this.length, TRIPLES[value] as number, true);
    this.length += 3;
  }

  private reserve(length: number): void {
    if (this.length + length > this.capacity) this.grow(this.length + length);
  }

  private grow(least: number): void {
    this.capacity = Math.max(least, this.capacity * 2);
    const bytes = Buffer.allocUnsafe(this.capacity);
    bytes.set(this.contents());
    this.bytes = bytes;
    this.view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  }
}
