// A call's net self time is its self time on the CPU less the tracer's cost in that, and never below 0. Every other net
// figure is a sum of those, so that no part can be more than its whole.

import { addKnown, type WritableCall } from "../model/call.ts";
import { ENTRY } from "../model/record-batch.ts";
import type { Subtree } from "../model/subtree.ts";
import type { CallCost } from "./tracer-cost.ts";

const lessCost = ({ insideNs, outsideNs }: CallCost, selfNs: number, children: number): number =>
  Math.max(0, selfNs - insideNs - children * outsideNs);

/** Settles the net times of a call, whose `netNs` is until now that of its children. `isTracers`: it writes an event. */
export function settleNetTimes(call: WritableCall, cost: CallCost, isTracers: boolean): void {
  const { durationNs, childNs, children } = call;
  if (durationNs === null) return;
  const sleptNs = call.sleptNs ?? 0;
  const ranNs = isTracers ? 0 : lessCost(cost, durationNs - childNs - sleptNs, children);
  call.netSelfNs = call.selfOnCpuNs === null ? null : ranNs;
  const netNs = addKnown(call.netNs, ranNs + sleptNs);
  // Cut digits can make children add up to more than their parent.
  call.netNs = netNs && Math.min(netNs, durationNs);
}

/** Fills in the columns of a subtree's net times. */
export function settleNetRows({ batch, first, last }: Subtree, cost: CallCost, isTracers: boolean): void {
  const { kind, next, matchingRow, parent, durationNs, childNs, children, netNs, netSelfNs } = batch;
  for (let row = first; row <= last; row = next[row] as number) {
    const entry = Math.min(row, matchingRow[row] as number);
    if (entry === row) netNs[row] = 0;
    if (kind[row] === ENTRY) continue;
    const selfNs = ((durationNs[row] as number) | 0) - (childNs[entry] as number);
    const ranNs = isTracers ? 0 : lessCost(cost, selfNs, children[entry] as number);
    netSelfNs[entry] = ranNs;
    (netNs[entry] as number) += ranNs;
    if (entry !== first) (netNs[parent[entry] as number] as number) += netNs[entry] as number;
  }
}
