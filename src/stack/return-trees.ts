import { MAX_DEPTH } from "../model/limits.ts";
import { CONTRADICTION_NS } from "../model/record.ts";
import { EXIT, HAS_ARGS, HAS_CALLER, NONE, type RecordBatch } from "../model/record-batch.ts";
import { TRUNCATION_NS } from "./call-linker.ts";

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
  const { kind, flags, cpu, pid, comm, depth, fn, durationNs, matchingRow, parent } = batch;
  let stretch = from;
  for (let row = from; row < to; row++) {
    if (cpu[row] !== cpu[stretch] || pid[row] !== pid[stretch] || comm[row] !== comm[stretch]) stretch = row;
    const level = depth[row] as number;
    const ns = durationNs[row] as number;
    let isSound = kind[row] === EXIT && fn[row] !== NONE && ns <= CONTRADICTION_NS && level <= MAX_DEPTH;
    isSound &&= ((flags[row] as number) & (HAS_ARGS | HAS_CALLER)) === 0;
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

/** The return of the largest tree that begins at `row`, is at least `depth` deep, and has at most `calls` calls, or NONE. */
export function returnTreeAt(batch: RecordBatch, row: number, depth: number, calls: number): number {
  let last = NONE;
  for (let call = row; call !== NONE && call - row < calls; call = batch.parent[call] as number) {
    if (batch.matchingRow[call] !== row || (batch.depth[call] as number) < depth) break;
    last = call;
  }
  return last;
}
