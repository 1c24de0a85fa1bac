import { TraceError } from "../base/errors.ts";
import type { ByteSource } from "./byte-source.ts";
import { inflate } from "./inflate.ts";
import { decodeMail, QUOTED_PRINTABLE } from "./quoted-printable.ts";
import { traceInPage } from "./systrace-page.ts";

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

const UNSUPPORTED = [
  ["PERFILE2", "is a perf.data file; run `perf script -i FILE | fgraph`"],
  ["2ELIFREP", "is a perf.data file; run `perf script -i FILE | fgraph`"],
  ["\x28\xb5\x2f\xfd", "is compressed with zstd; run `zstdcat FILE | fgraph`"],
  ["\xfd7zXZ", "is compressed with xz; run `xzcat FILE | fgraph`"],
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

/** Finds from its first bytes what an input is, and unpacks it. */
export async function sniff(source: ByteSource, mayUnpack = true): Promise<Content> {
  let head = Buffer.alloc(0);
  while (needsMore(head)) {
    const { done, value } = await source.chunks.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  const whole = { ...source, chunks: prepend(head, source.chunks) };
  const sample = head.toString("latin1", 0, SAMPLE_BYTES);

  if (sample.startsWith(DAT_MAGIC)) return { kind: "dat", source: whole };
  if (sample.startsWith(GZIP_MAGIC) && mayUnpack)
    return sniff({ ...source, file: null, chunks: inflate(whole.chunks, "gzip") }, false);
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
  if (/^BZh[1-9]1AY/.test(sample)) throw new TraceError("is compressed with bzip2; run `bzcat FILE | fgraph`");
  if (sample.startsWith("ustar", 257)) throw new TraceError("is a tar archive; run `tar -xOf FILE NAME | fgraph`");
  const refusal = UNSUPPORTED.find(([magic]) => sample.startsWith(magic))?.[1];
  if (refusal !== undefined) throw new TraceError(refusal);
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

async function* prepend(head: Buffer, rest: AsyncIterable<Buffer>): AsyncGenerator<Buffer, void> {
  yield head;
  yield* rest;
}

async function* toUtf8(chunks: AsyncIterable<Buffer>, encoding: string): AsyncGenerator<Buffer, void> {
  const decoder = new TextDecoder(encoding);
  for await (const chunk of chunks) yield Buffer.from(decoder.decode(chunk, { stream: true }));
}
