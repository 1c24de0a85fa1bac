import { deflateSync } from "node:zlib";

/** The default level takes twice as long, for two hundredths less. */
const LEVEL = 4;
/** The room that a block takes in the page beside its own text. */
const TAG_BYTES = 64;

/** Blocks as they stand in the page. As base64, no traced text can end the element that it is in. */
export class DeflatedBlocks {
  readonly texts: string[] = [];
  bytes = 0;

  add(parts: readonly Uint8Array[]): this {
    const text = deflateSync(Buffer.concat(parts), { level: LEVEL }).toString("base64");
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
