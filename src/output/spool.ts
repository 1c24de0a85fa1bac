import { closeSync, readSync } from "node:fs";
import { appendToTempFile, openTempFile } from "../base/temp-file.ts";
import { ByteBuffer } from "./byte-buffer.ts";

const MAX_MEMORY_BYTES = 4 * 1024 * 1024;

/** One of a spool's texts. */
export class SpooledText {
  memory: ByteBuffer | null = null;
  /** The pieces of the text that are in the file, each as its offset and its length. */
  readonly extents: number[] = [];
}

/** Many texts that are written a piece at a time, in any order, and read back whole. They spill to one temporary file. */
export class Spool {
  private readonly inMemory: SpooledText[] = [];
  private memoryBytes = 0;
  private fd: number | null = null;
  private fileBytes = 0;

  append(text: SpooledText, piece: ByteBuffer): void {
    if (text.memory === null) {
      text.memory = new ByteBuffer(piece.length);
      this.inMemory.push(text);
    }
    text.memory.append(piece);
    // Each buffer has a cost of its own, which counts when there are very many.
    this.memoryBytes += piece.length + (text.memory.length === piece.length ? 256 : 0);
    if (this.memoryBytes > MAX_MEMORY_BYTES) this.spill();
  }

  *read(text: SpooledText): Generator<Uint8Array> {
    for (let at = 0; at < text.extents.length && this.fd !== null; at += 2) {
      const bytes = Buffer.allocUnsafe(text.extents[at + 1] as number);
      readSync(this.fd, bytes, 0, bytes.length, text.extents[at] as number);
      yield bytes;
    }
    if (text.memory !== null) yield text.memory.contents();
  }

  close(): void {
    if (this.fd !== null) closeSync(this.fd);
    this.fd = null;
  }

  private spill(): void {
    this.fd ??= openTempFile();
    for (const text of this.inMemory.splice(0)) {
      const bytes = (text.memory as ByteBuffer).contents();
      appendToTempFile(this.fd, bytes);
      text.extents.push(this.fileBytes, bytes.length);
      text.memory = null;
      this.fileBytes += bytes.length;
    }
    this.memoryBytes = 0;
  }
}
