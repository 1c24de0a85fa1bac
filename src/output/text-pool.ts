import { grown } from "../base/grown.ts";
import { BLOCK } from "../base/put-bytes.ts";
import type { ByteBuffer } from "./byte-buffer.ts";

const HEAD_BYTES = 8;
const ENCODER = new TextEncoder();

const inWords = (bytes: number): number => (bytes + 7) & ~7;

/**
 * Printable texts, one behind the other, each with a number that is its user's. A text goes by its offset. Where there
 * are thousands, these are found in the processor's cache when an `Encoded` for each would not be.
 */
export class TextPool {
  private bytes = new Uint8Array(0);
  private view = new DataView(this.bytes.buffer);
  /** No text is at 0. */
  private used = HEAD_BYTES;

  add(text: string, tag = 0): number {
    const [offset, length] = [this.used, Buffer.byteLength(text)];
    this.used += HEAD_BYTES + inWords(length);
    if (this.used + BLOCK > this.bytes.length) {
      this.bytes = grown(this.bytes, this.used + BLOCK);
      this.view = new DataView(this.bytes.buffer);
    }
    this.view.setInt32(offset, length, true);
    this.view.setInt32(offset + 4, tag, true);
    ENCODER.encodeInto(text, this.bytes.subarray(offset + HEAD_BYTES));
    return offset;
  }

  lengthOf(text: number): number {
    return this.view.getInt32(text, true);
  }

  tagOf(text: number): number {
    return this.view.getInt32(text + 4, true);
  }

  /** The one that was added next. */
  after(text: number): number {
    return text + HEAD_BYTES + inWords(this.lengthOf(text));
  }

  /** Like those in put-bytes.ts. */
  put(to: DataView, at: number, text: number): number {
    const { view } = this;
    const length = view.getInt32(text, true);
    const start = text + HEAD_BYTES;
    to.setFloat64(at, view.getFloat64(start, true), true);
    to.setFloat64(at + 8, view.getFloat64(start + 8, true), true);
    to.setFloat64(at + 16, view.getFloat64(start + 16, true), true);
    for (let done = 24; done < length; done += 8) to.setFloat64(at + done, view.getFloat64(start + done, true), true);
    return at + length;
  }

  write(out: ByteBuffer, text: number): void {
    out.length = this.put(out.room(this.lengthOf(text)), out.length, text);
  }
}
