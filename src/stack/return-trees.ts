import type { WritableCall } from "../model/call.ts";
import { callAt, returnedAt } from "../model/expand.ts";
import { MAX_DEPTH } from "../model/limits.ts";
import { CONTRADICTION_NS } from "../model/record.ts";
import { EXIT, NONE, type RecordBatch } from "../model/record-batch.ts";
import type { Symbols } from "../model/symbols.ts";
import type { Task } from "../model/task.ts";
import { type CallLinker, TRUNCATION_NS } from "./call-linker.ts";
import type { HeldSubtree } from "./held-subtrees.ts";

/**
 * In a trace of returns alone, finds the calls that stand right behind all their children, with room for them. Such a
 * tree is rebuilt from its rows, and none of its calls has to wait by itself. `matchingRow` becomes the first row of a
 * call's tree, or NONE where that takes a decision, and `parent` the return of its caller:
 *
 *     row  record                        matchingRow  parent
 *      7   1.000 us  |      } /* c *\/         7           8
 *      8   3.000 us  |    } /* b *\/           7          10
 *      9   1.000 us  |    } /* d *\/           9          10
 *     10   5.000 us  |  } /* a *\/             7        NONE
 */
export function findReturnTrees(batch: RecordBatch, from: number, to: number): void {
  const { kind, cpu, pid, comm, depth, fn, durationNs, matchingRow, parent } = batch;
  let stretch = from;
  for (let row = from; row < to; row++) {
    if (cpu[row] !== cpu[stretch] || pid[row] !== pid[stretch] || comm[row] !== comm[stretch]) stretch = row;
    const level = depth[row] as number;
    const ns = durationNs[row] as number;
    let isSound = kind[row] === EXIT && fn[row] !== NONE && ns <= CONTRADICTION_NS && level <= MAX_DEPTH;
    let roomNs = ns + TRUNCATION_NS;
    let first = row;
    while (isSound && first > stretch && (depth[first - 1] as number) > level) {
      const child = first - 1;
      roomNs -= durationNs[child] as number;
      first = matchingRow[child] as number;
      parent[child] = row;
      isSound = first !== NONE && depth[child] === level + 1;
    }
    parent[row] = NONE;
    matchingRow[row] = isSound && ns >= 0 && roomNs >= 0 ? first : NONE;
  }
}

/** The return of the largest tree that begins at `row` and is at least `depth` deep, or NONE. */
export function returnTreeAt(batch: RecordBatch, row: number, depth: number): number {
  let last = NONE;
  for (let call = row; call !== NONE; call = batch.parent[call] as number) {
    if (batch.matchingRow[call] !== row || (batch.depth[call] as number) < depth) break;
    last = call;
  }
  return last;
}

/** Passes such trees on, each call before its children. */
export class ReturnTrees {
  constructor(
    private readonly symbols: Symbols,
    private readonly linker: CallLinker,
  ) {}

  callAt(batch: RecordBatch, row: number, task: Task): WritableCall {
    const call = returnedAt(batch, row, callAt(batch, row, task, this.symbols));
    call.entry = "untraced";
    call.startNs = call.flags = null;
    return call;
  }

  passOn({ task, batch, first, rows }: Pick<HeldSubtree, "task" | "batch" | "first" | "rows">): void {
    const end = first + rows;
    for (let row = first; row < end; row++) {
      if (batch.matchingRow[row] !== row) {
        this.linker.leave(task);
        continue;
      }
      this.enterCallers(batch, row, end, task);
      this.linker.leaf(this.callAt(batch, row, task));
    }
  }

  /** Enters the calls, up to the row `end`, that begin with the one at `row`. */
  private enterCallers(batch: RecordBatch, row: number, end: number, task: Task): void {
    const caller = batch.parent[row] as number;
    if (caller === NONE || caller >= end || batch.matchingRow[caller] !== batch.matchingRow[row]) return;
    this.enterCallers(batch, caller, end, task);
    this.linker.enter(this.callAt(batch, caller, task));
  }
}
