import {
  accessSync,
  closeSync,
  constants,
  existsSync,
  fchmodSync,
  fchownSync,
  fstatSync,
  open,
  openSync,
  readSync,
  realpathSync,
  renameSync,
  rmSync,
  type Stats,
  statSync,
  writeFile,
  writeFileSync,
} from "node:fs";
import { join, parse, resolve } from "node:path";
import type { Writable } from "node:stream";
import { isatty } from "node:tty";
import { promisify } from "node:util";
import { describeSystemError, OutputError } from "../base/errors.ts";
import { DAT_MAGIC } from "../input/sniff.ts";

/** The reader has gone, as `head` does. That ends the invocation, but is no failure. */
export class ClosedPipe extends Error {}

/** Where a result goes. */
export interface Destination {
  readonly kind: "terminal" | "pager" | "plain";
  /** A thread may be waiting for its reader. */
  readonly mayBlock?: boolean;
  /** Writes bytes. It resolves when they may be reused, which holds the input back for a slow reader. */
  write(bytes: Uint8Array): Promise<void>;
  /** The same at once, where no reader can hold a write up. */
  readonly writeNow?: (bytes: Uint8Array) => void;
  /** An incomplete result never takes the place of a file. */
  close(isComplete: boolean): Promise<void>;
  /** Set only where the destination is a file that is being made. */
  readonly file?: {
    /** Lets only its owner read it, for the kernel's addresses. A file that is replaced keeps its permissions. */
    makePrivate(): void;
    /** The path that it has until it is closed. */
    readonly draft: string;
    /** Leaves an older file of its name as it is, and gives the name that this one will have. */
    spareOlder(): string;
  };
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
  const stats = fstatSync(1);
  if (stats.isFile() || (stats.isCharacterDevice() && !isatty(1))) {
    const writeNow = (bytes: Uint8Array): void => attempt(name, () => writeFileSync(1, bytes));
    return { kind: "plain", write: async (bytes) => writeNow(bytes), writeNow, close: async () => {} };
  }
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
export function inheritedDescriptor(path: string): number | null {
  if (path === "-") return 1;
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
export function fileOutput(path: string, inputs: readonly (Stats | undefined)[], isRecording: boolean): Destination {
  const existing = attempt(path, () => statSync(path, { throwIfNoEntry: false }));
  if (inputs.some((input) => isSameFile(existing, input)))
    throw new OutputError(`will not overwrite ${path}, which is an input`);
  const inherited = inheritedDescriptor(path);
  if (inherited === 1) return standardOutput();
  if (inherited !== null)
    return {
      kind: "plain",
      mayBlock: true,
      write: (bytes) => writeWaiting(inherited, path, bytes),
      close: async () => {},
    };
  if (existing !== undefined) attempt(path, () => accessSync(path, constants.W_OK));
  // A device or a pipe cannot be replaced.
  if (existing?.isDirectory()) throw new OutputError(`cannot write ${path}: is a directory, not a file`);
  if (existing !== undefined && !existing.isFile()) return deviceOutput(path);
  if (existing !== undefined && !isRecording && isRecordingFile(path))
    throw new OutputError(`will not overwrite ${path}, which is a recording; name another file after -o, or remove it`);
  return draftOf(path, existing);
}

/** Opening a FIFO waits for its reader, and signals must be heard meanwhile. */
function deviceOutput(path: string): Destination {
  const opening = promisify(open)(path, "w").catch((error) => failure(path, error));
  const descriptor = async (): Promise<number> => {
    const opened = await opening;
    if (opened instanceof Error) throw opened;
    return opened;
  };
  return {
    kind: "plain",
    mayBlock: true,
    write: async (bytes) => writeWaiting(await descriptor(), path, bytes),
    close: async () => closeSync(await descriptor()),
  };
}

function isRecordingFile(path: string): boolean {
  const [fd, head] = [attempt(path, () => openSync(path, "r")), Buffer.alloc(512)];
  readSync(fd, head);
  closeSync(fd);
  const text = head.toString("latin1");
  return text.startsWith(DAT_MAGIC) || /^(?:# tracer: |cpus=\d+\n)/.test(text);
}

/** The file is its user's: that of the one it replaces, or the one who called sudo. */
function handOver(fd: number, existing: Stats | undefined): void {
  const { SUDO_UID = -1, SUDO_GID = -1 } = process.getuid?.() === 0 ? process.env : {};
  try {
    fchownSync(fd, existing?.uid ?? Number(SUDO_UID), existing?.gid ?? Number(SUDO_GID));
  } catch {
    // Only root can give a file away, and not on every file system.
  }
}

function draftOf(path: string, existing: Stats | undefined): Destination {
  let target = existing === undefined ? path : realpathSync(path);
  const draft = `${target}.${process.pid}.tmp`;
  const fd = attempt(path, () => openSync(draft, "wx", existing && 0o600));
  process.on("exit", () => rmSync(draft, { force: true }));
  handOver(fd, existing);
  // Without a setuid bit, which would be for other contents.
  if (existing !== undefined) attempt(path, () => fchmodSync(fd, existing.mode & 0o777));
  return {
    kind: "plain",
    write: (bytes) => writeWaiting(fd, path, bytes),
    writeNow: (bytes) => attempt(path, () => writeFileSync(fd, bytes)),
    close: async (isComplete) =>
      attempt(path, () => {
        closeSync(fd);
        if (isComplete) renameSync(draft, target);
        else rmSync(draft);
      }),
    file: {
      draft,
      makePrivate: () => existing ?? attempt(path, () => fchmodSync(fd, 0o600)),
      spareOlder() {
        const { dir, name, ext } = parse(path);
        for (let number = 1; existsSync(target); number++) target = join(dir, `${name}.${number}${ext}`);
        return target;
      },
    },
  };
}
