import { addKnown, type Call } from "../../model/call.ts";
import type { Omitted } from "../../model/call-marks.ts";

/** Counts what a view leaves out. */
export class OmittedTally implements Omitted {
  calls = 0;
  ns: number | null = 0;
  events = 0;
  interruptNs: number | null = 0;

  get isEmpty(): boolean {
    return this.calls + this.events === 0;
  }

  add(other: Omitted | null): this {
    if (other === null) return this;
    this.addCalls(other.calls, other.ns);
    this.events += other.events;
    this.interruptNs = addKnown(this.interruptNs, other.interruptNs);
    return this;
  }

  /** Counts calls that were left out. `ns` is the time of the outermost of them. */
  addCalls(calls: number, ns: number | null): void {
    this.calls += calls;
    this.ns = addKnown(this.ns, ns);
  }
}

/** `call`, saying that `omitted` has been left out of it too. */
export function withOmitted(call: Call, omitted: Omitted | null): Call {
  if (omitted === null) return call;
  return call.with({ omitted: call.omitted === null ? omitted : new OmittedTally().add(call.omitted).add(omitted) });
}
