import type { Call } from "../../model/call.ts";
import { type CallSink, CallTap } from "../../model/call-sink.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import { PerTask } from "../../model/task.ts";
import type { Wait } from "../../model/wait.ts";
import type { Schedule } from "./schedule.ts";
import type { WaitEvidenceByRecording } from "./wait-evidence.ts";

/** Puts each wait on the innermost call around it that is still shown. A subtree has none. */
export class Wakers extends CallTap {
  /** For each open call, when the waits began that calls inside it have taken. */
  private readonly taken = new PerTask<(Set<number> | null)[]>(() => []);

  constructor(
    private readonly waitEvidence: WaitEvidenceByRecording,
    private readonly diagnostics: Diagnostics,
    next: CallSink,
  ) {
    super(next);
  }

  override enter(call: Call, level: number): void {
    this.taken.get(call.task).push(null);
    this.next.enter(call, level);
  }

  override leave(call: Call, level: number): void {
    const stack = this.taken.get(call.task);
    const taken = stack.pop();
    const all = call.offCpuNs === 0 ? [] : waitsIn(call, this.waitEvidence.of(call.task).schedule);
    const waits = all.filter(({ fromNs }) => !taken?.has(fromNs));
    if (stack.length === 0) this.taken.delete(call.task);
    else for (const { fromNs } of all) stack[stack.length - 1] = (stack.at(-1) ?? new Set<number>()).add(fromNs);
    this.next.leave(waits.length === 0 ? call : call.with({ waits }), level);
  }

  override leaf(call: Call, level: number): void {
    this.enter(call, level);
    this.leave(call, level);
  }

  override finish(): void {
    const { lack } = this.waitEvidence;
    if (lack !== null && this.diagnostics.hasRecords) this.diagnostics.notice("wakersLack", lack);
    this.next.finish();
  }
}

/** Timestamps in text are cut to microseconds. */
const SLACK_NS = 2000;

/** The waits that lie inside a call. One that has no end in the trace counts if it began there. */
function waitsIn({ task, placedStartNs, endNs, durationNs }: Call, schedule: Schedule): Wait[] {
  if (!task.pid || placedStartNs === null || durationNs === null) return [];
  const untilNs = endNs ?? placedStartNs + durationNs;
  return schedule
    .waitsOf(task.pid, placedStartNs, untilNs)
    .filter(({ toNs }) => (toNs ?? untilNs) <= untilNs + SLACK_NS);
}
