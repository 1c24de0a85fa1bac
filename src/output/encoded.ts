import { BLOCK } from "../base/put-bytes.ts";

/** One text that is kept keeps its whole slab, so slabs are small. */
const SLAB_BYTES = 4096;

/** Texts lie one behind the other in slabs, so that thousands of function names fit the processor's cache. */
let slab = { bytes: Buffer.alloc(0), view: new DataView(new ArrayBuffer(0)), used: 0 };

/** Printable text that is written often, encoded as UTF-8 once. */
export class Encoded {
  readonly length: number;
  private readonly view: DataView;
  private readonly start: number;

  constructor(text: string) {
    this.length = Buffer.byteLength(text);
    if (slab.used + this.length + BLOCK > slab.bytes.length) {
      const bytes = Buffer.alloc(Math.max(SLAB_BYTES, this.length + BLOCK));
      slab = { bytes, view: new DataView(bytes.buffer), used: 0 };
    }
    this.view = slab.view;
    this.start = slab.used;
    slab.used += slab.bytes.write(text, slab.used);
  }

  /** Writes the text at `at`, and gives the offset after it. It may overwrite up to BLOCK bytes behind that. */
  put(to: DataView, at: number): number {
    const { view, start, length } = this;
    to.setFloat64(at, view.getFloat64(start, true), true);
    if (length <= 8) return at + length;
    to.setFloat64(at + 8, view.getFloat64(start + 8, true), true);
    to.setFloat64(at + 16, view.getFloat64(start + 16, true), true);
    for (let done = 24; done < length; done += 8) to.setFloat64(at + done, view.getFloat64(start + done, true), true);
    return at + length;
  }
}
