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

  get isEmpty(): boolean {
    return this.length === 0 && this.spilled.length === 0;
  }

  /** Gives all that has been written, in pieces that each end where a write has. A piece is valid until the next. */
  *take(): Generator<Buffer> {
    if (this.spilled.length > 0) {
      const piece = Buffer.allocUnsafe(this.capacity);
      for (let extent = this.spilled.shift(); extent !== undefined; extent = this.spilled.shift())
        yield this.file.read(extent, piece.subarray(0, extent.length));
      this.close();
    }
    if (this.length > 0) yield this.contents();
    this.length = 0;
  }

  close(): void {
    this.file.close();
  }

  protected override makeRoom(bytes: number): void {
    if (this.length + bytes > MAX_MEMORY_BYTES) {
      if (this.overflow === undefined) this.spilled.push(this.file.write(this.contents()));
      else this.overflow(this.contents());
      this.length = 0;
    }
    if (this.length + bytes > this.capacity) super.makeRoom(bytes);
  }
}
