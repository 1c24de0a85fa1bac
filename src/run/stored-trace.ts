import { WaitEvidenceByRecording } from "../analysis/events/wait-evidence.ts";
import { resolveRange } from "../analysis/filter/time-range.ts";
import { CallStore } from "../analysis/store/call-store.ts";
import { LimitError } from "../base/errors.ts";
import { Pager } from "../base/pager.ts";
import { lockUseOf } from "../kernel/roles.ts";
import type { Call } from "../model/call.ts";
import { CallConsumer, CallMapper, type CallSink, NoteTap } from "../model/call-sink.ts";
import { finishedCall } from "../model/expand.ts";
import { MAX_STORED_EVENTS } from "../model/limits.ts";
import type { Note } from "../model/note.ts";
import { FunctionTable, PerFunction } from "../model/per-function.ts";
import { ENTRY } from "../model/record-batch.ts";
import { Subtree } from "../model/subtree.ts";
import { fnName } from "../model/symbols.ts";
import { Trace } from "../model/trace.ts";
import { type CallOptions, callPipeline } from "./call-pipeline.ts";
import type { Pipeline } from "./read-inputs.ts";

/** A wait can be for something that began long before it. */
const MARGIN_NS = 10_000_000_000;

/** A trace that is kept, to be asked questions: the calls that pass the filters, and what all tasks did meanwhile. */
export class StoredTrace {
  readonly trace = new Trace();
  readonly waitEvidence = new WaitEvidenceByRecording(this.trace);
  /** The functions that have calls. Only `namesOnly` fills it. */
  readonly functions = new Set<string>();
  private readonly pager = new Pager();
  readonly store = new CallStore(this.trace, this.pager);

  /** Frees the temporary file. The store cannot be read afterwards. */
  close(): void {
    this.pager.close();
  }

  /** In place of the store, for a question that needs no calls. */
  namesOnly(): CallSink {
    const names = new PerFunction((fn) => this.functions.add(fnName(fn)));
    return onEachEnded((call) => names.get(call.fn));
  }

  /** `sink` takes the filtered calls, and must pass those to keep on to the store. */
  pipeline(options: CallOptions, sink: CallSink = this.store): Pipeline {
    const keep = (note: Note): void => {
      if (this.waitEvidence.isFull)
        throw new LimitError(
          `the trace has more than ${MAX_STORED_EVENTS.toLocaleString("en")} events to keep, which is the limit; narrow it with -r`,
        );
      this.waitEvidence.add(note);
    };
    const seeCall = (call: Call): void => this.waitEvidence.of(call.task).calls.add(call);
    return callPipeline(this.trace, options, sink, {
      tap: evidenceTap(this.trace, options, keep, seeCall),
      needsCost: true,
    });
  }
}

/** The stage that shows what explains waits. With `-r`, that is only the notes near the range. */
export function evidenceTap(
  { clock }: Trace,
  { range }: CallOptions,
  seeNote: (note: Note) => void,
  seeCall: (call: Call) => void,
): (next: CallSink) => CallSink {
  const seeIfNear = (note: Note): void => {
    if (range !== undefined && note.timeNs !== null) {
      const [fromNs, toNs] = resolveRange(range, clock);
      if (note.timeNs < fromNs - MARGIN_NS || note.timeNs > toNs + MARGIN_NS) return;
    }
    seeNote(note);
  };
  return (next) => new EvidenceTap(seeIfNear, seeCall, next);
}

const onEachEnded = (see: (call: Call) => void): CallSink =>
  new CallMapper((call, hasEnded) => {
    if (hasEnded) see(call);
    return call;
  }, new CallConsumer());

/** Shows each note and each ended call, before the filters. */
class EvidenceTap extends NoteTap {
  private readonly isOfLock = new FunctionTable((fn) => lockUseOf(fn.baseName) !== null);
  private hasSeenCall = false;

  constructor(
    seeNote: (note: Note) => void,
    private readonly seeCall: (call: Call) => void,
    next: CallSink,
  ) {
    super(seeNote, next);
  }

  protected override see(ended: Call | Subtree): void {
    if (!(ended instanceof Subtree)) {
      this.hasSeenCall = true;
      this.seeCall(ended);
    } else if (!this.hasSeenCall) {
      onEachEnded((call) => this.see(call)).subtree(ended, 0);
    } else if (ended.outer !== null) {
      // A subtree in no call has returned, and so holds no lock.
      this.seeLockCalls(ended);
    }
  }

  /** Shows only the calls that take or release a lock, each as if it were right in the call around the subtree. */
  private seeLockCalls(tree: Subtree): void {
    const { kind, next, fn, matchingRow } = tree.batch;
    const isOfLock = this.isOfLock.of(tree.symbols);
    for (let row = tree.first; row <= tree.last; row = next[row] as number) {
      const start = matchingRow[row] as number;
      if (kind[row] !== ENTRY && isOfLock[fn[start] as number] === 1)
        this.seeCall(finishedCall(tree, start, tree.outer));
    }
  }
}
