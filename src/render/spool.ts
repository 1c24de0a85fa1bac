import { closeSync, readSync, writeFileSync } from "node:fs";
import { openTempFile } from "../input/temp-file.ts";
import { describeSystemError, OutputError } from "../model/limits.ts";
import { ByteBuffer } from "./byte-buffer.ts";

const MAX_MEMORY_BYTES = 4 * 1024 * 1024;

/** One of a spool's texts. */
export class Strand {
  memory: ByteBuffer | null = null;
  /** Pairs of offset and length in the file. */
  readonly extents: number[] = [];
}

/** Many texts that are written a piece at a time, in any order, and read back whole. They spill to one temporary file. */
export class Spool {
  private readonly inMemory: Strand[] = [];
  private memoryBytes = 0;
  private fd: number | null = null;
  private fileBytes = 0;

  append(strand: Strand, piece: Uint8Array): void {
    if (strand.memory === null) {
      strand.memory = new ByteBuffer(piece.length);
      this.inMemory.push(strand);
    }
    strand.memory.raw(piece);
    // Each buffer has a cost of its own, which counts when there are very many.
    this.memoryBytes += piece.length + (strand.memory.length === piece.length ? 256 : 0);
    if (this.memoryBytes > MAX_MEMORY_BYTES) this.spill();
  }

  *read(strand: Strand): Generator<Uint8Array> {
    for (let at = 0; at < strand.extents.length && this.fd !== null; at += 2) {
      const bytes = Buffer.allocUnsafe(strand.extents[at + 1] as number);
      readSync(this.fd, bytes, 0, bytes.length, strand.extents[at] as number);
      yield bytes;
    }
    if (strand.memory !== null) yield strand.memory.contents();
  }

  close(): void {
    if (this.fd !== null) closeSync(this.fd);
    this.fd = null;
  }

  private spill(): void {
    try {
      this.fd ??= openTempFile();
      for (const strand of this.inMemory.splice(0)) {
        const bytes = (strand.memory as ByteBuffer).contents();
        writeFileSync(this.fd, bytes);
        strand.extents.push(this.fileBytes, bytes.length);
        strand.memory = null;
        this.fileBytes += bytes.length;
      }
      this.memoryBytes = 0;
    } catch (error) {
      throw new OutputError(`cannot write a temporary file: ${describeSystemError(error) ?? error}; set TMPDIR`);
    }
  }
}
