import type { Symbols } from "../../model/symbols.ts";
import { inHex } from "../../model/value.ts";
import type { Probes } from "../probes.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import { CCompiler, type CExpression } from "./c-expression.ts";
import { CTokens, UnsupportedFormat } from "./c-tokens.ts";
import { type EventFormat, type Field, isSequence } from "./event-formats.ts";
import { halvesOf, type Payload } from "./payload.ts";
import { asBytes, asInteger, asString, type CValue, hexBytes } from "./print-helpers.ts";
import {
  BYTE_FORMATTERS,
  type Conversion,
  formatInteger,
  padded,
  splitFormat,
  symbolFormatter,
} from "./printf-conversions.ts";

export type Printer = (payload: Payload) => string;

/** An event's `print fmt`, compiled. */
export interface PrintFormat {
  readonly print: Printer;
  /** What it prints behind each `name=`, `name: ` or `name `. */
  readonly labelled: ReadonlyMap<string, Printer>;
}

/** What the decoder of an event needs to know of the traced kernel. */
export interface EventContext {
  readonly tables: KernelTables;
  readonly symbols: Symbols;
  readonly probes: Probes;
  readonly longSize: number;
}

const REMEMBERED_TEXTS = 256;

// prev_state=       dev        filename: 0x       mode: 0
const LABEL = /(\w{1,64})(=|: | )(0x|0)?$/;

/** Compiles a `print fmt`. Null where it calls the kernel's own functions, or has statements in it. */
export function compilePrintFormat({ printFormat, fields }: EventFormat, context: EventContext): PrintFormat | null {
  const { longSize, tables } = context;
  try {
    const tokens = new CTokens(printFormat);
    const compiler = new CCompiler(tokens, {
      fields,
      longSize,
      enumValue: (name) => tables.btf()?.enumValue(name) ?? null,
    });
    const nextArgument = (): CExpression => {
      tokens.expect(",");
      return compiler.expression();
    };
    const pieces = splitFormat(tokens.string()).map((piece) =>
      typeof piece === "string"
        ? piece
        : remembering(printerOf(piece, nextArgument, context), compiler.fieldsRead.splice(0)),
    );
    if (tokens.peek() !== "" || pieces.length === 0) return null;
    return { print: joined(pieces), labelled: labelledIn(pieces, fields) };
  } catch (error) {
    if (error instanceof UnsupportedFormat) return null;
    throw error;
  }
}

/** A piece that is of one number, such as a task's state, mostly prints what it has printed before. */
function remembering(print: Printer, fieldsRead: readonly Field[]): Printer {
  const [field] = fieldsRead;
  if (field === undefined || isSequence(field) || fieldsRead.some((other) => other !== field)) return print;
  const texts = new Map<bigint, string>();
  return (payload) => {
    const value = payload.integer(field.offset, field.size, false);
    const text = texts.get(value) ?? print(payload);
    if (texts.size < REMEMBERED_TEXTS) texts.set(value, text);
    return text;
  };
}

const joined =
  (pieces: readonly (string | Printer)[]): Printer =>
  (payload) =>
    pieces.map((piece) => (typeof piece === "string" ? piece : piece(payload))).join("");

function labelledIn(pieces: readonly (string | Printer)[], fields: ReadonlyMap<string, Field>): Map<string, Printer> {
  const labelled = new Map<string, Printer>();
  // A value can take several conversions: prev_state=%s%s, dev %d,%d
  const goesOn = (index: number): boolean => {
    const piece = pieces[index];
    return typeof piece === "function" || (/^[,:./]$/.test(piece ?? "") && index + 1 < pieces.length);
  };
  for (const [index, piece] of pieces.entries()) {
    const [, name, mark, prefix = ""] = (typeof piece === "string" && LABEL.exec(piece)) || [];
    if (name === undefined || (mark !== "=" && !fields.has(name))) continue;
    let end = index + 1;
    while (goesOn(end)) end++;
    labelled.set(name, joined([prefix, ...pieces.slice(index + 1, end)]));
  }
  return labelled;
}

function printerOf(conversion: Conversion, nextArgument: () => CExpression, context: EventContext): Printer {
  const boundOf = <Fixed>(bound: Fixed | "*"): ((payload: Payload) => Fixed | number) => {
    if (bound !== "*") return () => bound;
    const argument = nextArgument();
    return (payload) => Number(BigInt.asUintN(16, asInteger(argument(payload))));
  };
  const [width, precision] = [boundOf(conversion.width), boundOf(conversion.precision)];
  const argument = nextArgument();
  const hexSeparator = { ph: " ", phC: ":", phD: "-", phN: "" }[conversion.type];
  // Here the width is the number of bytes.
  if (hexSeparator !== undefined)
    return (payload) => hexBytes(asBytes(argument(payload)).subarray(0, width(payload) || 1), hexSeparator);
  const format = formatterOf(conversion, context);
  return (payload) => padded(conversion, format(argument(payload), payload), width(payload), precision(payload));
}

function formatterOf(
  conversion: Conversion,
  { tables, longSize }: EventContext,
): (value: CValue, payload: Payload) => string {
  const { type } = conversion;
  if (type === "s") {
    tables.loadStrings();
    return (value) =>
      typeof value === "bigint"
        ? (tables.string(...halvesOf(value)) ?? (value === 0n ? "(null)" : inHex(value)))
        : asString(value);
  }
  if (!type.startsWith("p")) return (value) => formatInteger(conversion, asInteger(value), longSize);
  if (/^p[xK]?$/.test(type))
    return (value) =>
      BigInt.asUintN(8 * longSize, asInteger(value))
        .toString(16)
        .padStart(2 * longSize, "0");
  const formatBytes = BYTE_FORMATTERS.get(type);
  if (formatBytes !== undefined) return (value, { littleEndian }) => formatBytes(asBytes(value), littleEndian);
  const formatSymbol = symbolFormatter(conversion, tables);
  if (formatSymbol === null) throw new UnsupportedFormat();
  tables.loadSymbols();
  return (value) => formatSymbol(BigInt.asUintN(8 * longSize, asInteger(value)));
}
