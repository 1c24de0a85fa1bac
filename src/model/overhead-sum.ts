import type { Call } from "./call.ts";
import { addKnown } from "./call.ts";
import type { Recording } from "./recording.ts";

interface Counts {
  readonly recording: Recording;
  insides: number;
  outsides: number;
}

function nsOf(counts: Counts | null): number | null {
  if (counts === null) return 0;
  const cost = counts.recording.cost.get();
  return cost && counts.insides * cost.insideNs + counts.outsides * cost.outsideNs;
}

/** Adds up the tracer's cost of calls that come before that cost is known. */
export class OverheadSum {
  private latest: Counts | null = null;
  /** Calls of a recording can be added after the next has begun, whose cost must not be worked out before its end. */
  private previous: Counts | null = null;
  private earlierNs: number | null = 0;

  addCall({ task, descendants }: Call): void {
    this.add(task.recording, 1 + descendants, descendants);
  }

  /** `insides` calls were timed, and `outsides` were made. */
  add(recording: Recording, insides: number, outsides: number): void {
    let counts = this.latest?.recording === recording ? this.latest : this.previous;
    if (counts?.recording !== recording) {
      this.earlierNs = addKnown(this.earlierNs, nsOf(this.previous));
      this.previous = this.latest;
      counts = this.latest = { recording, insides: 0, outsides: 0 };
    }
    counts.insides += insides;
    counts.outsides += outsides;
  }

  merge({ latest, previous, earlierNs }: OverheadSum): void {
    for (const counts of [previous, latest])
      if (counts !== null) this.add(counts.recording, counts.insides, counts.outsides);
    this.earlierNs = addKnown(this.earlierNs, earlierNs);
  }

  /** It is never more than `onCpuNs`. Null where that, or the cost, is not known. */
  within(onCpuNs: number | null): number | null {
    const ns = addKnown(this.earlierNs, addKnown(nsOf(this.previous), nsOf(this.latest)));
    return ns === null || onCpuNs === null || this.latest === null
      ? null
      : Math.round(Math.max(0, Math.min(ns, onCpuNs)));
  }
}
