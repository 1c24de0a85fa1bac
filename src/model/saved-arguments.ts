import type { Packer, Unpacker } from "../base/packer.ts";
import { type FieldList, type Fields, formatHex, NumberValue, stringValue, type Value } from "./value.ts";

export interface Parameter {
  readonly name: string;
  readonly kind: "signed" | "unsigned" | "enum" | "struct" | "union" | "unknown";
  /** In bytes, or 0 for a pointer, which fills its register. */
  readonly size: number;
  /** The names of an enum's values. */
  readonly names?: ReadonlyMap<number, string>;
}

/** No architecture passes more arguments in registers. */
export const MAX_REGISTERS = 16;

export const registersFor = ({ size }: Parameter, longSize: number): number => Math.max(1, Math.ceil(size / longSize));

/** The argument registers that funcgraph-args saves. */
export class SavedArguments implements FieldList {
  constructor(
    readonly parameters: readonly Parameter[],
    /** The low and the high half of each register. */
    readonly halves: readonly number[],
    readonly longSize: number,
  ) {}

  get fields(): Fields {
    const fields = new Map<string, Value>();
    let half = 0;
    for (const parameter of this.parameters) {
      const end = half + 2 * registersFor(parameter, this.longSize);
      if (end > this.halves.length) break;
      fields.set(parameter.name, this.fieldOf(parameter, half, end));
      half = end;
    }
    return fields;
  }

  get text(): string {
    let text = "";
    let half = 0;
    for (const parameter of this.parameters) {
      const end = half + 2 * registersFor(parameter, this.longSize);
      if (end > this.halves.length) return `${text}, ...`;
      text += `${half === 0 ? "" : ", "}${parameter.name}=${this.format(parameter, half, end)}`;
      half = end;
    }
    return text;
  }

  pack(out: Packer): void {
    out.shared(this.parameters);
    out.number(this.halves.length);
    for (const half of this.halves) out.number(half);
    out.number(this.longSize);
  }

  unpack(from: Unpacker): SavedArguments {
    const parameters = from.shared<readonly Parameter[]>();
    const halves = new Array<number>(from.number());
    for (let half = 0; half < halves.length; half++) halves[half] = from.number();
    return new SavedArguments(parameters, halves, from.number());
  }

  private fieldOf(parameter: Parameter, half: number, end: number): Value {
    const { kind } = parameter;
    const text = this.format(parameter, half, end);
    if (kind === "struct" || kind === "union") return stringValue(text);
    const cut = kind === "unsigned" || kind === "unknown" ? BigInt.asUintN : BigInt.asIntN;
    const register = joined(this.halves[half + 1] as number, this.halves[half] as number);
    return new NumberValue(cut(this.bitsOf(parameter), register), () => text);
  }

  /** One argument as the kernel prints it, except that a signed number has the width of its own type. */
  private format(parameter: Parameter, half: number, end: number): string {
    const { kind, names } = parameter;
    if (kind === "unsigned") return this.inHex(half);
    if (kind === "unknown") return `?${this.inHex(half)}`;
    if (kind === "struct" || kind === "union") {
      const registers = Array.from({ length: (end - half) / 2 }, (_, index) => this.inHex(half + 2 * index));
      return `(${kind.toUpperCase()})[${registers.join(":")}]`;
    }
    const value = signedIn(this.bitsOf(parameter), this.halves[half + 1] as number, this.halves[half] as number);
    const name = names?.get(Number(value));
    return name === undefined ? String(value) : `${value} [${name}]`;
  }

  private bitsOf({ size }: Parameter): number {
    return 8 * Math.min(size || this.longSize, this.longSize);
  }

  private inHex(half: number): string {
    return formatHex((this.halves[half + 1] as number) >>> 0, (this.halves[half] as number) >>> 0);
  }
}

const joined = (high: number, low: number): bigint => (BigInt(high) << 32n) | BigInt(low >>> 0);

/** The low `bits` of a register. Only what 32 bits cannot hold is a BigInt, as those are slow. */
export function signedIn(bits: number, high: number, low: number): number | bigint {
  if (bits > 32 && high !== low >> 31) return BigInt.asIntN(bits, joined(high, low));
  return bits >= 32 ? low | 0 : (low << (32 - bits)) >> (32 - bits);
}
