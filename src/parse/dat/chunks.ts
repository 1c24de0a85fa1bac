import { cutShort } from "./bytes.ts";
import { type Inflate, type PackedBlock, readBlock, unpackBlock } from "./compression.ts";
import type { Layout } from "./layout.ts";

const PLAIN_CHUNK_BYTES = 256 * 1024;
/** The bytes that the chunks of all CPUs may take together, as each CPU has one in memory. */
const ALL_PLAIN_BYTES = 16 * 1024 * 1024;
/** trace-cmd packs ten pages into a chunk. */
const MAX_CHUNK_BYTES = 32 * 1024 * 1024;

function* unpackEach(blocks: Iterable<PackedBlock>, inflate: Inflate): Generator<Buffer, void> {
  for (const block of blocks) yield unpackBlock(block, inflate);
}

/** A stretch of the file that holds one CPU's pages, or text, handed out in pieces of whole pages. */
export class Chunks {
  readonly size: number;
  bytesRead = 0;
  private readonly pieces: Iterator<Buffer, void>;

  constructor(
    layout: Layout,
    { offset, size }: { offset: number; size: number },
    compressed: boolean,
    pageSize: number,
    what: string,
  ) {
    this.size = size;
    const blocks = this.blocks(layout, offset, what);
    this.pieces = compressed ? unpackEach(blocks, layout.inflate) : this.plain(layout, offset, pageSize, what);
  }

  next(): Buffer | null {
    return this.pieces.next().value ?? null;
  }

  private *blocks(layout: Layout, offset: number, what: string): Generator<PackedBlock, void> {
    const cursor = layout.file.at(offset, what);
    // Before trace-cmd 3.2 the stored size was 4 bytes short, so only the count of chunks is trusted.
    for (let count = this.size === 0 ? 0 : cursor.u32(); count > 0; count--) {
      const chunk = readBlock(cursor, MAX_CHUNK_BYTES);
      this.bytesRead = cursor.offset - offset;
      yield chunk;
    }
  }

  private *plain(layout: Layout, offset: number, pageSize: number, what: string): Generator<Buffer, void> {
    const cursor = layout.file.at(offset, what);
    const wholePages = (bytes: number): number => bytes - (bytes % pageSize);
    const present = wholePages(Math.min(this.size, cursor.store.size - offset));
    const cpus = layout.buffers.reduce((count, buffer) => count + buffer.cpus.length, 0);
    const chunkBytes = wholePages(Math.min(PLAIN_CHUNK_BYTES, Math.floor(ALL_PLAIN_BYTES / cpus))) || pageSize;
    let spare: Buffer | undefined;
    while (this.bytesRead < present) {
      const length = Math.min(present - this.bytesRead, chunkBytes);
      this.bytesRead += length;
      const piece = cursor.bytes(length, spare);
      // The reader of text keeps the end of a piece.
      if (pageSize > 1) spare = piece;
      yield piece;
    }
    if (this.bytesRead < this.size) throw cutShort(what);
  }
}
