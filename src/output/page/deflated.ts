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
function bestStrategyFor(sample: Uint8Array): number {
  const [matching, plain] = [constants.Z_DEFAULT_STRATEGY, constants.Z_HUFFMAN_ONLY];
  const sizeWith = (strategy: number): number => deflateRawSync(sample, optionsOf(strategy, sample)).length;
  return sizeWith(matching) > (1 - LEAST_GAIN) * sizeWith(plain) ? plain : matching;
}

/** Blocks as they stand in the page. As base64, no traced text can end the element that it is in. */
export class DeflatedBlocks {
  readonly texts: string[] = [];
  bytes = 0;
  /** By the place of a part in its block. The same column is of the same kind in each. */
  private readonly strategies: (number | undefined)[] = [];

  add(parts: readonly Uint8Array[]): this {
    return this.addDeflated(this.withOptions(parts).map(([part, options]) => deflateRawSync(part, options)));
  }

  /** The same as `add`, in another thread. No other block may be added meanwhile. */
  async addInBackground(parts: readonly Uint8Array[]): Promise<void> {
    this.addDeflated(
      await Promise.all(this.withOptions(parts).map(([part, options]) => deflateInBackground(part, options))),
    );
  }

  addJson(value: unknown): this {
    return this.add([Buffer.from(JSON.stringify(value))]);
  }

  dropLast(): void {
    this.bytes -= (this.texts.pop()?.length ?? 0) + TAG_BYTES;
  }

  private withOptions(parts: readonly Uint8Array[]): (readonly [Uint8Array, ZlibOptions])[] {
    return parts.flatMap((part, place) => {
      if (part.length > SAMPLE_BYTES) this.strategies[place] ??= bestStrategyFor(part.subarray(0, SAMPLE_BYTES));
      return part.length === 0 ? [] : [[part, optionsOf(this.strategies[place] ?? constants.Z_DEFAULT_STRATEGY, part)]];
    });
  }

  private addDeflated(parts: readonly Uint8Array[]): this {
    const text = Buffer.concat([...parts, END]).toString("base64");
    this.texts.push(text);
    this.bytes += text.length + TAG_BYTES;
    return this;
  }
}
