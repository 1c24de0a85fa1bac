import type { Call } from "./call.ts";
import { addKnown } from "./call.ts";
import type { Recording } from "./recording.ts";

/** Adds up the tracer's cost of calls that come before that cost is known. */
export class OverheadSum {
  private recording: Recording | null = null;
  private insides = 0;
  private outsides = 0;
  /** Of earlier recordings. */
  private earlierNs: number | null = 0;

  addCall({ task, descendants }: Call): void {
    this.add(task.recording, 1 + descendants, descendants);
  }

  /** `insides` calls were timed, and `outsides` were made. */
  add(recording: Recording, insides: number, outsides: number): void {
    if (recording !== this.recording) {
      this.earlierNs = this.ns;
      this.recording = recording;
      this.insides = this.outsides = 0;
    }
    this.insides += insides;
    this.outsides += outsides;
  }

  merge({ recording, insides, outsides, earlierNs }: OverheadSum): void {
    if (recording !== null) this.add(recording, insides, outsides);
    this.earlierNs = addKnown(this.earlierNs, earlierNs);
  }

  /** It is never more than `onCpuNs`. Null where that, or the cost, is not known. */
  within(onCpuNs: number | null): number | null {
    const { ns } = this;
    return ns === null || onCpuNs === null || this.recording === null
      ? null
      : Math.round(Math.max(0, Math.min(ns, onCpuNs)));
  }

  private get ns(): number | null {
    if (this.recording === null) return this.earlierNs;
    const cost = this.recording.cost.get();
    return cost && addKnown(this.earlierNs, this.insides * cost.insideNs + this.outsides * cost.outsideNs);
  }
}
