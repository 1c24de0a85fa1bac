import { bufferOf } from "../../base/arena.ts";
import { TraceError } from "../../base/errors.ts";
import { addressSpaceLimit } from "../../base/second-thread.ts";
import { type Cursor, corrupt, MAX_BLOCK_BYTES } from "./bytes.ts";

/** V8 reserves 10 GB of address space for any WebAssembly, beside what Node has. */
const WEBASSEMBLY_BYTES = 12 * 2 ** 30;

export type Inflate = (packed: Buffer, plainSize: number) => Uint8Array;
export async function loadInflate(algorithm: string): Promise<Inflate> {
  if (algorithm === "none") return () => new Uint8Array();
  const zlib = await import("node:zlib");
  // Node has zstd from 22.15 on.
  const own: typeof zlib.inflateSync | undefined =
    algorithm === "zlib" ? zlib.inflateSync : algorithm === "zstd" ? Object(zlib).zstdDecompressSync : undefined;
  if (own !== undefined)
    return (packed, plainSize) => own(packed, { maxOutputLength: plainSize, chunkSize: Math.max(64, plainSize + 1) });
  if (algorithm === "zstd") {
    if (addressSpaceLimit() < WEBASSEMBLY_BYTES) {
      throw new TraceError(
        "is compressed with zstd, for which this Node reserves more address space than `ulimit -v` allows; raise that limit, or use Node 22.15 or later",
      );
    }
    const decoder = new (await import("zstddec")).ZSTDDecoder();
    // With nothing else to wait for, Node would first wait for the optimizing compiler to finish all of zstd.
    const awake = setInterval(() => {}, 1000);
    await decoder.init().finally(() => clearInterval(awake));
    return (packed, plainSize) => decoder.decode(packed, plainSize);
  }
  const name = JSON.stringify(algorithm.slice(0, 20));
  throw new TraceError(`is a trace.dat compressed with ${name}; run \`trace-cmd convert --compression none\` on it`);
}

/** The stream and its size when unpacked. */
export interface PackedBlock {
  readonly packed: Buffer;
  readonly plainSize: number;
}

export function readBlock(cursor: Cursor, maxBytes = MAX_BLOCK_BYTES): PackedBlock {
  const packedSize = cursor.u32();
  const plainSize = cursor.u32();
  if (plainSize > maxBytes) throw corrupt(`a compressed block claims ${plainSize} bytes`);
  return { packed: cursor.bytes(packedSize), plainSize };
}

export function unpackBlock({ packed, plainSize }: PackedBlock, inflate: Inflate): Buffer {
  if (plainSize === 0) return Buffer.alloc(0);
  let plain: Uint8Array | null = null;
  try {
    plain = inflate(packed, plainSize);
  } catch {
    // zlib throws on bad data, and zstddec gives an empty array. Both are reported below.
  }
  if (plain?.length !== plainSize) throw corrupt("a compressed block does not unpack");
  return bufferOf(plain);
}
