import { openSync, unlinkSync, writeFileSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { describeSystemError, OutputError } from "./errors.ts";

function orBlameTmpdir<Result>(action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw new OutputError(
      `cannot write a temporary file in ${tmpdir()}: ${describeSystemError(error) ?? error}; set TMPDIR`,
    );
  }
}

/** Opens a file that has no name, so that it is gone however the process ends. */
export function openTempFile(): number {
  // The name need not be secret, as "wx" opens no file that is there, and OpenSSL takes 25 ms to start.
  const path = join(tmpdir(), `fgraph-${Math.random().toString(36).slice(2)}`);
  const fd = orBlameTmpdir(() => openSync(path, "wx+", 0o600));
  unlinkSync(path);
  return fd;
}

export const appendToTempFile = (fd: number, bytes: Uint8Array): void => orBlameTmpdir(() => writeFileSync(fd, bytes));

export function writeToTempFile(fd: number, bytes: Uint8Array, offset: number): void {
  orBlameTmpdir(() => {
    for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done, bytes.length - done, offset + done);
  });
}
