import { addKnown } from "../../../model/call.ts";
import type { Trace } from "../../../model/trace.ts";
import { microsToNs } from "../columns/cells.ts";

const HEADER = /^Function +Hit(?: +Time +Avg(?: +s\^2)?)?$|^-{8} +-{3}(?: +-{3,4})*$/;
// tray_fill    300    12100.00 us     40.333 us       9.100 us
const ROW = /^([\w.$]+(?: \[[\w-]+\])?) +(\d{1,15})(?: +(\d+)(?:\.(\d+))? us +[\d.]+ us(?: +[\d.]+ us)?)?$/;

export const isProfilerHeader = (line: string): boolean => HEADER.test(line);

/** Adds a row of trace_stat/function* to those of the other CPUs. */
export function readProfilerRow({ symbols, profile }: Trace, line: string): boolean {
  const [, name, hits, whole, decimals] = ROW.exec(line) ?? [];
  if (name === undefined) return false;
  const fn = symbols.fn(name);
  const before = profile.get(fn) ?? { hits: 0, ns: 0 };
  profile.set(fn, {
    hits: before.hits + Number(hits),
    ns: addKnown(before.ns, whole === undefined ? null : microsToNs(whole, decimals)),
  });
  return true;
}
