import type { Call } from "../model/call.ts";
import { EXIT, HAS_CALLER, NONE, type RecordBatch } from "../model/record-batch.ts";

/** The calls of which there is no more to say than their time. */
export interface UsualCalls {
  /** By function id, 1 or 0. */
  readonly ordinary: Uint8Array;
  readonly deepest: number;
}

/** Unpairs each call that is or holds an unusual one, so that it is no subtree. */
export function screenPairs(batch: RecordBatch, from: number, to: number, { ordinary, deepest }: UsualCalls): void {
  const { matchingRow, parent } = batch;
  for (let row = from; row < to; row++) {
    row = nextUnusual(batch, row, to, ordinary, deepest);
    if (row === to) break;
    let unfit = isUnusual(batch, row, ordinary, deepest) ? row : (parent[row] as number);
    for (; unfit >= from && matchingRow[unfit] !== NONE; unfit = parent[unfit] as number) matchingRow[unfit] = NONE;
  }
}

/** Whether a subtree begins at `row`, directly inside `outer`, and ends before the row `to`. The rows must be screened. */
export function beginsSubtree(batch: RecordBatch, row: number, to: number, outer: Call | null): boolean {
  const last = batch.matchingRow[row] as number;
  if (last === NONE || last >= to) return false;
  return ((batch.flags[row] as number) & HAS_CALLER) === 0 || batch.caller[row] === outer?.fn?.id;
}

function isUnusual({ kind, fn, depth }: RecordBatch, row: number, ordinary: Uint8Array, deepest: number): boolean {
  const id = fn[row] as number;
  return (depth[row] as number) > deepest || (id === NONE ? kind[row] !== EXIT : ordinary[id] === 0);
}

/** The next row that is unusual, or whose return address is not in its parent. So small a loop runs without checks. */
function nextUnusual(batch: RecordBatch, from: number, to: number, ordinary: Uint8Array, deepest: number): number {
  const { fn, flags, caller, parent } = batch;
  let row = from;
  for (; row < to && !isUnusual(batch, row, ordinary, deepest); row++)
    if ((flags[row] as number) & HAS_CALLER && parent[row] !== NONE && caller[row] !== fn[parent[row] as number]) break;
  return row;
}

/**
 * Whether these rows show one task on two CPUs, or have no names to tell by. It can leave a CPU in the middle of a call, and come back before that
 * CPU has traced anything else.
 */
export function hasMovedTask({ cpu, pid }: RecordBatch, from: number, to: number): boolean {
  const cpus = new Map<number, number>();
  const pids: number[] = [];
  for (let row = from; row < to; row++) {
    const task = pid[row] as number;
    const on = cpu[row] as number;
    if (task === NONE) return true;
    if (task === 0 || pids[on] === task) continue;
    if ((cpus.get(task) ?? on) !== on) return true;
    cpus.set(task, on);
    pids[on] = task;
  }
  return false;
}
