// The flags of a stored call, but for those of its return value, which go by how that is kept.

import { hasIrqsOff, IRQS_OFF_BIT, PREEMPT_DEPTH_BITS, preemptDepthIn } from "../../kernel/task-states.ts";
import type { Call } from "../../model/call.ts";
import { HAS_FLAGS, LEAF, type RecordBatch, UNTRACED_ENTRY } from "../../model/record-batch.ts";
import type { Subtree } from "../../model/subtree.ts";
import {
  flagsOfEnds,
  HAS_IRQS_OFF,
  HAS_PREEMPTION_OFF,
  HAS_SPLIT,
  HAS_START,
  HAS_TIMES,
  IS_IN_IRQ,
  IS_PARTIAL,
} from "./row-columns.ts";

/** By the flags column, of which a trace has few. */
const TURNED_OFF = new Map<string, number>();

function turnedOffIn(flags: string): number {
  let bits = TURNED_OFF.get(flags);
  if (bits === undefined) {
    bits = (hasIrqsOff(flags) ? HAS_IRQS_OFF : 0) | (preemptDepthIn(flags) > 0 ? HAS_PREEMPTION_OFF : 0);
    TURNED_OFF.set(flags, bits);
  }
  return bits;
}

export function flagsOfCall(call: Call): number {
  const onlyRan = call.sleptNs === 0 && call.offCpuNs === 0 && call.irqNs === (call.inIrq ? call.durationNs : 0);
  return (
    (call.entry === "seen" && call.exit === "returned" ? 0 : flagsOfEnds(call.entry, call.exit)) |
    (call.startNs !== null ? HAS_START | HAS_TIMES : call.endNs !== null ? HAS_TIMES : 0) |
    (call.inIrq ? IS_IN_IRQ : 0) |
    (call.flags === null ? 0 : turnedOffIn(call.flags)) |
    (call.partial ? IS_PARTIAL : 0) |
    (onlyRan ? 0 : HAS_SPLIT)
  );
}

const UNTRACED = flagsOfEnds("untraced", "returned");

/** When the call of a subtree that begins at `row` has ended, or NaN. */
export const endOfRow = (batch: RecordBatch, row: number): number =>
  (batch.kind[row] === LEAF ? batch.leafEndNs[row] : batch.timeNs[batch.matchingRow[row] as number]) as number;

/** For the call of a subtree that begins at `row`. */
export function flagsOfRow({ batch, inIrq }: Subtree, row: number): number {
  const bits = batch.flags[row] as number;
  const column = bits & HAS_FLAGS ? bits >> 8 : 0;
  return (
    (bits & UNTRACED_ENTRY ? UNTRACED : 0) |
    (!Number.isNaN(batch.timeNs[row]) ? HAS_START | HAS_TIMES : !Number.isNaN(endOfRow(batch, row)) ? HAS_TIMES : 0) |
    (inIrq ? IS_IN_IRQ : 0) |
    (column & IRQS_OFF_BIT ? HAS_IRQS_OFF : 0) |
    (column & PREEMPT_DEPTH_BITS ? HAS_PREEMPTION_OFF : 0)
  );
}
