import type { TraceRecord } from "../../../model/record.ts";
import type { Fn, Symbols } from "../../../model/symbols.ts";
import { functionAt, NO_ADDRESS, readReturnAddress } from "./code-places.ts";

// func1+0x10/0x80 -> func2 (5000 ns) (Overruns: 0)
const RETURN = /^(\S+(?: \[[\w-]+\])?) -> (\S+(?: \[[\w-]+\])?) \((\d{1,15}) ns\)(?: \(Overruns: (\d+)\))?$/;

/** Reads a trimmed line of the return tracer of November 2008. Gives its count of overruns, or null for another line. */
export function readReturnLine(symbols: Symbols, line: string, record: TraceRecord): number | null {
  const [, caller, name, ns, overruns] = RETURN.exec(line) ?? [];
  if (caller === undefined || name === undefined) return null;
  setReturn(record, functionAt(symbols, name), Number(ns));
  if (!NO_ADDRESS.test(caller)) readReturnAddress(symbols, caller, record);
  return Number(overruns ?? 0);
}

export function setReturn(record: TraceRecord, fn: Fn, durationNs: number): void {
  record.kind = "probe-exit";
  record.fn = fn;
  record.site = fn.name;
  record.siteAddress = fn.address;
  record.durationNs = durationNs;
}
