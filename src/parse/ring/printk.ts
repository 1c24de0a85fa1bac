import { spellHex } from "../../model/value.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import type { Payload } from "./payload.ts";

const CONVERSION = /%([-+ #0]*)(\*|\d{0,3})(?:\.(\*|\d{0,3}))?(hh|h|ll|l|L|z|t)?([diuxXocs%]|p[A-Za-z\d]*)/g;

/** Formats a trace_printk, whose arguments the kernel packs behind the address of its format. */
export function formatPrintk(
  format: string,
  payload: Payload,
  start: number,
  longSize: number,
  tables: KernelTables,
): string {
  let at = start;
  const take = (size: number): number => {
    const alignment = Math.min(size, 4);
    at = start + Math.ceil((at - start) / alignment) * alignment + size;
    return at - size;
  };
  const takeString = (): string => {
    const text = payload.string(at);
    const end = payload.bytes.indexOf(0, at);
    at = end < 0 ? payload.bytes.length : end + 1;
    return text;
  };
  const pointer = (kind: string): string => {
    // The kernel formats at once what would need a dereference later.
    if (kind !== "" && !/^[SsFfxKe]/.test(kind)) return takeString();
    const [high, low] = payload.halves(take(longSize), longSize);
    if (/^[sf]/.test(kind)) return tables.fn(high, low).label;
    return /^[SF]/.test(kind) ? tables.place(high, low) : spellHex(high, low);
  };
  const integer = (conversion: string, length: string, flags: string): string => {
    const size = { hh: 1, h: 2, "": 4, ll: 8, L: 8 }[length] ?? longSize;
    const value = payload.integer(take(size), size, conversion === "d" || conversion === "i");
    if (conversion === "o") return value.toString(8);
    if (conversion !== "x" && conversion !== "X") return String(value);
    const digits = `${flags.includes("#") ? "0x" : ""}${value.toString(16)}`;
    return conversion === "X" ? digits.toUpperCase() : digits;
  };
  const bound = (text: string | undefined): number | undefined => {
    if (text !== "*") return text ? Number(text) : undefined;
    return Math.min(999, payload.halves(take(4), 4)[1]);
  };

  return format.replace(CONVERSION, (_, flags: string, widthText, precisionText, length, conversion: string) => {
    if (conversion === "%") return "%";
    const width = bound(widthText) ?? 0;
    const precision = bound(precisionText);
    let text: string;
    if (conversion === "s") text = takeString().slice(0, precision);
    else if (conversion === "c") text = String.fromCharCode(payload.halves(take(1), 1)[1]);
    else if (conversion.startsWith("p")) text = pointer(conversion.slice(1));
    else text = integer(conversion, length ?? "", flags).padStart(precision ?? 0, "0");
    return flags.includes("-") ? text.padEnd(width) : text.padStart(width, flags.includes("0") ? "0" : " ");
  });
}
