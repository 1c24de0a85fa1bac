import { type FieldList, type Fields, NumberValue, stringValue, type Value } from "../../model/value.ts";
import { JoinedFields } from "../field-list.ts";
import type { Parameter, Signature } from "../symbols/btf.ts";
import { inHex, type Payload } from "./payload.ts";

/** The argument registers that funcgraph-args saves. All are saved, whatever the function takes. */
export class SavedArguments implements FieldList {
  constructor(
    private readonly registers: Payload,
    private readonly longSize: number,
    /** Null in a file without BTF. */
    private readonly signature: Signature | null,
  ) {}

  get fields(): Fields {
    return this.read().fields;
  }

  get text(): string {
    const { fields, isWhole } = this.read();
    return `${new JoinedFields(fields, ", ").text}${isWhole ? "" : ", ..."}`;
  }

  private read(): { fields: Fields; isWhole: boolean } {
    const { longSize, signature } = this;
    const length = Math.floor(this.registers.bytes.length / longSize);
    const left = Array.from({ length }, (_, index) => this.registers.integer(index * longSize, longSize, false));
    if (signature === null) {
      return {
        fields: new Map(left.map((value, index) => [`arg${index + 1}`, new NumberValue(value, inHex)])),
        isWhole: true,
      };
    }
    const fields = new Map<string, Value>();
    for (const parameter of signature.parameters) {
      const count = Math.max(1, Math.ceil(parameter.size / longSize));
      if (count > left.length) return { fields, isWhole: false };
      fields.set(parameter.name || `arg${fields.size + 1}`, argumentValue(parameter, left.splice(0, count), longSize));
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
