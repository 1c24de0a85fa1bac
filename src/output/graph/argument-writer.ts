import type { RecordBatch, RowArguments, Signatures } from "../../model/record-batch.ts";
import { MAX_REGISTERS, type Parameter, registersFor, SavedArguments } from "../../model/saved-arguments.ts";
import type { FieldList } from "../../model/value.ts";
import { type ByteBuffer, Encoded } from "../byte-buffer.ts";
import { printable } from "../printable.ts";

const MINUS = 0x2d;
const NEXT_REGISTER = new Encoded(":0x");

/** How one register is spelled. */
interface Piece {
  /** All that stands before the digits. */
  readonly label: Encoded;
  /** The width of a signed number. 0 is for hex. */
  readonly bits: number;
  readonly names: ReadonlyMap<number, string> | undefined;
}

/** `end` follows the last. Null for the rare function that has two parameters of one name, or a number in two registers. */
function piecesOf(parameters: readonly Parameter[], longSize: number): { pieces: Piece[]; end: Encoded } | null {
  if (new Set(parameters.map(({ name }) => name)).size < parameters.length) return null;
  const pieces: Piece[] = [];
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
    const label = new Encoded(`${closing}${pieces.length === 0 ? "" : ", "}${printable(name)}=${prefix}`);
    pieces.push({ label, bits: prefix === "" ? 8 * (size || longSize) : 0, names });
    for (let more = 1; more < Math.min(registers, MAX_REGISTERS + 1); more++)
      pieces.push({ label: NEXT_REGISTER, bits: 0, names: undefined });
    closing = isWhole ? "]" : "";
  }
  return { pieces, end: new Encoded(closing) };
}

/** Writes one function's arguments as `FieldList.text` spells them, but without a string or a BigInt. */
export class ArgumentWriter {
  private parameters: readonly Parameter[] | null = null;
  private pieces: readonly Piece[] | null = null;
  private end: Encoded | null = null;
  /** What the parameters were last asked of. */
  private source: Signatures | null = null;

  write(out: ByteBuffer, args: FieldList): void {
    if (args instanceof SavedArguments) this.learn(args.parameters, args.longSize);
    if (!(args instanceof SavedArguments && this.writeRegisters(out, args.halves, 0, args.halves.length)))
      out.text(printable(args.text));
  }

  writeRow(out: ByteBuffer, batch: RecordBatch, row: number): void {
    const args = batch.args as RowArguments;
    const start = batch.detailStart[row] as number;
    const end = batch.detailEnd[row] as number;
    if (args.kind === "printed") {
      out.copy(args.text, start, end);
      return;
    }
    const { signatures } = args;
    if (signatures !== this.source) this.learn(signatures.parametersOf(batch.fn[row] as number), signatures.longSize);
    this.source = signatures;
    if (!this.writeRegisters(out, args.halves, start, end)) out.text(printable(batch.argumentsOf(row)?.text ?? ""));
  }

  private learn(parameters: readonly Parameter[], longSize: number): void {
    if (parameters === this.parameters) return;
    this.parameters = parameters;
    const template = piecesOf(parameters, longSize);
    this.pieces = template?.pieces ?? null;
    this.end = template?.end.length ? template.end : null;
    this.source = null;
  }

  private writeRegisters(out: ByteBuffer, halves: ArrayLike<number>, start: number, end: number): boolean {
    const { pieces } = this;
    if (pieces === null || 2 * pieces.length !== end - start) return false;
    for (let index = 0; index < pieces.length; index++) {
      const { label, bits, names } = pieces[index] as Piece;
      const low = halves[start + 2 * index] as number;
      const high = halves[start + 2 * index + 1] as number;
      out.encoded(label);
      if (bits === 0) {
        out.hex(high, low);
      } else if (bits > 32 && high !== low >> 31) {
        out.text(String(BigInt.asIntN(bits, (BigInt(high) << 32n) | BigInt(low >>> 0))));
      } else {
        const value = bits >= 32 ? low : (low << (32 - bits)) >> (32 - bits);
        if (value < 0) out.byte(MINUS);
        out.integer(Math.abs(value));
        const name = names?.get(value);
        if (name !== undefined) out.text(` [${printable(name)}]`);
      }
    }
    if (this.end !== null) out.encoded(this.end);
    return true;
  }
}
