import type { TraceRecord } from "../../../model/record.ts";
import type { Fn, Symbols } from "../../../model/symbols.ts";

const SYMBOL = /^([^+\s]+)(?:\+0x([\da-f]+)(?:\/0x[\da-f]+)?)?( \[[\w-]+\])?$/;

/** `f+0x1c/0x90 [mod]` is 0x1c bytes into the function `f [mod]`. */
export function placeAt(symbols: Symbols, location: string): { fn: Fn; offset: number | null } {
  const [, name, offset, module = ""] = SYMBOL.exec(location) ?? [];
  return {
    fn: symbols.fn(name === undefined ? location : name + module),
    offset: offset === undefined ? null : Number.parseInt(offset, 16),
  };
}

export const functionAt = (symbols: Symbols, location: string): Fn => placeAt(symbols, location).fn;

export function readReturnAddress(symbols: Symbols, location: string, record: TraceRecord): void {
  const { fn, offset } = placeAt(symbols, location);
  record.caller = fn;
  record.callerOffset = offset;
}
