import { type FieldList, type Fields, inHex, JoinedFields, NumberValue, stringValue, type Value } from "./value.ts";

export interface Parameter {
  readonly name: string;
  readonly kind: "signed" | "unsigned" | "enum" | "struct" | "union" | "unknown";
  /** 0 for a pointer, which fills its register. */
  readonly size: number;
  /** Of an enum, by value. */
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
    return this.read().fields;
  }

  get text(): string {
    const { fields, isWhole } = this.read();
    return `${new JoinedFields(fields, ", ").text}${isWhole ? "" : ", ..."}`;
  }

  private read(): { fields: Fields; isWhole: boolean } {
    const { longSize, halves } = this;
    const half = (index: number): bigint => BigInt((halves[index] as number) >>> 0);
    const left = Array.from({ length: halves.length / 2 }, (_, at) => (half(2 * at + 1) << 32n) | half(2 * at));
    const fields = new Map<string, Value>();
    for (const parameter of this.parameters) {
      const count = registersFor(parameter, longSize);
      if (count > left.length) return { fields, isWhole: false };
      fields.set(parameter.name, argumentValue(parameter, left.splice(0, count), longSize));
    }
    return { fields, isWhole: true };
  }
}

/** It is spelled as the kernel does, but for a signed number, which has the width of its own type. */
function argumentValue({ kind, size, names }: Parameter, registers: readonly bigint[], longSize: number): Value {
  const [register = 0n] = registers;
  if (kind === "struct" || kind === "union")
    return stringValue(`(${kind.toUpperCase()})[${registers.map(inHex).join(":")}]`);
  const bits = 8 * Math.min(size || longSize, longSize);
  if (kind === "unsigned" || kind === "unknown") {
    return new NumberValue(BigInt.asUintN(bits, register), () => `${kind === "unknown" ? "?" : ""}${inHex(register)}`);
  }
  const value = BigInt.asIntN(bits, register);
  const name = names?.get(Number(value));
  return new NumberValue(value, () => `${value}${name === undefined ? "" : ` [${name}]`}`);
}
