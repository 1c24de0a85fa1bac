import { constants, deflateRawSync } from "node:zlib";

/** Matches that save less than this share of a sample are chance, and cost more than the bytes that they replace. */
const LEAST_GAIN = 0.1;
const SAMPLE_BYTES = 8192;
/** The end of a deflate stream: an empty last block. */
const END = Uint8Array.of(3, 0);
/** The room that a block takes in the page beside its own text. */
const TAG_BYTES = 64;

/** A piece of a deflate stream, with codes of its own. For times, looking for repeats is also most of the work. */
function deflatedPart(part: Uint8Array): Buffer {
  const deflate = (bytes: Uint8Array, strategy: number): Buffer =>
    deflateRawSync(bytes, { level: 5, strategy, finishFlush: constants.Z_SYNC_FLUSH });
  const [matching, plain] = [constants.Z_DEFAULT_STRATEGY, constants.Z_HUFFMAN_ONLY];
  const sample = part.subarray(0, SAMPLE_BYTES);
  const isNoise =
    part.length > SAMPLE_BYTES && deflate(sample, matching).length > (1 - LEAST_GAIN) * deflate(sample, plain).length;
  return deflate(part, isNoise ? plain : matching);
}

/** Blocks as they stand in the page. As base64, no traced text can end the element that it is in. */
export class DeflatedBlocks {
  readonly texts: string[] = [];
  bytes = 0;

  add(parts: readonly Uint8Array[]): this {
    const text = Buffer.concat([...parts.filter(({ length }) => length > 0).map(deflatedPart), END]).toString("base64");
    this.texts.push(text);
    this.bytes += text.length + TAG_BYTES;
    return this;
  }

  addJson(value: unknown): this {
    return this.add([Buffer.from(JSON.stringify(value))]);
  }

  dropLast(): void {
    this.bytes -= (this.texts.pop()?.length ?? 0) + TAG_BYTES;
  }
}
