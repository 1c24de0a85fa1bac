import type { TraceRecord } from "../../../model/record.ts";
import type { Fn, Symbols } from "../../../model/symbols.ts";

const SYMBOL = /^([^+\s]+)(?:\+0x([\da-f]+)(?:\/0x[\da-f]+)?)?( \[[\w-]+\])?$/;

/** What stands for a return address that is not known. */
export const NO_ADDRESS = /^(?:0x)?0+$/;

export interface Place {
  readonly fn: Fn;
  readonly offset: number | null;
}

/** `f+0x1c/0x90 [mod]` is 0x1c bytes into the function `f [mod]`. */
export function placeAt(symbols: Symbols, location: string): Place {
  const [, name, offset, module = ""] = SYMBOL.exec(location) ?? [];
  return {
    fn: symbols.fn(name === undefined ? location : name + module),
    offset: offset === undefined ? null : Number.parseInt(offset, 16),
  };
}

export const functionAt = (symbols: Symbols, location: string): Fn => placeAt(symbols, location).fn;

export function setCaller(record: TraceRecord, { fn, offset }: Place): void {
  record.caller = fn;
  record.callerOffset = offset;
}

export function readReturnAddress(symbols: Symbols, location: string, record: TraceRecord): void {
  setCaller(record, placeAt(symbols, location));
}
