import { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { TraceError } from "../base/errors.ts";

/** Unpacks with xz, zstd or bzip2, as tar does. `signal` ends the program, and `ifMissing` is thrown where it cannot be run. */
export async function* unpackWith(
  program: string,
  chunks: AsyncIterable<Buffer>,
  signal: AbortSignal,
  ifMissing: Error,
): AsyncGenerator<Buffer, void> {
  const child = (await import("node:child_process")).spawn(program, ["-dc"], { signal });
  const ended = new Promise<Error | number | null>((resolve) => child.on("error", resolve).on("close", resolve));
  const complaint = text(child.stderr).catch(() => "");
  let readError: unknown = null;
  async function* copies(): AsyncGenerator<Buffer, void> {
    try {
      for await (const chunk of chunks) yield Buffer.from(chunk);
    } catch (error) {
      readError = error;
    }
  }
  // A program that stops reading says why by its exit status.
  pipeline(Readable.from(copies()), child.stdin).catch(() => {});
  yield* child.stdout;

  const outcome = await ended;
  if (readError !== null) throw readError;
  if (outcome instanceof Error) throw ifMissing;
  const cause =
    (await complaint)
      .trim()
      .split("\n")[0]
      ?.replace(/^.*: */, "") || `${program} failed`;
  if (outcome !== 0)
    throw new TraceError(`is a cut or corrupt ${program} file (${cause.toLowerCase()}); copy it again`);
}
