import type { FieldList, Value } from "../../model/value.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { ArgumentWriter } from "../graph/argument-writer.ts";
import { writeRegister } from "../numbers.ts";
import { toJson } from "../printable.ts";

const QUOTE = new Encoded('"');

/** Writes the texts of arguments and return values as JSON strings. */
export class JsonValues {
  private readonly argumentWriter = new ArgumentWriter((text) => toJson(text).slice(1, -1));

  constructor(private readonly out: ByteBuffer) {}

  args(args: FieldList): void {
    this.out.encoded(QUOTE);
    this.argumentWriter.write(this.out, args);
    this.out.encoded(QUOTE);
  }

  retval(retval: Value): void {
    this.out.put(writeRegister(this.out, retval, QUOTE) ? QUOTE : toJson(retval.text));
  }
}
