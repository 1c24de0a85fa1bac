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

/** The longest duration that `ByteBuffer.line` takes, which is the greatest small integer. */
export const MAX_LINE_NS = 0x7fffffff;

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

function copy(view: DataView, at: number, { words, length }: Encoded): number {
  view.setFloat64(at, words[0] as number, true);
  if (length <= 8) return at + length;
  view.setFloat64(at + 8, words[1] as number, true);
  view.setFloat64(at + 16, words[2] as number, true);
  view.setFloat64(at + 24, words[3] as number, true);
  for (let done = BLOCK; done < length; done += 8) view.setFloat64(at + done, words[done >> 3] as number, true);
  return at + length;
}

/** Whole nanoseconds as a number of microseconds, without trailing zeros. */
function writeMicros(view: DataView, start: number, ns: number): number {
  const whole = (ns / 1000) | 0;
  let end = start + 1;
  if (whole < 10) {
    view.setUint8(start, ZERO + whole);
  } else {
    for (let power = 10; power <= whole; power *= 10) end++;
    for (let at = end - 1, rest = whole; at >= start; at--, rest = (rest / 10) | 0)
      view.setUint8(at, ZERO + (rest % 10));
  }
  const thousandths = ns - whole * 1000;
  view.setInt32(end, DECIMALS[thousandths] as number, true);
  return end + (DECIMAL_LENGTHS[thousandths] as number);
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

  /** Indentation, `head`, a duration in microseconds unless `ns` is negative, and `tail`. */
  line(indent: number, head: Encoded, ns: number, tail: Encoded): void {
    this.reserve(indent + head.length + tail.length + 2 * BLOCK);
    const { view, length } = this;
    let done = 0;
    do {
      view.setFloat64(length + done, EIGHT_SPACES, true);
      view.setFloat64(length + done + 8, EIGHT_SPACES, true);
      view.setFloat64(length + done + 16, EIGHT_SPACES, true);
      view.setFloat64(length + done + 24, EIGHT_SPACES, true);
      done += BLOCK;
    } while (done < indent);
    const at = copy(view, length + indent, head);
    this.length = copy(view, ns < 0 ? at : writeMicros(view, at, ns | 0), tail);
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
