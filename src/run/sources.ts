import { Interface } from "node:readline";
import { Readable } from "node:stream";
import { fileURLToPath } from "node:url";
import { UsageError } from "../base/errors.ts";
import type { Input } from "../input/byte-source.ts";

/** A path or a file URL, a whole trace in memory, a stream of bytes or text, or the lines of `node:readline`. */
export type Source = string | URL | Uint8Array | AsyncIterable<Uint8Array | string>;

/** Several are read as one trace. */
export type Sources = Source | readonly Source[];

/**
 * Takes hold of the library's sources at once, as a stream can fail, and lines can pass, before the first is read.
 * The function that it gives throws where one of them is no source.
 */
export function holdSources(sources: Sources): () => Input[] {
  const held = (Array.isArray(sources) ? sources : [sources]).map((source: unknown) => {
    // Reading it later throws the same error.
    if (source instanceof Readable) source.on("error", () => {});
    return source instanceof Interface ? withLineEnds(source[Symbol.asyncIterator]()) : source;
  });
  return () => {
    if (held.length === 0) throw new UsageError("the list of sources is empty");
    return held.map(inputOf);
  };
}

function inputOf(source: unknown): Input {
  if (typeof source === "string") return source.startsWith("file://") ? fileURLToPath(source) : source;
  if (source instanceof URL && source.protocol === "file:") return fileURLToPath(source);
  if (source instanceof Uint8Array) return inOnePiece(source);
  if (typeof source === "object" && source !== null && Symbol.asyncIterator in source) return source as Input;
  throw new UsageError("a source is a path, a file URL, a Buffer, a stream or a readline interface");
}

async function* inOnePiece(bytes: Uint8Array): AsyncGenerator<Uint8Array> {
  yield bytes;
}

async function* withLineEnds(lines: AsyncIterable<string>): AsyncGenerator<string> {
  for await (const line of lines) yield `${line}\n`;
}
