import { viewOf } from "../base/arena.ts";
import { BLOCK, NUMBER_BYTES, putHex, putInteger, putSpaces, putThousandths, putTriple } from "../base/put-bytes.ts";
import type { Encoded } from "./encoded.ts";
import { printable } from "./printable.ts";

const ZERO = 0x30;
const DOT = 0x2e;
const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SHORT_COPY = 384;
/** Up to this many characters, a loop is quicker than the call into Node. */
const SHORT_TEXT = 28;

const isPlainCode = (code: number): boolean => code >= 0x20 && code <= 0x7e && code !== QUOTE && code !== BACKSLASH;

/** A growing buffer of output. Lines are put together here as bytes, since strings would cost more than the parsing. */
export class ByteBuffer {
  length = 0;
  capacity: number;
  private bytes: Buffer;
  private view: DataView;

  constructor(capacity = 256) {
    this.capacity = capacity;
    this.bytes = Buffer.allocUnsafe(capacity);
    this.view = viewOf(this.bytes);
  }

  /** What has been written. It is valid until the next write. */
  contents(): Buffer {
    return this.bytes.subarray(0, this.length);
  }

  toString(): string {
    return this.bytes.toString("utf8", 0, this.length);
  }

  text(text: string): void {
    this.reserve(text.length * 3);
    this.length += this.bytes.write(text, this.length);
  }

  /** Writes traced text, `escaped` if it needs that. */
  traced(text: string, escaped = printable): void {
    const start = this.length;
    if (text.length > SHORT_TEXT ? this.writeIfPlain(text) : this.copyIfPlain(text)) return;
    this.length = start;
    this.text(escaped(text));
  }

  private writeIfPlain(text: string): boolean {
    const start = this.length;
    this.text(text);
    return this.isPlainAscii(start, this.length);
  }

  private copyIfPlain(text: string): boolean {
    this.reserve(text.length);
    const { bytes, length } = this;
    for (let index = 0; index < text.length; index++) {
      const code = text.charCodeAt(index);
      if (!isPlainCode(code)) return false;
      bytes[length + index] = code;
    }
    this.length += text.length;
    return true;
  }

  raw(bytes: Uint8Array): void {
    this.reserve(bytes.length);
    this.bytes.set(bytes, this.length);
    this.length += bytes.length;
  }

  /** Adds another buffer's contents. For a few lines, a loop is quicker than making a view to copy from. */
  append(other: ByteBuffer): void {
    if (other.length > SHORT_COPY || other.length + 4 > other.capacity) this.raw(other.contents());
    else this.copy(other.view, 0, other.length);
  }

  /** Adds a few bytes of any kind. Three more must be readable. */
  copy(from: DataView, start: number, end: number): void {
    this.reserve(end - start + 4);
    const { view, length: at } = this;
    for (let done = 0; done < end - start; done += 4) view.setInt32(at + done, from.getInt32(start + done, true), true);
    this.length = at + end - start;
  }

  put(piece: Encoded | string): void {
    if (typeof piece === "string") this.text(piece);
    else this.encoded(piece);
  }

  encoded(piece: Encoded): void {
    this.length = piece.put(this.room(piece.length), this.length);
  }

  /** A view with room for this many more bytes, for a writer that keeps its own offset and then sets `length`. */
  room(bytes: number): DataView {
    this.reserve(bytes + BLOCK);
    return this.view;
  }

  spaces(count: number): void {
    this.length = putSpaces(this.room(count), this.length, count);
  }

  /** Writes a whole number that is not negative. */
  integer(value: number): void {
    this.length = putInteger(this.room(NUMBER_BYTES), this.length, value);
  }

  /** Writes `value` in `3 * triples` digits, with leading zeros. */
  padded(value: number, triples: number): void {
    if (triples > 1) this.padded((value / 1000) | 0, triples - 1);
    this.length = putTriple(this.room(3), this.length, (value | 0) % 1000);
  }

  /** Writes a whole number of thousandths as a decimal, without trailing zeros. */
  thousandths(value: number): void {
    this.length = putThousandths(this.room(NUMBER_BYTES), this.length, value);
  }

  /** Writes a whole number of millionths as a decimal, without trailing zeros. */
  millionths(value: number): void {
    const whole = Math.floor(value / 1e6);
    this.integer(whole);
    if (value === whole * 1e6) return;
    this.byte(DOT);
    this.padded(value - whole * 1e6, 2);
    while (this.bytes[this.length - 1] === ZERO) this.length--;
  }

  hex(high: number, low: number): void {
    this.length = putHex(this.room(NUMBER_BYTES), this.length, high, low);
  }

  byte(byte: number): void {
    this.reserve(1);
    this.bytes[this.length++] = byte;
  }

  /** Whether the bytes from `start` up to `end` are all printable ASCII, and none is a quote or a backslash. */
  isPlainAscii(start: number, end: number): boolean {
    const { view, bytes } = this;
    let highBits = 0;
    let at = start;
    for (; at + 4 <= end; at += 4) {
      const word = view.getInt32(at, true);
      // In a byte of ASCII, only a borrow or a carry sets the high bit.
      highBits |= word | (word - 0x20202020) | (word + 0x01010101);
      highBits |= ((word ^ 0x22222222) - 0x01010101) | ((word ^ 0x5c5c5c5c) - 0x01010101);
    }
    while (at < end && isPlainCode(bytes[at] as number)) at++;
    return at === end && (highBits & 0x80808080) === 0;
  }

  /** Puts `ascii` in the place of the bytes from `start` up to `end`, which are at least as many. */
  replace(start: number, end: number, ascii: string): void {
    const { bytes, length } = this;
    let at = start;
    for (let index = 0; index < ascii.length; index++) bytes[at++] = ascii.charCodeAt(index);
    for (let from = end; from < length; from++) bytes[at++] = bytes[from] as number;
    this.length = at;
  }

  private reserve(length: number): void {
    if (this.length + length > this.capacity) this.makeRoom(length);
  }

  protected makeRoom(length: number): void {
    this.capacity = Math.max(this.length + length, this.capacity * 2);
    const bytes = Buffer.allocUnsafe(this.capacity);
    bytes.set(this.contents());
    this.bytes = bytes;
    this.view = viewOf(bytes);
  }
}
