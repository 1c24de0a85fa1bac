// The main file of input/, which gives the bytes of a file, a pipe or a stream. sniff.ts then finds what they are, and
// unpacks them.

import { closeSync, fstatSync, open, read, readSync } from "node:fs";
import { setImmediate } from "node:timers/promises";
import { promisify } from "node:util";
import { bufferOf } from "../base/arena.ts";
import { TraceError } from "../base/errors.ts";

/** A path, an open file, or a stream such as `process.stdin`. */
export type Input = string | { readonly fd: number; readonly name: string } | AsyncIterable<Uint8Array | string>;

export interface ByteSource {
  /** A chunk stays valid only until the next one is asked for. */
  readonly chunks: AsyncIterableIterator<Buffer>;
  /** Whether a read can wait for a writer. */
  readonly live: boolean;
  /** The file, where the bytes are a whole one on disk, which can be read in any order. */
  readonly file: { readonly fd: number; readonly size: number } | null;
  progress(): number | null;
  close(): void;
}

export const fileHasShrunk = (): TraceError =>
  new TraceError("it became shorter while it was read, as when a new recording is written over it");

export function nameOf(input: Input): string {
  if (typeof input === "string") return input;
  return "name" in input ? input.name : "the input";
}

export async function openBytes(input: Input, chunkSize: number): Promise<ByteSource> {
  if (typeof input === "string") return fileSource(await promisify(open)(input, "r"), true, chunkSize);
  if (Symbol.asyncIterator in input) {
    const chunks = streamChunks(input, chunkSize);
    return { chunks, live: true, file: null, progress: () => null, close: () => void chunks.return().catch(() => {}) };
  }
  return fileSource(input.fd, false, chunkSize);
}

async function* streamChunks(
  stream: AsyncIterable<Uint8Array | string>,
  chunkSize: number,
): AsyncGenerator<Buffer, void> {
  for await (const chunk of stream) {
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : bufferOf(chunk);
    for (let at = 0; at < bytes.length; at += chunkSize) yield bytes.subarray(at, at + chunkSize);
  }
}

function fileSource(fd: number, ownsFd: boolean, chunkSize: number): ByteSource {
  const stats = fstatSync(fd);
  // The files of tracefs claim to be regular and empty.
  const size = stats.isFile() && stats.size > 0 ? stats.size : null;
  let bytesRead = 0;
  let reading: Promise<unknown> = Promise.resolve();

  /** Reads one chunk. For a saved file it does so at once, which is sooner than waking another thread for it. */
  async function fill(buffer: Buffer): Promise<number> {
    if (size === null) return (await promisify(read)(fd, buffer, 0, buffer.length, null)).bytesRead;
    await setImmediate();
    return readSync(fd, buffer);
  }

  async function* chunks(): AsyncGenerator<Buffer, void> {
    for (const buffer = Buffer.allocUnsafe(chunkSize); ; ) {
      const filled = fill(buffer);
      reading = filled.catch(() => {});
      const length = await filled;
      if (length === 0 && size !== null && bytesRead < size && fstatSync(fd).size < size) throw fileHasShrunk();
      if (length === 0) return;
      bytesRead += length;
      yield buffer.subarray(0, length);
    }
  }

  return {
    chunks: chunks(),
    live: size === null,
    file: size === null ? null : { fd, size },
    progress: () => (size === null ? null : bytesRead / size),
    close: () => void reading.then(() => ownsFd && closeSync(fd)),
  };
}
