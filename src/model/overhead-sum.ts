import { addKnown, type Call } from "./call.ts";
import type { Recording } from "./task.ts";

function nsOf(recording: Recording | null, insides: number, outsides: number): number | null {
  if (recording === null) return 0;
  const cost = recording.cost.get();
  return cost && insides * cost.insideNs + outsides * cost.outsideNs;
}

/** Adds up the tracer's cost of calls that come before that cost is known. */
export class OverheadSum {
  /** The recording whose calls `insides` and `outsides` count. */
  private recording: Recording | null = null;
  private insides = 0;
  private outsides = 0;
  /** The cost in other recordings, which have ended. Null where one of them cannot tell. */
  private earlierNs: number | null = 0;

  addCall({ task, descendants }: Call): void {
    this.add(task.recording, 1 + descendants, descendants);
  }

  /** Adds the cost inside the durations of `insides` calls, and what `outsides` calls add to their callers. */
  add(recording: Recording, insides: number, outsides: number): void {
    if (recording === this.recording) {
      this.insides += insides;
      this.outsides += outsides;
    } else if (this.recording?.cost.isFinal === false) {
      // A stage can hold a call until the next recording has begun.
      this.earlierNs = addKnown(this.earlierNs, nsOf(recording, insides, outsides));
    } else {
      this.earlierNs = this.allNs;
      this.recording = recording;
      this.insides = insides;
      this.outsides = outsides;
    }
  }

  merge({ recording, insides, outsides, earlierNs }: OverheadSum): void {
    if (recording !== null) this.add(recording, insides, outsides);
    this.earlierNs = addKnown(this.earlierNs, earlierNs);
  }

  /** The whole cost, but at most `onCpuNs`. Null where that, or the cost, is not known. */
  within(onCpuNs: number | null): number | null {
    const ns = this.allNs;
    return ns === null || onCpuNs === null || this.recording === null
      ? null
      : Math.round(Math.max(0, Math.min(ns, onCpuNs)));
  }

  private get allNs(): number | null {
    return addKnown(this.earlierNs, nsOf(this.recording, this.insides, this.outsides));
  }
}
