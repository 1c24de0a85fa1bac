import { grown } from "../../base/grown.ts";
import { NUMBER_BYTES, putCopy, putHex } from "../../base/put-bytes.ts";
import type { RecordBatch, RowArguments, Signatures } from "../../model/record-batch.ts";
import { MAX_REGISTERS, type Parameter, registersFor, SavedArguments, signedIn } from "../../model/saved-arguments.ts";
import type { FieldList } from "../../model/value.ts";
import { type ByteBuffer, Encoded } from "../byte-buffer.ts";
import { printable } from "../printable.ts";
import { TextPool } from "../text-pool.ts";

const MINUS = 0x2d;
/** The tag of a label is the width of the signed number behind it, or one of these. */
const HEX = 0;
const END = -1;
/** Added to the width, for an enum. */
const HAS_NAMES = 1 << 16;
/** For the rare function that has a number in two registers. */
const NO_TEMPLATE = -1;

/** For each register all that stands before its digits, and last what closes the list. */
function labelsOf(
  parameters: readonly Parameter[],
  longSize: number,
): { text: string; tag: number; names?: Parameter["names"] }[] | null {
  const labels = [];
  let closing = "";
  for (const parameter of parameters) {
    const { name, kind, size, names } = parameter;
    const isWhole = kind === "struct" || kind === "union";
    const registers = registersFor(parameter, longSize);
    if (registers > 1 && !isWhole) return null;
    const prefix = isWhole
      ? `(${kind.toUpperCase()})[0x`
      : kind === "unknown"
        ? "?0x"
        : kind === "unsigned"
          ? "0x"
          : "";
    const text: string = `${closing}${labels.length === 0 ? "" : ", "}${name}=${prefix}`;
    labels.push({ text, tag: prefix === "" ? 8 * (size || longSize) + (names ? HAS_NAMES : 0) : HEX, names });
    for (let more = 1; more < Math.min(registers, MAX_REGISTERS + 1); more++) labels.push({ text: ":0x", tag: HEX });
    closing = isWhole ? "]" : "";
  }
  return [...labels, { text: closing, tag: END }];
}

/** Writes arguments as `FieldList.text` spells them, but without a string or a BigInt. */
export class ArgumentWriter {
  /** A template is an empty text, whose tag is the number of halves that it takes, and then its labels. */
  private readonly pool = new TextPool();
  private readonly templates = new Map<readonly Parameter[], number>();
  /** The room that the longest needs, without the names of enums. */
  private mostBytes = 0;
  /** By the label of an enum: its names, and those that have been written. */
  private readonly enums = new Map<number, { names: Parameter["names"]; texts: Map<number, Encoded> }>();
  /** By function id, for the rows that `signatures` describes. */
  private byFunction = new Int32Array(0);
  private signatures: Signatures | null = null;
  private readonly halves = new Int32Array(2 * MAX_REGISTERS);

  /** `escaped` makes a name safe for where it is written. */
  constructor(private readonly escaped: (text: string) => string = printable) {}

  write(out: ByteBuffer, args: FieldList): void {
    if (args instanceof SavedArguments) {
      const { length } = args.halves;
      for (let at = 0; at < length; at++) this.halves[at] = args.halves[at] as number;
      if (this.writeRegisters(out, this.templateOf(args.parameters, args.longSize), this.halves, 0, length)) return;
    }
    out.text(this.escaped(args.text));
  }

  writeRow(out: ByteBuffer, batch: RecordBatch, row: number): void {
    const args = batch.args as RowArguments;
    const start = batch.detailStart[row] as number;
    const end = batch.detailEnd[row] as number;
    if (args.kind === "printed") {
      out.length = putCopy(out.room(end - start), out.length, args.text, start, end);
      return;
    }
    const id = batch.fn[row] as number;
    const isKnown = args.signatures === this.signatures && id < this.byFunction.length;
    const template = (isKnown && this.byFunction[id]) || this.learn(args.signatures, id);
    if (!this.writeRegisters(out, template, args.halves, start, end))
      out.text(this.escaped(batch.argumentsOf(row)?.text ?? ""));
  }

  private learn(signatures: Signatures, fnId: number): number {
    if (signatures !== this.signatures) this.byFunction.fill(0);
    this.signatures = signatures;
    this.byFunction = grown(this.byFunction, fnId + 1);
    this.byFunction[fnId] = this.templateOf(signatures.parametersOf(fnId), signatures.longSize);
    return this.byFunction[fnId] as number;
  }

  private templateOf(parameters: readonly Parameter[], longSize: number): number {
    return this.templates.get(parameters) ?? this.addTemplate(parameters, longSize);
  }

  private addTemplate(parameters: readonly Parameter[], longSize: number): number {
    const labels = labelsOf(parameters, longSize);
    const template = labels === null ? NO_TEMPLATE : this.pool.add("", 2 * (labels.length - 1));
    let bytes = 0;
    for (const { text, tag, names } of labels ?? []) {
      const label = this.pool.add(this.escaped(text), tag);
      if (names) this.enums.set(label, { names, texts: new Map() });
      bytes += this.pool.lengthOf(label) + NUMBER_BYTES;
    }
    this.mostBytes = Math.max(this.mostBytes, bytes);
    this.templates.set(parameters, template);
    return template;
  }

  private writeRegisters(out: ByteBuffer, template: number, halves: Int32Array, start: number, end: number): boolean {
    const { pool } = this;
    if (template === NO_TEMPLATE || pool.tagOf(template) !== end - start) return false;
    let view = out.room(this.mostBytes);
    let at = out.length;
    for (let label = pool.after(template), half = start; ; label = pool.after(label), half += 2) {
      const tag = pool.tagOf(label);
      at = pool.put(view, at, label);
      if (tag === END) break;
      const low = halves[half] as number;
      const high = halves[half + 1] as number;
      if (tag === HEX) {
        at = putHex(view, at, high, low);
      } else {
        out.length = at;
        this.writeSigned(out, label, high, low);
        view = out.room(this.mostBytes);
        at = out.length;
      }
    }
    out.length = at;
    return true;
  }

  private writeSigned(out: ByteBuffer, label: number, high: number, low: number): void {
    const tag = this.pool.tagOf(label);
    const value = signedIn(tag & ~HAS_NAMES, high, low);
    if (typeof value === "bigint") {
      out.text(String(value));
      return;
    }
    if (value < 0) out.byte(MINUS);
    out.integer(Math.abs(value));
    const known = tag & HAS_NAMES ? this.enums.get(label) : undefined;
    const name = known?.names?.get(value);
    if (known === undefined || name === undefined) return;
    if (!known.texts.has(value)) known.texts.set(value, new Encoded(` [${this.escaped(name)}]`));
    out.encoded(known.texts.get(value) as Encoded);
  }
}
