import { inHex } from "../../model/value.ts";
import { Payload } from "./payload.ts";

/** A value in a print format. An array is the bytes of the record that it lies in. */
export type CValue = bigint | string | Buffer;

export const asInteger = (value: CValue): bigint => (typeof value === "bigint" ? value : 0n);
export const asBytes = (value: CValue): Buffer => (Buffer.isBuffer(value) ? value : Buffer.alloc(0));

/** A value as a string, up to its first NUL. */
export const asString = (value: CValue): string =>
  typeof value === "string" ? value : new Payload(asBytes(value), true).string(0);

export type NamedNumber = readonly [number: bigint, name: string];

interface PrintHelper {
  /** Its first argument is the bare name of a field of variable length. */
  readonly takesField?: true;
  apply(args: readonly CValue[], names: readonly NamedNumber[], littleEndian: boolean): CValue;
}

const unsigned = (value: CValue = 0n): bigint => BigInt.asUintN(64, asInteger(value));

function printFlags([value, separator = ""]: readonly CValue[], names: readonly NamedNumber[]): string {
  let flags = unsigned(value);
  const parts: string[] = [];
  for (const [number, name] of names) {
    const mask = unsigned(number);
    if (flags === 0n || (flags & mask) !== mask) continue;
    parts.push(name);
    flags &= ~mask;
  }
  return [...parts, ...(flags === 0n ? [] : [inHex(flags)])].join(asString(separator));
}

export const hexBytes = (bytes: Buffer, separator: string): string =>
  bytes.toString("hex").replace(/..(?!$)/g, (pair) => pair + separator);

const printHex = (separator: string): PrintHelper => ({
  apply: ([bytes = "", length]) => hexBytes(asBytes(bytes).subarray(0, Number(unsigned(length))), separator),
});

function itemsOf(bytes: CValue, itemSize: bigint, littleEndian: boolean): bigint[] {
  const size = [1, 2, 4, 8].includes(Number(itemSize)) ? Number(itemSize) : 1;
  const payload = new Payload(asBytes(bytes), littleEndian);
  return Array.from({ length: Math.floor(payload.bytes.length / size) }, (_, index) =>
    payload.integer(index * size, size, false),
  );
}

const printArray = (items: readonly bigint[]): string => `{${items.map(inHex).join(",")}}`;

/** The macros of the kernel's trace_events.h, which are left unexpanded in a print format. */
export const PRINT_HELPERS = new Map<string, PrintHelper>([
  ["__get_str", { takesField: true, apply: ([bytes = ""]) => asString(bytes) }],
  ["__get_dynamic_array", { takesField: true, apply: ([bytes = ""]) => bytes }],
  ["__get_sockaddr", { takesField: true, apply: ([bytes = ""]) => bytes }],
  ["__get_dynamic_array_len", { takesField: true, apply: ([bytes = ""]) => BigInt(asBytes(bytes).length) }],
  ["__print_flags", { apply: printFlags }],
  [
    "__print_symbolic",
    {
      apply: ([value], names) =>
        names.find(([number]) => unsigned(number) === unsigned(value))?.[1] ?? inHex(unsigned(value)),
    },
  ],
  ["__print_hex", printHex(" ")],
  ["__print_hex_str", printHex("")],
  [
    "__print_array",
    {
      apply: ([bytes = "", count, size], _, order) =>
        printArray(itemsOf(bytes, unsigned(size), order).slice(0, Number(unsigned(count)))),
    },
  ],
  [
    "__print_dynamic_array",
    { takesField: true, apply: ([bytes = "", size], _, order) => printArray(itemsOf(bytes, unsigned(size), order)) },
  ],
  ["__builtin_expect", { apply: ([value = 0n]) => value }],
]);
