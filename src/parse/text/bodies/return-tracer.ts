import type { TraceRecord } from "../../../model/record.ts";
import type { Symbols } from "../../../model/symbols.ts";
import { functionAt, readReturnAddress } from "./code-places.ts";

// func1+0x10/0x80 -> func2 (5000 ns) (Overruns: 0)
const RETURN = /^(\S+(?: \[[\w-]+\])?) -> (\S+(?: \[[\w-]+\])?) \((\d{1,15}) ns\)(?: \(Overruns: (\d+)\))?$/;

/** Reads a trimmed line of the return tracer of November 2008. Gives its count of overruns, or null for another line. */
export function readReturnLine(symbols: Symbols, line: string, record: TraceRecord): number | null {
  const [, caller, name, ns, overruns] = RETURN.exec(line) ?? [];
  if (caller === undefined || name === undefined) return null;
  record.kind = "probe-exit";
  record.fn = functionAt(symbols, name);
  record.site = record.fn.name;
  record.siteAddress = record.fn.address;
  if (!/^(?:0x)?0+$/.test(caller)) readReturnAddress(symbols, caller, record);
  record.durationNs = Number(ns);
  return Number(overruns ?? 0);
}
