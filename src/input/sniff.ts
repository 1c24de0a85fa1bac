import type { Transform } from "node:stream";
import { TraceError } from "../base/errors.ts";
import type { ByteSource } from "./byte-source.ts";

const DAT_MAGIC = "\x17\x08\x44tracing";
const GZIP_MAGIC = "\x1f\x8b";
const UTF16_MARKS = [
  ["\xff\xfe", "utf-16le"],
  ["\xfe\xff", "utf-16be"],
] as const;

const UNSUPPORTED = [
  ["PERFILE2", "is a perf.data file; run `perf script -i FILE | fgraph`"],
  ["2ELIFREP", "is a perf.data file; run `perf script -i FILE | fgraph`"],
  ["\x28\xb5\x2f\xfd", "is compressed with zstd; run `zstdcat FILE | fgraph`"],
  ["\xfd7zXZ", "is compressed with xz; run `xzcat FILE | fgraph`"],
  ["BZh91AY", "is compressed with bzip2; run `bzcat FILE | fgraph`"],
  ["PK\x03\x04", "is a zip archive; unpack the trace from it first"],
] as const;

const SAMPLE_BYTES = 4096;
/** Deflate can expand a thousandfold, so it is fed little at a time. */
const GZIP_SLICE_BYTES = 16 * 1024;

export interface Content {
  readonly kind: "text" | "dat";
  readonly source: ByteSource;
}

/** Finds from its first bytes what an input is, and unpacks it. */
export async function sniff(source: ByteSource, mayUnpack = true): Promise<Content> {
  let head = Buffer.alloc(0);
  while (head.length < DAT_MAGIC.length) {
    const { done, value } = await source.chunks.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  const whole = { ...source, chunks: prepend(head, source.chunks) };
  const sample = head.toString("latin1", 0, SAMPLE_BYTES);

  if (sample.startsWith(DAT_MAGIC)) return { kind: "dat", source: whole };
  if (sample.startsWith(GZIP_MAGIC) && mayUnpack)
    return sniff({ ...source, file: null, chunks: gunzip(whole.chunks) }, false);
  const encoding = UTF16_MARKS.find(([mark]) => sample.startsWith(mark))?.[1];
  if (encoding !== undefined) return { kind: "text", source: { ...source, chunks: toUtf8(whole.chunks, encoding) } };
  const refusal = UNSUPPORTED.find(([magic]) => sample.startsWith(magic))?.[1];
  if (refusal !== undefined) throw new TraceError(refusal);
  if (isBinary(sample)) throw new TraceError("is binary data, but not a trace.dat; fgraph reads that and ftrace text");
  return { kind: "text", source: whole };
}

/** A serial log has a few control bytes too, and a damaged trace has whole lines beside its damage. */
function isBinary(sample: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is counted
  const controls = sample.match(/[\x00-\x08\x0e-\x1a]/g)?.length ?? 0;
  return sample.length > 64 && controls * 20 > sample.length && !/ us +\||\d\.\d{6}|# tracer/.test(sample);
}

async function* prepend(head: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  yield head;
  yield* rest;
}

async function* toUtf8(chunks: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<Buffer, void> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}

/** Not a stream pipeline, which would drop what it had unpacked on finding that the file is cut short. */
async function* gunzip(chunks: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  const stream: Transform = (await import("node:zlib")).createGunzip({ chunkSize: 256 * 1024 });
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
      throw new TraceError(`is a cut or corrupt gzip file (${stream.errored.message}); copy it again`);
  }

  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += GZIP_SLICE_BYTES) yield* feed(chunk.subarray(at, at + GZIP_SLICE_BYTES));
  }
  yield* feed(null);
}
