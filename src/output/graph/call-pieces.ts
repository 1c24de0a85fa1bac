import { formatDuration } from "../../base/duration.ts";
import { fnName, labelOf } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { Value } from "../../model/value.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { writeDuration, writeRegister } from "../numbers.ts";
import { retvalText } from "../phrases.ts";
import { printable } from "../printable.ts";
import { ArgumentWriter } from "./argument-writer.ts";
import { Columns } from "./columns.ts";
import type { StyleOptions } from "./style.ts";
import { commentEnd, paint } from "./style.ts";

/** A duration from this on has a colour. */
export const SLOW_NS = 100_000;
const VERY_SLOW_NS = 1_000_000;
const UNKNOWN = new Encoded("?");
const EQUALS = new Encoded(" = ");

/**
 * The texts that are kept for each function: its name with the opening parenthesis, the same in an interrupt's colour,
 * and the end of a close that names it.
 */
export const START = 0;
export const IRQ_START = 1;
export const NAMED_END = 2;
const TEXTS = 3;

export const textIndex = (fnId: number, kind: number): number => TEXTS * (fnId + 1) + kind;

/** What the line of a call is made of in fgraph's own styles, whether the call is an object or rows. */
export class CallPieces {
  readonly columns: Columns | null;
  readonly args = new ArgumentWriter();
  /** By `textIndex`. Each is undefined, or beyond the end, until it has been written once. */
  readonly texts: (Encoded | undefined)[] = [];

  constructor(
    private readonly trace: Trace,
    private readonly options: StyleOptions,
    readonly opener: string,
    readonly closer: string,
  ) {
    this.columns = options.columns.length === 0 ? null : new Columns(options.columns, trace.clock);
  }

  writeText(out: ByteBuffer, fnId: number, kind: number): void {
    const index = textIndex(fnId, kind);
    out.encoded((index < this.texts.length && this.texts[index]) || this.addText(fnId, kind));
  }

  writeResult(out: ByteBuffer, ns: number | null, retval: Value | null, palette = this.options.palette): void {
    const { unit } = this.options;
    if (ns === null) out.encoded(UNKNOWN);
    else if (palette === null || ns < SLOW_NS) writeDuration(out, ns, unit);
    else out.text(paint(palette, ns >= VERY_SLOW_NS ? "verySlow" : "slow", formatDuration(ns, unit)));
    if (retval === null || writeRegister(out, retval, EQUALS)) return;
    if (retval.errno === null) {
      out.encoded(EQUALS);
      out.traced(retval.text);
    } else {
      out.text(` ${paint(palette, "error", printable(retvalText(retval, this.trace)))}`);
    }
  }

  private addText(fnId: number, kind: number): Encoded {
    const { palette } = this.options;
    const [fn, index] = [this.trace.symbols.fnWithId(fnId), textIndex(fnId, kind)];
    while (this.texts.length < index) this.texts.push(undefined);
    this.texts[index] = new Encoded(
      kind === NAMED_END
        ? commentEnd(printable(fnName(fn)), palette)
        : `${paint(kind === IRQ_START ? palette : null, "interrupt", printable(labelOf(fn)))}(`,
    );
    return this.texts[index];
  }
}
