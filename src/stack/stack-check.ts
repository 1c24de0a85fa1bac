import type { WritableCall } from "../model/call.ts";
import { depthAfter, depthBefore, isGraphRecord, type TraceRecord } from "../model/record.ts";

/**
 * In a trace with holes, a task can leave one CPU, run unrecorded on another, and come back with a different stack.
 * This reads ahead through such a task's records, to see how much of the remembered stack they unwind as it was.
 * Here `b` belongs to `read`, which only the last line shows:
 *
 *                   |  open() {
 *                   |    schedule() {
 *     CPU:1 [LOST 900 EVENTS]
 *       5.000 us    |    } /* schedule *\/
 *       1.000 us    |    b();
 *       9.000 us    |  } /* read *\/
 */
export class StackCheck {
  readonly records: TraceRecord[] = [];
  /** The frames from this depth on have been judged. */
  private judged: number;
  /** The outermost frame that the records contradict. */
  private stale: number | null = null;
  private started = false;
  /** The depth that the records have reached. */
  depth: number;

  constructor(
    /** The remembered stack by depth, null where no entry was read. */
    private readonly frames: readonly (WritableCall | null)[],
  ) {
    this.judged = this.depth = frames.length;
  }

  get isComplete(): boolean {
    return this.judged === 0;
  }

  /** How many frames to keep. One contradiction discredits all that the records have not confirmed. */
  get soundFrames(): number {
    if (this.stale === null) return this.frames.length;
    return this.isComplete ? this.stale : 0;
  }

  add(record: TraceRecord): void {
    this.records.push(record.copy());
    if (!isGraphRecord(record)) return;
    const { depth } = record;
    const before = depthBefore(record);
    if (before < this.judged || (before > this.judged && !this.started)) this.stale = Math.min(before, this.judged);
    this.started = true;
    this.depth = depthAfter(record);
    if (depth >= this.judged) return;
    if (record.kind === "exit" && !isReturnOf(this.frames[depth] ?? null, record)) this.stale = depth;
    this.judged = depth;
  }
}

function isReturnOf(call: WritableCall | null, record: TraceRecord): boolean {
  const fn = record.fn ?? record.impliedFn;
  return call?.fn == null || fn === null || fn.name === call.fn.name;
}
