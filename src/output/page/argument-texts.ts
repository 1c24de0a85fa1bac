import type { ArgumentNumbers } from "../../analysis/store/task-calls.ts";
import { ByteInterner } from "../../base/byte-interner.ts";
import type { Codec } from "../../base/packer.ts";
import { PagedList, type Pager } from "../../base/pager.ts";
import type { FieldList } from "../../model/value.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { ArgumentWriter } from "../graph/argument-writer.ts";

const TEXTS: Codec<string> = { pack: (out, text) => out.text(text), unpack: (from) => from.text() };

/** Keeps the arguments of calls as text. Most are those of a recent call, and then take no string and no room. */
export class ArgumentTexts implements ArgumentNumbers {
  private readonly texts: PagedList<string>;
  private readonly recent = new ByteInterner((text) => this.texts.push(text));
  private readonly writer = new ArgumentWriter((text) => text);
  private readonly bytes = new ByteBuffer();

  constructor(pager: Pager) {
    this.texts = new PagedList(pager, TEXTS);
  }

  numberOf(args: FieldList): number {
    const { bytes } = this;
    bytes.length = 0;
    this.writer.write(bytes, args);
    return this.recent.get(bytes.room(0), 0, bytes.length);
  }

  textOf(number: number): string {
    return this.texts.get(number);
  }
}
