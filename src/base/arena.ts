/** Columns that begin a power of two apart would all compete for one set of the processor's cache. */
const GAP_BYTES = 64;

interface ArrayKind<Typed> {
  readonly BYTES_PER_ELEMENT: number;
  new (buffer: ArrayBufferLike, offset: number, length: number): Typed;
}

/** Makes something of the columns that it takes from `arena`. It must take the same ones each time that it is called. */
export type LayOut<Result> = (arena: Arena) => Result;

/**
 * Hands out typed arrays, one behind the other in one buffer, so that no offset is ever worked out by hand. Two threads
 * that lay out the same columns over one SharedArrayBuffer share each of them.
 */
export class Arena {
  private used = 0;

  /** Without a buffer it only measures, and its columns are not there to be used. */
  constructor(readonly buffer: ArrayBufferLike | null) {}

  static bytesFor(layOut: LayOut<unknown>): number {
    const arena = new Arena(null);
    layOut(arena);
    return arena.used;
  }

  /** Lays the columns out in new memory of this thread. */
  static allocate<Result>(layOut: LayOut<Result>): Result {
    return layOut(new Arena(new ArrayBuffer(Arena.bytesFor(layOut))));
  }

  column<Typed>(kind: ArrayKind<Typed>, length: number): Typed {
    const offset = this.used;
    this.used += 8 * Math.ceil((length * kind.BYTES_PER_ELEMENT) / 8) + GAP_BYTES;
    return this.buffer === null ? (NO_COLUMN as Typed) : new kind(this.buffer, offset, length);
  }
}

const NO_COLUMN = new Uint8Array(0);

export const viewOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): DataView =>
  new DataView(buffer, byteOffset, byteLength);

export const bufferOf = ({ buffer, byteOffset, byteLength }: ArrayBufferView): Buffer =>
  Buffer.from(buffer, byteOffset, byteLength);
