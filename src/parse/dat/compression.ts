import { TraceError } from "../../base/errors.ts";
import { type Cursor, corrupt, MAX_BLOCK_BYTES } from "./bytes.ts";

type Inflate = (packed: Buffer, plainSize: number) => Uint8Array;
/** Reads the two sizes and the stream at the cursor. */
export type Unpack = (cursor: Cursor, maxBytes?: number) => Buffer;

async function loadInflate(algorithm: string): Promise<Inflate> {
  if (algorithm === "none") return () => new Uint8Array();
  if (algorithm === "zlib") {
    const { inflateSync } = await import("node:zlib");
    return (packed, plainSize) => inflateSync(packed, { maxOutputLength: plainSize });
  }
  if (algorithm === "zstd") {
    const decoder = new (await import("zstddec")).ZSTDDecoder();
    // With nothing else to wait for, Node would first wait for the optimizing compiler to finish all of zstd.
    const awake = setInterval(() => {}, 1000);
    await decoder.init().finally(() => clearInterval(awake));
    return (packed, plainSize) => decoder.decode(packed, plainSize);
  }
  const name = JSON.stringify(algorithm.slice(0, 20));
  throw new TraceError(`is a trace.dat compressed with ${name}; run \`trace-cmd convert --compression none\` on it`);
}

export async function loadUnpack(algorithm: string): Promise<Unpack> {
  const inflate = await loadInflate(algorithm);
  return (cursor, maxBytes = MAX_BLOCK_BYTES) => {
    const packedSize = cursor.u32();
    const plainSize = cursor.u32();
    if (plainSize > maxBytes) throw corrupt(`a compressed block claims ${plainSize} bytes`);
    const packed = cursor.bytes(packedSize);
    if (plainSize === 0) return Buffer.alloc(0);
    let plain: Uint8Array | null = null;
    try {
      plain = inflate(packed, plainSize);
    } catch {
      // zlib throws on bad data, and zstddec gives an empty array. Both are reported below.
    }
    if (plain?.length !== plainSize) throw corrupt("a compressed block does not unpack");
    return Buffer.from(plain.buffer, plain.byteOffset, plain.length);
  };
}
