import { TraceError } from "../base/errors.ts";
import type { Diagnostics } from "../model/diagnostics.ts";
import type { ByteSource } from "./byte-source.ts";
import { inflate } from "./inflate.ts";
import { decodeMail, QUOTED_PRINTABLE } from "./quoted-printable.ts";
import { traceInPage } from "./systrace-page.ts";
import { unpackWith } from "./unpack-program.ts";

export const DAT_MAGIC = "\x17\x08\x44tracing";
const GZIP_MAGIC = "\x1f\x8b";
const UTF16_MARKS = [
  ["\xff\xfe", "utf-16le"],
  ["\xfe\xff", "utf-16be"],
] as const;

// Two lines of text, and then the header of zlib.
// biome-ignore lint/suspicious/noControlCharactersInRegex: the header's second byte can be one
const COMPRESSED_ATRACE = /^(?:capturing trace[^\n]{0,20}\n)?TRACE:\r?\n(?=x[\x01\x5e\x9c\xda])/;
const SYSTRACE_PAGE = /^\s*<(?:!doctype )?html.*(?:Android System Trace|systrace|trace-viewer|trace_viewer)/is;

/** Each program with the start of its files, and the command that prints one. pzstd begins with a frame of its own. */
const PACKERS = [
  { program: "xz", magic: /^\xfd7zXZ/, cat: "xzcat" },
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the magic number has one
  { program: "zstd", magic: /^(?:\x28\xb5\x2f\xfd|P\*M\x18)/, cat: "zstdcat" },
  { program: "bzip2", magic: /^BZh[1-9]1AY/, cat: "bzcat" },
] as const;

const UNSUPPORTED = [
  ["PERFILE2", "is a perf.data file; run `perf script -i FILE | fgraph`"],
  ["2ELIFREP", "is a perf.data file; run `perf script -i FILE | fgraph`"],
  ["PK\x03\x04", "is a zip archive; unpack the trace from it first"],
] as const;

const SAMPLE_BYTES = 4096;
const MAIL_HEADER =
  /^(?:From[ :]|Return-Pat|Received:|Delivered-|Date:|Subject:|To:|Message-I|MIME-Vers|Content-T|X-[A-Z])/i;
/** A mailing list's headers alone can take ten kilobytes. */
const MAIL_BYTES = 65_536;
export interface Content {
  readonly kind: "text" | "dat";
  readonly source: ByteSource;
}

interface Unpacking {
  readonly diagnostics: Diagnostics;
  /** Aborts when no more is to be read. */
  readonly signal: AbortSignal;
}

/** Finds from its first bytes what an input is, and unpacks it. `unpacking` is null for what has been unpacked once. */
export async function sniff(source: ByteSource, unpacking: Unpacking | null): Promise<Content> {
  let head = Buffer.alloc(0);
  while (needsMore(head)) {
    const { done, value } = await source.chunks.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  const whole = { ...source, chunks: prepend(head, source.chunks) };
  const sample = head.toString("latin1", 0, SAMPLE_BYTES);

  if (sample.startsWith(DAT_MAGIC)) return { kind: "dat", source: whole };
  if (sample.startsWith(GZIP_MAGIC) && unpacking !== null) {
    const onTrailer = (): void => unpacking.diagnostics.notice("afterGzip");
    return sniff({ ...source, file: null, chunks: inflate(whole.chunks, "gzip", onTrailer) }, null);
  }
  const packer = PACKERS.find(({ magic }) => magic.test(sample));
  if (packer !== undefined) {
    const refusal = new TraceError(`is compressed with ${packer.program}; run \`${packer.cat} FILE | fgraph\``);
    if (unpacking === null) throw refusal;
    const chunks = unpackWith(packer.program, whole.chunks, unpacking.signal, refusal);
    return sniff({ ...source, file: null, chunks }, null);
  }
  const atraceHead = COMPRESSED_ATRACE.exec(sample)?.[0].length;
  if (atraceHead !== undefined) {
    const chunks = inflate(prepend(head.subarray(atraceHead), source.chunks), "atrace -z");
    return { kind: "text", source: { ...source, file: null, chunks } };
  }
  if (SYSTRACE_PAGE.test(sample))
    return { kind: "text", source: { ...source, file: null, chunks: traceInPage(whole.chunks) } };
  const encoding = UTF16_MARKS.find(([mark]) => sample.startsWith(mark))?.[1];
  if (encoding !== undefined)
    return { kind: "text", source: { ...source, file: null, chunks: toUtf8(whole.chunks, encoding) } };
  if (MAIL_HEADER.test(sample) && QUOTED_PRINTABLE.test(head.toString("latin1", 0, MAIL_BYTES)))
    return { kind: "text", source: { ...source, file: null, chunks: decodeMail(whole.chunks) } };
  if (sample.startsWith("ustar", 257)) throw new TraceError("is a tar archive; run `tar -xOf FILE NAME | fgraph`");
  const refusal = UNSUPPORTED.find(([magic]) => sample.startsWith(magic))?.[1];
  if (refusal !== undefined) throw new TraceError(refusal);
  if (isBinary(sample) && isPerfetto(head))
    throw new TraceError("is a Perfetto trace; run `traceconv systrace FILE | fgraph` to read it as text");
  if (isBinary(sample)) throw new TraceError("is binary data, but not a trace.dat; fgraph reads that and ftrace text");
  return { kind: "text", source: whole };
}

/** Whether `head` is too short to tell the input's kind. A live pipe must not wait for more than it takes. */
function needsMore(head: Buffer): boolean {
  const start = head.toString("latin1", 0, DAT_MAGIC.length);
  if (/^<(?:!doctype|html)/i.test(start)) return head.length < SAMPLE_BYTES;
  if (MAIL_HEADER.test(start)) return head.length < MAIL_BYTES;
  return head.length < (/^(?:TRACE:|capturing )/.test(start) ? 64 : DAT_MAGIC.length);
}

/** A serial log has a few control bytes too, and a damaged trace has whole lines beside its damage. */
function isBinary(sample: string): boolean {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: they are what is counted
  const controls = sample.match(/[\x00-\x08\x0e-\x1a]/g)?.length ?? 0;
  return sample.length > 64 && controls * 20 > sample.length && !/ us +\||\d\.\d{6}|# tracer/.test(sample);
}

/** Perfetto's protobuf has no magic number. It is a row of packets, each the byte 0x0a, a length and that many bytes. */
function isPerfetto(head: Buffer): boolean {
  let [at, packets] = [0, 0];
  for (; at < head.length && head[at] === 0x0a; packets++) {
    let length = 0;
    for (let scale = 1, hasMore = true; hasMore; scale *= 128) {
      const byte = head[++at] ?? 0;
      length += (byte & 127) * scale;
      hasMore = byte >= 128;
    }
    at += 1 + length;
  }
  return at >= head.length && packets > 1;
}

async function* prepend(head: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  yield head;
  yield* rest;
}

async function* toUtf8(chunks: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<Buffer, void> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
