import { inHex } from "../../model/value.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import type { Payload } from "./payload.ts";
import {
  type Conversion,
  formatInteger,
  padded,
  sizeOfInteger,
  splitFormat,
  symbolFormatter,
} from "./printf-conversions.ts";

/** Formats a trace_printk, whose arguments the kernel packs behind the address of its format. */
export function formatPrintk(
  format: string,
  payload: Payload,
  start: number,
  longSize: number,
  tables: KernelTables,
): string {
  let at = start;
  const takeInteger = (size: number): bigint => {
    const alignment = Math.min(size, 4);
    at = start + Math.ceil((at - start) / alignment) * alignment + size;
    return payload.integer(at - size, size, false);
  };
  const takeString = (): string => {
    const text = payload.string(at);
    const end = payload.bytes.indexOf(0, at);
    at = end < 0 ? payload.bytes.length : end + 1;
    return text;
  };
  const textOf = (conversion: Conversion): string => {
    const { type } = conversion;
    // The kernel formats at once what would need a dereference later.
    if (type === "s" || /^p[^SsFfxKe]/.test(type)) return takeString();
    if (type.startsWith("p")) return (symbolFormatter(conversion, tables) ?? inHex)(takeInteger(longSize));
    return formatInteger(conversion, takeInteger(type === "c" ? 1 : sizeOfInteger(conversion, longSize)), longSize);
  };

  const pieces = splitFormat(format).map((piece) => {
    if (typeof piece === "string") return piece;
    const width = piece.width === "*" ? Number(takeInteger(4)) : piece.width;
    const precision = piece.precision === "*" ? Number(takeInteger(4)) : piece.precision;
    return padded(piece, textOf(piece), width, precision);
  });
  return pieces.join("");
}
