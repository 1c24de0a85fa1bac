import {
  accessSync,
  closeSync,
  constants,
  fstatSync,
  openSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFile,
  writeFileSync,
} from "node:fs";
import { resolve } from "node:path";
import type { Writable } from "node:stream";
import { describeSystemError, OutputError } from "../base/errors.ts";

/** The reader has gone, as `head` does. That ends the run, but is no failure. */
export class ClosedPipe extends Error {}

/** Where a result goes. */
export interface Destination {
  readonly kind: "terminal" | "pager" | "plain";
  /** Resolves when the bytes may be reused, which is what holds the input back for a slow reader. */
  write(bytes: Uint8Array): Promise<void>;
  /** An incomplete result never takes the place of a file. */
  close(isComplete: boolean): Promise<void>;
}

function failure(name: string, error: unknown): Error {
  const isClosed =
    error instanceof Error && "code" in error && /^(?:EPIPE|ECONNRESET|ERR_STREAM_DESTROYED)$/.test(String(error.code));
  return isClosed ? new ClosedPipe() : new OutputError(`cannot write ${name}: ${describeSystemError(error) ?? error}`);
}

function attempt<Result>(name: string, action: () => Result): Result {
  try {
    return action();
  } catch (error) {
    throw failure(name, error);
  }
}

export function writeTo(stream: Writable, name: string, bytes: Uint8Array): Promise<void> {
  return new Promise((resolve, reject) =>
    stream.write(bytes, (error) => (error ? reject(failure(name, error)) : resolve())),
  );
}

export function standardOutput(): Destination {
  const name = "standard output";
  // Node's stream for a file does not notice when only part of a write fits on the disk.
  if (fstatSync(1).isFile())
    return {
      kind: "plain",
      write: async (bytes) => attempt(name, () => writeFileSync(1, bytes)),
      close: async () => {},
    };
  // The callback of the write gets the error too.
  process.stdout.on("error", () => {});
  return {
    kind: process.stdout.isTTY ? "terminal" : "plain",
    write: (bytes) => writeTo(process.stdout, name, bytes),
    close: async () => {},
  };
}

export function isSameFile(a: Stats | undefined, b: Stats | undefined): boolean {
  return a?.isFile() === true && a.dev === b?.dev && a.ino === b.ino;
}

/** Opening `/dev/stdout` anew would empty a file that the shell has opened to append to. */
function inheritedDescriptor(path: string): number | null {
  const name = /^\/(?:dev\/(?:fd\/)?|proc\/self\/fd\/)(stdout|stderr|\d+)$/.exec(resolve(path))?.[1];
  return name === undefined ? null : name === "stdout" ? 1 : name === "stderr" ? 2 : Number(name);
}

/** A write to a pipe or a device can wait, and signals must be heard meanwhile. */
function writeWaiting(fd: number, name: string, bytes: Uint8Array): Promise<void> {
  return new Promise((done, reject) =>
    writeFile(fd, bytes, (error) => (error ? reject(failure(name, error)) : done())),
  );
}

/** Writes beside the file and renames at the end, so that a failure leaves what was there. */
export function fileOutput(path: string, inputs: readonly (Stats | undefined)[]): Destination {
  const existing = attempt(path, () => statSync(path, { throwIfNoEntry: false }));
  if (inputs.some((input) => isSameFile(existing, input)))
    throw new OutputError(`will not overwrite ${path}, which is an input`);
  const inherited = inheritedDescriptor(path);
  if (inherited === 1) return standardOutput();
  if (inherited !== null)
    return { kind: "plain", write: (bytes) => writeWaiting(inherited, path, bytes), close: async () => {} };
  if (existing !== undefined) attempt(path, () => accessSync(path, constants.W_OK));
  const target = existing?.isFile() ? realpathSync(path) : path;
  // A device or a pipe cannot be replaced.
  const draft = existing === undefined || existing.isFile() ? `${target}.${process.pid}.tmp` : null;
  const fd = attempt(path, () => openSync(draft ?? target, draft === null ? "w" : "wx", existing?.mode));
  if (draft !== null) process.on("exit", () => rmSync(draft, { force: true }));
  return {
    kind: "plain",
    write: (bytes) => writeWaiting(fd, path, bytes),
    close: async (isComplete) =>
      attempt(path, () => {
        closeSync(fd);
        if (draft !== null && isComplete) renameSync(draft, target);
        else if (draft !== null) rmSync(draft);
      }),
  };
}
