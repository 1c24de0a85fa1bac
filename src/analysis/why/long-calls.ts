import type { Call } from "../../model/call.ts";
import { type CallSink, CallTap } from "../../model/call-sink.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";

const LEAST_NS = 100_000;
const MAX_CALLS = 400_000;

interface LongCall {
  readonly task: Task;
  readonly comm: string | null;
  readonly fn: Fn | null;
  readonly startNs: number;
  readonly endNs: number;
}

export interface Overlap {
  readonly pid: number | null;
  readonly comm: string | null;
  ns: number;
}

/** Remembers the long calls of all tasks, whatever the filters, to say who else was in a function at some time. */
export class LongCalls {
  private calls: LongCall[] = [];
  private leastNs = LEAST_NS;

  tap(next: CallSink): CallSink {
    const tap = new CallTap(next);
    tap.leave = (call, level) => {
      if (call.leastNs >= this.leastNs || call.exit === "open") this.add(call);
      next.leave(call, level);
    };
    return tap;
  }

  /** The tasks but `own` that were inside `fn` during the span, the longest first. */
  inside(fn: Fn | null, fromNs: number, toNs: number, own: Task): Overlap[] {
    const byTask = new Map<Task, Overlap>();
    for (const { task, comm, fn: its, startNs, endNs } of this.calls) {
      const ns = Math.min(toNs, endNs) - Math.max(fromNs, startNs);
      if (its !== fn || task === own || ns <= 0) continue;
      const overlap = byTask.get(task) ?? { pid: task.pid, comm, ns: 0 };
      byTask.set(task, overlap);
      overlap.ns += ns;
    }
    return [...byTask.values()].sort((a, b) => b.ns - a.ns);
  }

  private add({ task, comm, fn, placedStartNs: startNs, leastNs }: Call): void {
    if (
      startNs === null ||
      this.calls.push({ task, comm: comm ?? task.comm, fn, startNs, endNs: startNs + leastNs }) < MAX_CALLS
    )
      return;
    this.leastNs *= 2;
    this.calls = this.calls.filter((call) => call.endNs - call.startNs >= this.leastNs);
  }
}
