import type { Transform } from "node:stream";
import { TraceError } from "../base/errors.ts";

/** Deflate can expand a thousandfold, so it is fed little at a time. */
const GZIP_SLICE_BYTES = 16 * 1024;

/** A gzip stream ends in this many bytes of checksum and length, which give no output. */
const GZIP_END_BYTES = 8;
const FINE_SLICES = 16;

const isText = (byte: number): boolean => byte >= 0x20 || (byte >= 0x07 && byte <= 0x0d) || byte === 0x1b;

/**
 * On an error, zlib drops what it has unpacked from that slice. Text after the stream, such as a terminal's prompt, is an
 * error to it. So where a chunk ends in what may be text, a cut must fall between the stream's data and that.
 */
function* slicesOf(chunk: Buffer): Generator<Buffer> {
  const textAt = chunk.findLastIndex((byte) => !isText(byte)) + 1;
  const fineEnd = textAt + FINE_SLICES * GZIP_END_BYTES;
  for (let at = 0, end = 0; at < chunk.length; at = end) {
    const isFine = at >= textAt && at < fineEnd;
    end = isFine ? at + GZIP_END_BYTES : Math.min(at + GZIP_SLICE_BYTES, at < textAt ? textAt : chunk.length);
    yield chunk.subarray(at, end);
  }
}

/** Unpacks gzip or zlib. A stream pipeline would drop what it had unpacked on finding the file cut short. */
export async function* inflate(
  chunks: AsyncIterable<Buffer>,
  kind: string,
  onTrailer = (): void => {},
): AsyncGenerator<Buffer, void> {
  const { createGunzip, createInflate } = await import("node:zlib");
  const stream: Transform = (kind === "gzip" ? createGunzip : createInflate)({ chunkSize: 256 * 1024 });
  const unpacked: Buffer[] = [];
  let wake = (): void => {};
  stream.on("data", (chunk: Buffer) => unpacked.push(chunk));
  stream.on("error", () => wake()).on("close", () => wake());

  // zlib takes whatever follows a whole gzip stream for the header of another.
  const hasTrailer = (): boolean => kind === "gzip" && stream.errored?.message === "incorrect header check";

  async function* feed(slice: Buffer | null): AsyncGenerator<Buffer, void> {
    await new Promise<void>((resolve) => {
      wake = resolve;
      if (stream.destroyed) resolve();
      else if (slice === null) stream.end();
      else stream.write(slice, () => resolve());
    });
    yield* unpacked.splice(0);
    if (stream.errored && !hasTrailer())
      throw new TraceError(`is a cut or corrupt ${kind} file (${stream.errored.message}); copy it again`);
  }

  for await (const chunk of chunks) {
    for (const slice of slicesOf(chunk)) {
      yield* feed(slice);
      if (hasTrailer()) return onTrailer();
    }
  }
  yield* feed(null);
}
