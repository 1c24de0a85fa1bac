import { EXIT, HOLDS_SAMPLE, NONE, type RecordBatch } from "../model/record-batch.ts";
import type { Subtree } from "../model/subtree.ts";
import { groupOf, SAMPLES, type TracerCost } from "../model/tracer-cost.ts";

/** Marks the calls that the tracer's cost still wants, and those around them. Once a trace is under way, few are. */
export function markSamples(batch: RecordBatch, from: number, to: number, counts: Uint8Array): void {
  const { flagsWithin, parent } = batch;
  for (let row = nextWanted(batch, from, to, counts); row < to; row = nextWanted(batch, row + 1, to, counts))
    for (let at = row; at >= from && ((flagsWithin[at] as number) & HOLDS_SAMPLE) === 0; at = parent[at] as number)
      (flagsWithin[at] as number) |= HOLDS_SAMPLE;
}

function nextWanted({ kind, fn, children }: RecordBatch, from: number, to: number, counts: Uint8Array): number {
  let row = from;
  for (; row < to; row++) {
    const id = fn[row] as number;
    // The kinds come in no order that the processor could guess, so there is no branch on them.
    const isExit = Number(kind[row] === EXIT);
    if (id !== NONE && (counts[groupOf(id, children[row] as number)] as number) + isExit * SAMPLES < SAMPLES) break;
  }
  return row;
}

/**
 * Takes the sample of the call that ends at `row`. Samples go by the order of time, so the rows of an interleaved
 * subtree come here one by one, each in its turn.
 */
export function sampleRow(
  { matchingRow, childNs, children, durationNs, fn }: RecordBatch,
  row: number,
  cost: TracerCost,
): void {
  const entry = matchingRow[row] as number;
  if (entry > row) return;
  cost.add(
    fn[entry] as number,
    ((durationNs[row] as number) | 0) - (childNs[entry] as number),
    children[entry] as number,
  );
}

export function sampleSubtree({ batch, first, last, task }: Subtree): void {
  const { kind, matchingRow, flagsWithin } = batch;
  for (let row = first; row <= last; row++) {
    if (kind[row] === EXIT || (flagsWithin[row] as number) & HOLDS_SAMPLE) sampleRow(batch, row, task.recording.cost);
    else row = matchingRow[row] as number;
  }
}
