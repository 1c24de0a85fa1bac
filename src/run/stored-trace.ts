import { Schedule } from "../analysis/events/schedule.ts";
import { CallStore } from "../analysis/store/call-store.ts";
import type { OtherTasks } from "../analysis/why/explanation.ts";
import { LongCalls } from "../analysis/why/long-calls.ts";
import { type CallSink, NoteTap } from "../model/call-sink.ts";
import type { RecordSink } from "../model/record-batch.ts";
import { Trace } from "../model/trace.ts";
import { type CallOptions, callPipeline } from "./call-pipeline.ts";

const MAX_SCHEDULER_EVENTS = 1_000_000;

/** A trace that is kept, to be asked questions: the calls that pass the filters, and what all tasks did meanwhile. */
export class StoredTrace implements OtherTasks {
  readonly trace = new Trace();
  readonly schedule = new Schedule(this.trace, MAX_SCHEDULER_EVENTS);
  readonly longCalls = new LongCalls();
  readonly store: CallStore;

  /** `advice` says how to get by with fewer calls. */
  constructor(advice: string) {
    this.store = new CallStore(this.trace.symbols, advice);
  }

  /** `sink` takes the filtered calls, and must pass those to keep on to the store. */
  pipeline(options: CallOptions, sink: CallSink = this.store): RecordSink {
    const tap = (next: CallSink): CallSink => new NoteTap((note) => this.schedule.add(note), this.longCalls.tap(next));
    return callPipeline(this.trace, options, sink, { tap });
  }
}
