import type { Call } from "../../model/call.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import { OverheadSum } from "../../model/overhead-sum.ts";
import type { Subtree } from "../../model/subtree.ts";

/** Says where most of the time of the outermost calls of a table is the tracer's. */
export class TracerShare {
  private readonly overhead = new OverheadSum();
  private onCpuNs = 0;
  private hasOnlyReturns = false;

  add(call: Call): void {
    this.overhead.addCall(call);
    this.onCpuNs += call.onCpuNs;
    this.hasOnlyReturns ||= call.task.recording.hasOnlyReturns;
  }

  addSubtree({ task, calls, durationNs }: Subtree): void {
    this.overhead.add(task.recording, calls, calls - 1);
    this.onCpuNs += durationNs;
    this.hasOnlyReturns ||= task.recording.hasOnlyReturns;
  }

  /** Leaves a notice if that is so. `fn` is the function to suggest for a recording of true times. */
  remark(diagnostics: Diagnostics, fn: string | null): void {
    const share = (this.overhead.within(this.onCpuNs) ?? 0) / this.onCpuNs;
    // No call is all the tracer's.
    if (share > 0.5) diagnostics.notice("tracerShare", Math.min(99, Math.floor(100 * share)), fn);
    if (this.hasOnlyReturns) diagnostics.notice("onlyReturns");
  }
}
