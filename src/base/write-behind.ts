import { close, readSync, write } from "node:fs";
import { openTempFile, writeToTempFile } from "./temp-file.ts";

const BLOCK_BYTES = 1024 * 1024;
/** Another thread's writes are known to have ended only at a turn of the event loop, which can be long in coming. */
const MAX_BLOCKS = 8;

/** The bytes of the file from `offset` on, for as long as they may not be there yet. */
interface Block {
  readonly bytes: Buffer;
  readonly offset: number;
  length: number;
}

/** A temporary file whose growing end is written by another thread, as the kernel is slow to find it pages. */
export class WriteBehindFile {
  private readonly fd = openTempFile();
  private filling: Block | null = null;
  /** The blocks that are being written, and those that the disk had no room for. */
  private readonly unwritten = new Set<Block>();
  private writes = 0;
  private readonly spares: Buffer[] = [];
  private isClosed = false;

  /** False for a piece that the other thread may yet write its old bytes to. */
  canOverwrite(offset: number): boolean {
    return (this.blockAt(offset) ?? this.filling) === this.filling;
  }

  /** Writes a new piece behind all others. It can later be written over with up to `room` bytes. */
  append(bytes: Uint8Array, offset: number, room: number): void {
    if (this.filling !== null && offset + room > this.filling.offset + BLOCK_BYTES) this.send(this.filling);
    if (room <= BLOCK_BYTES) {
      this.filling ??= { bytes: this.spares.pop() ?? Buffer.alloc(BLOCK_BYTES), offset, length: 0 };
      this.filling.length = offset + room - this.filling.offset;
    }
    this.overwrite(bytes, offset);
  }

  overwrite(bytes: Uint8Array, offset: number): void {
    const block = this.blockAt(offset);
    if (block === undefined) writeToTempFile(this.fd, bytes, offset);
    else block.bytes.set(bytes, offset - block.offset);
  }

  /** Reads a piece that was written as one. */
  read(into: Uint8Array, offset: number, length: number): void {
    const block = this.blockAt(offset);
    if (block === undefined) readSync(this.fd, into, 0, length, offset);
    else block.bytes.copy(into, 0, offset - block.offset, offset - block.offset + length);
  }

  close(): void {
    this.isClosed = true;
    // The kernel takes a third of a second to free each gigabyte.
    if (this.writes === 0) close(this.fd, () => {});
  }

  private blockAt(at: number): Block | undefined {
    return [this.filling, ...this.unwritten].find(
      (block): block is Block => block !== null && at >= block.offset && at < block.offset + block.length,
    );
  }

  private send(block: Block): void {
    const { bytes, offset, length } = block;
    if (this.unwritten.size >= MAX_BLOCKS) {
      writeToTempFile(this.fd, bytes.subarray(0, length), offset);
      this.spares.push(bytes);
    } else {
      this.unwritten.add(block);
      this.writes++;
      write(this.fd, bytes, 0, length, offset, (_, written) => {
        this.writes--;
        if (this.isClosed) this.close();
        // Once several blocks have failed, the write above is used, and reports why.
        if (written !== length) return;
        this.unwritten.delete(block);
        this.spares.push(bytes);
      });
    }
    this.filling = null;
  }
}
