import { TracerCost } from "./tracer-cost.ts";

/** An input can hold several recordings, and nothing reaches from one into another. Each task is of one. */
export class Recording {
  readonly cost = new TracerCost();
  /** As with tracing_thresh, so that short calls are missing. */
  hasOnlyReturns = false;
}
