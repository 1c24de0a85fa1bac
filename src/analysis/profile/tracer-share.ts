import { EMPTY_SUM } from "../../base/partial-sum.ts";
import type { Call } from "../../model/call.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import type { Subtree } from "../../model/subtree.ts";

/** Says where most of the time of the outermost calls of a table is the tracer's. */
export class TracerShare {
  private overheadNs = EMPTY_SUM;
  private onCpuNs = EMPTY_SUM;
  private hasOnlyReturns = false;

  add(call: Call): void {
    this.overheadNs += call.overheadNs ?? 0;
    this.onCpuNs += call.onCpuNs;
    this.hasOnlyReturns ||= call.task.recording.hasOnlyReturns;
  }

  addSubtree({ task, netNs, durationNs }: Subtree): void {
    this.overheadNs += durationNs - (netNs ?? durationNs);
    this.onCpuNs += durationNs;
    this.hasOnlyReturns ||= task.recording.hasOnlyReturns;
  }

  /** Leaves a notice if that is so. `fn` is the function to suggest for a recording of true times. */
  remark(diagnostics: Diagnostics, fn: string | null): void {
    const share = this.overheadNs / this.onCpuNs;
    // No call is all the tracer's.
    if (share > 0.5) diagnostics.notice("tracerShare", Math.min(99, Math.floor(100 * share)), fn);
    if (this.hasOnlyReturns) diagnostics.notice("onlyReturns");
  }
}
