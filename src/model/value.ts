import type { Packer, Unpacker } from "../base/packer.ts";
import { errnoInRegister, MAX_ERRNO } from "../kernel/errno.ts";

/** A class that has these two methods is packed by them. Any other value or list is packed as all that it says. */
export interface Packable {
  pack?(out: Packer): void;
  /** Makes another object of this class from what `pack` has written. It is called without `this`. */
  unpack?(from: Unpacker): Packable;
}

/** A traced value. Binary input gives its number, and text its digits. The other is made only on demand. */
export interface Value extends Packable {
  /** As a signed 64-bit number. Null for a string. */
  readonly integer: bigint | null;
  readonly text: string;
  /** The error that it is, if a function returned it. */
  readonly errno: number | null;
}

export type Fields = ReadonlyMap<string, Value>;

/** The arguments of a call, or the body of an event. */
export interface FieldList extends Packable {
  readonly fields: Fields;
  /** All fields as the kernel prints them. */
  readonly text: string;
}

/** A small number, such as a pid. NaN where there is none. */
export function numberOf(value: Value | undefined): number {
  // This spares nearly all of them two patterns and a BigInt.
  const plain = value instanceof PrintedValue ? decimalIn(value.text) : null;
  return plain ?? Number(value?.integer ?? Number.NaN);
}

/** The value of up to 15 digits, or null for any other text. */
function decimalIn(text: string): number | null {
  let number = 0;
  for (let index = 0; index < text.length; index++) {
    const digit = text.charCodeAt(index) - 0x30;
    if (digit < 0 || digit > 9) return null;
    number = 10 * number + digit;
  }
  return text.length > 0 && text.length <= 15 ? number : null;
}

/** `toString(16)` is three times as slow for a number that does not fit 31 bits, so it is given 16 bits at a time. */
function hexDigits(word: number, isPadded: boolean): string {
  const [high, low] = [word >>> 16, word & 0xffff];
  if (high === 0 && !isPadded) return low.toString(16);
  return high.toString(16).padStart(isPadded ? 4 : 0, "0") + low.toString(16).padStart(4, "0");
}

export const formatHex = (high: number, low: number): string =>
  `0x${high === 0 ? "" : hexDigits(high, false)}${hexDigits(low, high !== 0)}`;

/** A return register, as two unsigned halves. It reads as function_graph prints it: errors in decimal, the rest in hex. */
export class RegisterValue implements Value {
  constructor(
    readonly high: number,
    readonly low: number,
  ) {}

  get errno(): number | null {
    return errnoInRegister(this.high, this.low);
  }

  get integer(): bigint {
    const { errno } = this;
    return errno === null ? BigInt.asIntN(64, (BigInt(this.high) << 32n) | BigInt(this.low)) : BigInt(-errno);
  }

  get text(): string {
    const { errno } = this;
    return errno === null ? formatHex(this.high, this.low) : String(-errno);
  }

  pack(out: Packer): void {
    out.number(this.high | 0);
    out.number(this.low | 0);
  }

  unpack(from: Unpacker): RegisterValue {
    return new RegisterValue(from.number() >>> 0, from.number() >>> 0);
  }
}

/** A number that was recorded as one. */
export class NumberValue implements Value {
  constructor(
    private readonly recorded: bigint,
    private readonly format: (recorded: bigint) => string = String,
  ) {}

  get integer(): bigint {
    return BigInt.asIntN(64, this.recorded);
  }

  get text(): string {
    return this.format(this.recorded);
  }

  get errno(): number | null {
    const bits = BigInt.asUintN(64, this.recorded);
    return errnoInRegister(Number(bits >> 32n), Number(bits & 0xffffffffn));
  }
}

// -17, or the same in 32 or 64 bits of hex. A return probe with several fields is read by the one that is its result.
const PRINTED_ERROR = /(?:^|\b(?:ret|retval|rval|arg1)=)(?:-(\d{1,4})|(?:0x)?(?:f{8})?f{5}([\da-f]{3}))(?: |$)/;

/** A value as the input or the user has written it. */
export class PrintedValue implements Value {
  constructor(readonly text: string) {}

  get integer(): bigint | null {
    const { text } = this;
    // Kernel text prints pointers as 16 digits of hex without 0x.
    if (/^(?=\d*[a-f]|0)[\da-f]{16}$/.test(text)) return BigInt.asIntN(64, BigInt(`0x${text}`));
    return /^(?:0x[\da-f]{1,16}|-?\d{1,20})$/i.test(text) ? BigInt.asIntN(64, BigInt(text)) : null;
  }

  get errno(): number | null {
    const match = PRINTED_ERROR.exec(this.text);
    if (match === null) return null;
    const [, decimal, hex] = match;
    const errno = hex === undefined ? Number(decimal) : MAX_ERRNO + 1 - Number.parseInt(hex, 16);
    return errno > 0 && errno <= MAX_ERRNO ? errno : null;
  }

  pack(out: Packer): void {
    out.text(this.text);
  }

  unpack(from: Unpacker): PrintedValue {
    return new PrintedValue(from.text());
  }
}

/** A string that is never a number, whatever it looks like: a task may call itself 1234. */
export const stringValue = (text: string): Value => ({ integer: null, text, errno: null });

/** A number that goes by a name, such as `D` for 2. */
export const namedValue = (number: number, text: string): Value => ({ integer: BigInt(number), text, errno: null });

export const inHex = (value: bigint): string => `0x${value.toString(16)}`;

/** Fields whose text is `name=value` for each, with `separator` between them. */
export class JoinedFields implements FieldList {
  constructor(
    readonly fields: Fields,
    private readonly separator: string,
  ) {}

  get text(): string {
    return Array.from(this.fields, ([name, value]) => `${name}=${value.text}`).join(this.separator);
  }
}
