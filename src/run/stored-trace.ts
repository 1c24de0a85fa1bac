import { WaitEvidenceByRecording } from "../analysis/events/wait-evidence.ts";
import { resolveRange } from "../analysis/filter/time-range.ts";
import { CallStore } from "../analysis/store/call-store.ts";
import { LimitError } from "../base/errors.ts";
import { Pager } from "../base/pager.ts";
import { type CallSink, NoteTap } from "../model/call-sink.ts";
import { MAX_STORED_EVENTS } from "../model/limits.ts";
import type { Note } from "../model/note.ts";
import { Trace } from "../model/trace.ts";
import { type CallOptions, callPipeline } from "./call-pipeline.ts";
import type { Pipeline } from "./read-inputs.ts";

/** A wait can be for something that began long before it. */
const MARGIN_NS = 10_000_000_000;

/** A trace that is kept, to be asked questions: the calls that pass the filters, and what all tasks did meanwhile. */
export class StoredTrace {
  readonly trace = new Trace();
  readonly waitEvidence = new WaitEvidenceByRecording(this.trace);
  private readonly pager = new Pager();
  readonly store = new CallStore(this.trace, this.pager);

  /** Frees the temporary file. The store cannot be read afterwards. */
  close(): void {
    this.pager.close();
  }

  /** `sink` takes the filtered calls, and must pass those to keep on to the store. */
  pipeline(options: CallOptions, sink: CallSink = this.store): Pipeline {
    const keep = (note: Note): void => {
      if (options.range !== undefined && note.timeNs !== null) {
        const [fromNs, toNs] = resolveRange(options.range, this.trace.clock);
        if (note.timeNs < fromNs - MARGIN_NS || note.timeNs > toNs + MARGIN_NS) return;
      }
      if (this.waitEvidence.isFull)
        throw new LimitError(
          `the trace has more than ${MAX_STORED_EVENTS.toLocaleString("en")} events to keep, which is the limit; narrow it with -r`,
        );
      this.waitEvidence.add(note);
    };
    return callPipeline(this.trace, options, sink, { tap: (next) => new NoteTap(keep, next), needsCost: true });
  }
}
