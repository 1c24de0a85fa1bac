import { type Extent, PageFile } from "../base/page-file.ts";
import { ByteBuffer } from "./byte-buffer.ts";

const MAX_MEMORY_BYTES = 8 * 1024 * 1024;

/**
 * The output that a pipeline has written and nobody has taken yet. One late return can set millions of lines free at
 * once, so what does not fit in memory waits in a temporary file.
 */
export class PendingOutput extends ByteBuffer {
  private readonly file = new PageFile();
  private readonly spilled: Extent[] = [];
  /** Takes what does not fit in place of the temporary file, for an output that never makes its writer wait. */
  overflow: ((bytes: Uint8Array) => void) | undefined;
  /** While a piece is with its taker, how many bytes at the start of the buffer are that piece. */
  private lentBytes: number | null = null;

  get isEmpty(): boolean {
    return this.length === 0 && this.spilled.length === 0;
  }

  /**
   * Gives all that has been written, in pieces that each end where a write has. A piece is valid until the next. More can be
   * written while the taker waits for its own reader, as a live input that had gone quiet goes on by itself.
   */
  *take(): Generator<Buffer> {
    let read: Buffer | null = null;
    while (!this.isEmpty) {
      const extent = this.spilled.shift();
      const lentBytes = extent === undefined ? this.length : 0;
      this.lentBytes = lentBytes;
      if (extent === undefined) {
        yield this.contents();
        this.contents().copyWithin(0, lentBytes);
        this.length -= lentBytes;
      } else {
        if (read === null || read.length < extent.length) read = Buffer.allocUnsafe(this.capacity);
        yield this.file.read(extent, read.subarray(0, extent.length));
        if (this.spilled.length === 0) this.close();
      }
      this.lentBytes = null;
    }
  }

  close(): void {
    this.file.close();
  }

  protected override makeRoom(bytes: number): void {
    const { lentBytes, overflow } = this;
    const start = lentBytes ?? 0;
    if (this.length - start + bytes > MAX_MEMORY_BYTES) {
      if (overflow !== undefined && lentBytes === null) overflow(this.contents());
      else this.spilled.push(this.file.write(this.contents().subarray(start)));
      this.length = start;
    }
    if (this.length + bytes > this.capacity) super.makeRoom(bytes);
  }
}
