import { WriteBehindFile } from "./write-behind.ts";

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
  private file: WriteBehindFile | null = null;
  private size = 0;
  /** The offsets of the extents that have been freed, by their room. */
  private readonly freed = new Map<number, number[]>();

  write(bytes: Uint8Array): Extent {
    const { length } = bytes;
    const room = roomFor(length);
    this.file ??= new WriteBehindFile();
    const offsets = this.freed.get(room);
    const offset = offsets?.at(-1);
    if (offset !== undefined && this.file.canOverwrite(offset)) {
      offsets?.pop();
      this.file.overwrite(bytes, offset);
      return { offset, length };
    }
    this.file.append(bytes, this.size, room);
    this.size += room;
    return { offset: this.size - room, length };
  }

  read<Bytes extends Uint8Array>({ offset, length }: Extent, into: Bytes): Bytes {
    (this.file as WriteBehindFile).read(into, offset, length);
    return into;
  }

  free({ offset, length }: Extent): void {
    const offsets = this.freed.get(roomFor(length)) ?? [];
    offsets.push(offset);
    this.freed.set(roomFor(length), offsets);
  }

  /** Gives up all pieces. A later write makes a new file. */
  close(): void {
    this.file?.close();
    this.file = null;
    this.size = 0;
    this.freed.clear();
  }
}
