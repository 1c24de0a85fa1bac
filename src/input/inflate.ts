import type { Transform } from "node:stream";
import { TraceError } from "../base/errors.ts";

/** Deflate can expand a thousandfold, so it is fed little at a time. */
const GZIP_SLICE_BYTES = 16 * 1024;

/** Unpacks gzip or zlib. A stream pipeline would drop what it had unpacked on finding the file cut short. */
export async function* inflate(chunks: AsyncIterable<Buffer>, kind: string): AsyncGenerator<Buffer, void> {
  const stream: Transform = (await import("node:zlib")).createUnzip({ chunkSize: 256 * 1024 });
  const unpacked: Buffer[] = [];
  let wake = (): void => {};
  stream.on("data", (chunk: Buffer) => unpacked.push(chunk));
  stream.on("error", () => wake()).on("close", () => wake());

  async function* feed(slice: Buffer | null): AsyncGenerator<Buffer, void> {
    await new Promise<void>((resolve) => {
      wake = resolve;
      if (stream.destroyed) resolve();
      else if (slice === null) stream.end();
      else stream.write(slice, () => resolve());
    });
    yield* unpacked.splice(0);
    if (stream.errored)
      throw new TraceError(`is a cut or corrupt ${kind} file (${stream.errored.message}); copy it again`);
  }

  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += GZIP_SLICE_BYTES) yield* feed(chunk.subarray(at, at + GZIP_SLICE_BYTES));
  }
  yield* feed(null);
}
