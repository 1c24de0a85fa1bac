import { NUMBER_BYTES, putCopy, putHex } from "../../base/put-bytes.ts";
import type { RecordBatch, RowArguments, Signatures } from "../../model/record-batch.ts";
import { MAX_REGISTERS, type Parameter, registersFor, SavedArguments, signedIn } from "../../model/saved-arguments.ts";
import type { FieldList } from "../../model/value.ts";
import type { ByteBuffer } from "../byte-buffer.ts";
import { Encoded } from "../encoded.ts";
import { printable } from "../printable.ts";

const MINUS = 0x2d;

/** How one saved register is written. */
interface RegisterFormat {
  /** All that stands before its digits, such as `, flags=0x`. */
  readonly label: Encoded;
  /** The width of a signed number, or 0 for one that is written in hex. */
  readonly signedBits: number;
  /** For an enum, what follows each value that has a name: ` [GFP_ATOMIC]`. */
  readonly names: ReadonlyMap<number, Encoded> | null;
}

/** How all arguments of one function are written. */
interface Template {
  readonly registers: readonly RegisterFormat[];
  /** What follows the last register. */
  readonly closing: Encoded;
  /** The room that it needs at most, without the names of enums. */
  readonly mostBytes: number;
}

const PREFIXES = { signed: "", enum: "", unsigned: "0x", unknown: "?0x", struct: "(STRUCT)[0x", union: "(UNION)[0x" };

/** Writes arguments as `FieldList.text` has them, but without a string or a BigInt. */
export class ArgumentWriter {
  /** By signature. Null for the rare function that has one number in two registers. */
  private readonly templates = new Map<readonly Parameter[], Template | null>();
  /** The templates by function id, for the rows that `signatures` describes. */
  private byFunction: (Template | null | undefined)[] = [];
  private signatures: Signatures | null = null;
  private readonly halves = new Int32Array(2 * MAX_REGISTERS);

  /** `escaped` makes a name safe for where it is written. */
  constructor(private readonly escaped: (text: string) => string = printable) {}

  write(out: ByteBuffer, args: FieldList): void {
    if (args instanceof SavedArguments) {
      const { length } = args.halves;
      for (let at = 0; at < length; at++) this.halves[at] = args.halves[at] as number;
      if (writeRegisters(out, this.templateOf(args.parameters, args.longSize), this.halves, 0, length)) return;
    }
    out.traced(args.text, this.escaped);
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
    if (!writeRegisters(out, template, args.halves, start, end)) out.text(this.escaped(batch.argumentsOf(row).text));
  }

  private learn(signatures: Signatures, fnId: number): Template | null {
    if (signatures !== this.signatures) this.byFunction = [];
    this.signatures = signatures;
    while (this.byFunction.length < fnId) this.byFunction.push(undefined);
    this.byFunction[fnId] = this.templateOf(signatures.parametersOf(fnId), signatures.longSize);
    return this.byFunction[fnId];
  }

  private templateOf(parameters: readonly Parameter[], longSize: number): Template | null {
    let template = this.templates.get(parameters);
    if (template === undefined) {
      template = this.compile(parameters, longSize);
      this.templates.set(parameters, template);
    }
    return template;
  }

  private compile(parameters: readonly Parameter[], longSize: number): Template | null {
    const encode = (text: string): Encoded => new Encoded(this.escaped(text));
    const registers: RegisterFormat[] = [];
    let closing = "";
    for (const parameter of parameters) {
      const { name, kind, size, names } = parameter;
      const isComposite = kind === "struct" || kind === "union";
      const count = Math.min(registersFor(parameter, longSize), MAX_REGISTERS + 1);
      if (count > 1 && !isComposite) return null;
      registers.push({
        label: encode(`${closing}${registers.length === 0 ? "" : ", "}${name}=${PREFIXES[kind]}`),
        signedBits: PREFIXES[kind] === "" ? 8 * (size || longSize) : 0,
        names: names ? new Map(Array.from(names, ([value, text]) => [value, encode(` [${text}]`)])) : null,
      });
      for (let more = 1; more < count; more++) registers.push({ label: encode(":0x"), signedBits: 0, names: null });
      closing = isComposite ? "]" : "";
    }
    const mostBytes = registers.reduce((sum, { label }) => sum + label.length + NUMBER_BYTES, closing.length);
    return { registers, closing: encode(closing), mostBytes };
  }
}

/** Writes the halves of registers from `start` up to `end`. False where the template is not for that many. */
function writeRegisters(
  out: ByteBuffer,
  template: Template | null,
  halves: Int32Array,
  start: number,
  end: number,
): boolean {
  if (template === null || 2 * template.registers.length !== end - start) return false;
  const { registers, mostBytes } = template;
  let view = out.room(mostBytes);
  let at = out.length;
  for (let index = 0; index < registers.length; index++) {
    const register = registers[index] as RegisterFormat;
    const low = halves[start + 2 * index] as number;
    const high = halves[start + 2 * index + 1] as number;
    at = register.label.put(view, at);
    if (register.signedBits === 0) {
      at = putHex(view, at, high, low);
    } else {
      out.length = at;
      writeSigned(out, register, high, low);
      view = out.room(mostBytes);
      at = out.length;
    }
  }
  out.length = template.closing.put(view, at);
  return true;
}

function writeSigned(out: ByteBuffer, { signedBits, names }: RegisterFormat, high: number, low: number): void {
  const value = signedIn(signedBits, high, low);
  if (typeof value === "bigint") {
    out.text(String(value));
    return;
  }
  if (value < 0) out.byte(MINUS);
  out.integer(Math.abs(value));
  const name = names?.get(value);
  if (name !== undefined) out.encoded(name);
}
