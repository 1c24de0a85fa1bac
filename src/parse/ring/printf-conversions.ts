import { SocketAddress } from "node:net";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import { halvesOf, Payload } from "./payload.ts";
import { hexBytes } from "./print-helpers.ts";

/** One `%` of the kernel's printf. A width or a precision of `*` is an argument. */
export interface Conversion {
  readonly flags: string;
  readonly width: number | "*";
  readonly precision: number | "*" | null;
  readonly length: string;
  /** `d`, `s`, or a pointer with its extension: `pS`. */
  readonly type: string;
}

const CONVERSION = /%([-+ #0]*)(\*|\d{0,3})(?:\.(\*|\d{0,3}))?(hh|h|ll|l|L|z|Z|t)?([diuxXocs%]|p[A-Za-z\d]*)/g;
const MAX_WIDTH = 999;

/** Splits a format into literal text and conversions. */
export function splitFormat(format: string): (string | Conversion)[] {
  const pieces: (string | Conversion)[] = [];
  let literal = "";
  let at = 0;
  for (const match of format.matchAll(CONVERSION)) {
    const [whole, flags = "", width, precision, length = "", type = ""] = match;
    literal += format.slice(at, match.index) + (type === "%" ? "%" : "");
    at = match.index + whole.length;
    if (type === "%") continue;
    const bound = (text = ""): number | "*" => (text === "*" ? text : Number(text));
    pieces.push(literal, {
      flags,
      width: bound(width),
      precision: precision === undefined ? null : bound(precision),
      length,
      type,
    });
    literal = "";
  }
  return [...pieces, literal + format.slice(at)].filter((piece) => piece !== "");
}

export const sizeOfInteger = ({ length }: Conversion, longSize: number): number =>
  ({ hh: 1, h: 2, "": 4, ll: 8, L: 8 })[length] ?? longSize;

export function formatInteger(conversion: Conversion, value: bigint, longSize: number): string {
  const { type, flags } = conversion;
  const bits = 8 * sizeOfInteger(conversion, longSize);
  if (type === "c") return String.fromCharCode(Number(value & 0xffn));
  if (type === "d" || type === "i") {
    const signed = BigInt.asIntN(bits, value);
    return `${flags.includes("+") && signed >= 0n ? "+" : ""}${signed}`;
  }
  const digits = BigInt.asUintN(bits, value).toString(type === "u" ? 10 : type === "o" ? 8 : 16);
  const prefix = !flags.includes("#") || type === "u" ? "" : type === "o" ? "0".repeat(Number(value !== 0n)) : "0x";
  return type === "X" ? (prefix + digits).toUpperCase() : prefix + digits;
}

/** Applies the width and the precision to what a conversion has made. */
export function padded({ flags, type }: Conversion, text: string, width: number, precision: number | null): string {
  const isNumber = /^[diuxXo]$/.test(type);
  const zerosTo = (length: number, number: string): string =>
    number.replace(
      /^(?:[-+]|0x)?/i,
      (sign) => sign + "0".repeat(Math.max(0, Math.min(MAX_WIDTH, length) - number.length)),
    );
  let body = text;
  if (precision !== null && type === "s") body = text.slice(0, precision);
  else if (precision !== null && isNumber)
    body = zerosTo(precision + (/^(?:[-+]|0x)/i.exec(text)?.[0].length ?? 0), text);
  if (flags.includes("-")) return body.padEnd(Math.min(MAX_WIDTH, width));
  return isNumber && flags.includes("0") ? zerosTo(width, body) : body.padStart(Math.min(MAX_WIDTH, width));
}

/** `%ps` and `%pS`, or `%pf` and `%pF` in old kernels. Null for any other conversion. */
export function symbolFormatter({ type }: Conversion, tables: KernelTables): ((address: bigint) => string) | null {
  if (/^p[sf]/.test(type)) return (address) => tables.fn(...halvesOf(address)).label;
  return /^p[SF]/.test(type) ? (address) => tables.place(...halvesOf(address)) : null;
}

const AF_INET = 2;
const AF_INET6 = 10;

const ip4 = (bytes: Buffer): string => bytes.subarray(0, 4).join(".");
const ip6 = (bytes: Buffer): string => bytes.toString("hex", 0, 16).replace(/.{4}(?!$)/g, "$&:");
const shortIp6 = (bytes: Buffer): string =>
  bytes.length < 16 ? "?" : new SocketAddress({ address: ip6(bytes), family: "ipv6" }).address;

const uuid = (bytes: Buffer): string =>
  bytes.toString("hex", 0, 16).replace(/(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");

function socketAddress(bytes: Buffer, littleEndian: boolean): string {
  const family = new Payload(bytes, littleEndian).integer(0, 2, false);
  const port = new Payload(bytes, false).integer(2, 2, false);
  if (family === BigInt(AF_INET)) return `${ip4(bytes.subarray(4))}:${port}`;
  return family === BigInt(AF_INET6) ? `[${shortIp6(bytes.subarray(8))}]:${port}` : "(einval)";
}

/** The pointer conversions that print what is pointed to, by their type. */
export const BYTE_FORMATTERS = new Map<string, (bytes: Buffer, littleEndian: boolean) => string>([
  ["pI4", ip4],
  ["pI6", ip6],
  ["pI6c", shortIp6],
  ["pISpc", socketAddress],
  ["pM", (bytes) => hexBytes(bytes.subarray(0, 6), ":")],
  ["pU", uuid],
  ["pUb", uuid],
]);
