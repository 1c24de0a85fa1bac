import { closeSync, openSync, readSync, unlinkSync, writeFileSync, writeSync } from "node:fs";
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
  const path = join(tmpdir(), `fgraph-${crypto.randomUUID()}`);
  const fd = orBlameTmpdir(() => openSync(path, "wx+", 0o600));
  unlinkSync(path);
  return fd;
}

export const appendToTempFile = (fd: number, bytes: Uint8Array): void => orBlameTmpdir(() => writeFileSync(fd, bytes));

/** Where some bytes are in a PageFile. */
export interface Extent {
  readonly offset: number;
  readonly length: number;
}

/** The room that an extent takes: one of four sizes for each power of two, so that another can use it again. */
function roomFor(length: number): number {
  const step = 2 ** Math.max(6, 29 - Math.clz32(length));
  return step * Math.ceil(length / step);
}

/** A temporary file of pieces that come and go in any order. It is made when the first is written. */
export class PageFile {
  private fd: number | null = null;
  private size = 0;
  /** The offsets of the extents that have been freed, by their room. */
  private readonly freed = new Map<number, number[]>();

  write(bytes: Uint8Array): Extent {
    const { length } = bytes;
    const offset = this.freed.get(roomFor(length))?.pop() ?? this.size;
    if (offset === this.size) this.size += roomFor(length);
    this.fd ??= openTempFile();
    const { fd } = this;
    orBlameTmpdir(() => {
      for (let done = 0; done < length; ) done += writeSync(fd, bytes, done, length - done, offset + done);
    });
    return { offset, length };
  }

  read<Bytes extends Uint8Array>({ offset, length }: Extent, into: Bytes): Bytes {
    readSync(this.fd as number, into, 0, length, offset);
    return into;
  }

  free({ offset, length }: Extent): void {
    const offsets = this.freed.get(roomFor(length)) ?? [];
    offsets.push(offset);
    this.freed.set(roomFor(length), offsets);
  }

  /** Gives up all pieces. A later write makes a new file. */
  close(): void {
    if (this.fd !== null) closeSync(this.fd);
    this.fd = null;
    this.size = 0;
    this.freed.clear();
  }
}
