import { promisify } from "node:util";
import { constants, deflateRaw, deflateRawSync, type ZlibOptions } from "node:zlib";

/** Matches that save less than this share of a sample are chance, and cost more than the bytes that they replace. */
const LEAST_GAIN = 0.1;
const SAMPLE_BYTES = 8192;
/** The end of a deflate stream: an empty last block. */
const END = Uint8Array.of(3, 0);
/** The room that a block takes in the page beside its own text. */
const TAG_BYTES = 64;

const deflateInBackground = promisify(deflateRaw);

/** Each part is a piece of one deflate stream, with codes of its own. */
const optionsOf = (strategy: number, { length }: Uint8Array): ZlibOptions => ({
  level: 5,
  strategy,
  finishFlush: constants.Z_SYNC_FLUSH,
  // The other thread would wait for this one each time that its output is full.
  chunkSize: length + constants.Z_MIN_CHUNK,
});

/** For times, looking for repeats gains nothing, and is most of the work. */
function bestOptionsFor(part: Uint8Array): ZlibOptions {
  const [matching, plain] = [constants.Z_DEFAULT_STRATEGY, constants.Z_HUFFMAN_ONLY];
  const sample = part.subarray(0, SAMPLE_BYTES);
  const sizeWith = (strategy: number): number => deflateRawSync(sample, optionsOf(strategy, sample)).length;
  const isNoise = part.length > SAMPLE_BYTES && sizeWith(matching) > (1 - LEAST_GAIN) * sizeWith(plain);
  return optionsOf(isNoise ? plain : matching, part);
}

const withBytes = (parts: readonly Uint8Array[]): Uint8Array[] => parts.filter(({ length }) => length > 0);

/** Blocks as they stand in the page. As base64, no traced text can end the element that it is in. */
export class DeflatedBlocks {
  readonly texts: string[] = [];
  bytes = 0;

  add(parts: readonly Uint8Array[]): this {
    return this.addDeflated(withBytes(parts).map((part) => deflateRawSync(part, bestOptionsFor(part))));
  }

  /** The same as `add`, in another thread. No other block may be added meanwhile. */
  async addInBackground(parts: readonly Uint8Array[]): Promise<void> {
    this.addDeflated(
      await Promise.all(withBytes(parts).map((part) => deflateInBackground(part, bestOptionsFor(part)))),
    );
  }

  addJson(value: unknown): this {
    return this.add([Buffer.from(JSON.stringify(value))]);
  }

  dropLast(): void {
    this.bytes -= (this.texts.pop()?.length ?? 0) + TAG_BYTES;
  }

  private addDeflated(parts: readonly Uint8Array[]): this {
    const text = Buffer.concat([...parts, END]).toString("base64");
    this.texts.push(text);
    this.bytes += text.length + TAG_BYTES;
    return this;
  }
}
