import { StoredCall } from "../analysis/store/stored-call.ts";
import { heaviestOf } from "../analysis/tree/walks.ts";
import { medianOf } from "../base/distribution.ts";
import type { Fn } from "../model/symbols.ts";
import type { PackedTrace } from "./packed-trace.ts";

/** A function needs this many outermost calls to have a usual time. */
const LEAST_CALLS = 5;

/**
 * The outermost call that took longest beyond the usual time of its function. Null where no call has any time.
 * The idle task and a thread that waits for work are slow on purpose, so they count only where there is nothing else.
 */
export function unusualRow(packed: PackedTrace): number | null {
  const byFunction = new Map<Fn | null, { call: StoredCall; ns: number }[]>();
  const add = (call: StoredCall): void => {
    const { calls, row, fn, placedStartNs } = call;
    // A caller that has no name or time of its own says less than the calls in it.
    if (call.durationNs === null && !calls.isOpen(row)) {
      for (const child of call.children()) add(child);
      return;
    }
    const { pid } = calls.task;
    const evidence = pid && calls.isOpen(row) ? packed.evidence().of(calls.task) : null;
    const ns = evidence === null ? call.weightNs : calls.lastedNs(row, evidence.lastSeenNs(pid, placedStartNs));
    const alike = byFunction.get(fn) ?? [];
    alike.push({ call, ns });
    byFunction.set(fn, alike);
  };
  for (const calls of packed.tasks)
    for (const row of calls.roots) if (!calls.isNote(row)) add(new StoredCall(calls, row));
  const rivals = [...byFunction.values()].flatMap((alike) => {
    const usualNs = alike.length < LEAST_CALLS ? 0 : (medianOf(alike.map(({ ns }) => ns)) ?? 0);
    const { call, ns } = alike.reduce((most, one) => (one.ns > most.ns ? one : most));
    return ns === 0 ? [] : { call, weightNs: ns - usualNs };
  });
  const busy = rivals.filter(
    ({ call }) => call.calls.task.pid !== 0 && !["scheduler", "sleeper"].includes(call.fn?.role ?? ""),
  );
  const chosen = heaviestOf(busy.length > 0 ? busy : rivals);
  return chosen ? packed.rowOf(chosen.call) : null;
}
