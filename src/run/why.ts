import { unmatchedFunction } from "../analysis/filter/filter-advice.ts";
import { type Instant, resolveInstant } from "../analysis/filter/filter-options.ts";
import { Selection } from "../analysis/filter/selection.ts";
import type { StoredCall } from "../analysis/store/stored-call.ts";
import { type Explanation, errnoOf, explain } from "../analysis/why/explanation.ts";
import { plural } from "../base/duration.ts";
import { TraceError } from "../base/errors.ts";
import { errnoNamed } from "../kernel/errno.ts";
import type { RecordSink } from "../model/record-batch.ts";
import { functionMatcher, labelOf } from "../model/symbols.ts";
import type { CallOptions } from "./call-pipeline.ts";
import { StoredTrace } from "./stored-trace.ts";

export interface Question {
  /** A glob. Where it matches several functions, the chosen call is set against those of its own. */
  readonly function: string;
  readonly at?: Instant | undefined;
  /** Names of errors, or none for any. Undefined asks about time. */
  readonly errors?: readonly string[] | undefined;
}

/** Keeps the calls of one function while a trace is read, and then explains one of them. */
export class Why {
  readonly stored = new StoredTrace("narrow the trace with -p, --comm, -r or -D");
  readonly records: RecordSink;
  private readonly question: Question;

  constructor(question: Question, options: CallOptions) {
    const matches = functionMatcher([question.function]);
    const kept = new Selection({ selects: (call) => matches(call.fn) }, this.stored.store);
    this.question = question;
    this.records = this.stored.pipeline(
      { ...options, errors: undefined, needsResults: question.errors !== undefined },
      kept,
    );
  }

  answer(): { explanation: Explanation; chosen: StoredCall } {
    const { store, trace } = this.stored;
    const { function: glob, errors } = this.question;
    const calls = store.roots().filter(({ isNote }) => !isNote);
    if (calls.length === 0)
      throw new TraceError(unmatchedFunction(trace, "why", glob) ?? `no call of ${glob} passes the filters`);
    const chosen =
      errors === undefined ? this.slowest(this.atTime(calls)) : this.firstFailed(this.atTime(calls), errors);
    const own = calls.filter(({ fn }) => fn === chosen.fn);
    if (own.length < calls.length)
      trace.diagnostics.notices.add(`${glob} matches several functions; this is about ${labelOf(chosen.fn)}`);
    return { explanation: explain(chosen, own, this.stored, errors !== undefined), chosen };
  }

  private atTime(calls: StoredCall[]): StoredCall[] {
    const { at, function: glob } = this.question;
    const { clock } = this.stored.trace;
    if (at === undefined) return calls;
    if (clock.firstNs === null) throw new TraceError("--at needs timestamps; record with funcgraph-abstime");
    const timeNs = resolveInstant(at, clock);
    // A printed timestamp has lost its nanoseconds.
    const begun = calls.filter(
      ({ placedStartNs }) => placedStartNs !== null && placedStartNs >= timeNs && placedStartNs < timeNs + 1000,
    );
    const found = begun.length > 0 ? begun : calls.filter((call) => call.contains(timeNs));
    if (found.length === 0) throw new TraceError(`no call of ${glob} was running at ${clock.format(timeNs)}`);
    return found;
  }

  private slowest(calls: readonly StoredCall[]): StoredCall {
    const timed = calls.filter(({ durationNs }) => durationNs !== null);
    const chosen = (timed.length > 0 ? timed : calls).reduce((a, b) => (b.leastNs > a.leastNs ? b : a));
    const { function: glob } = this.question;
    if (chosen.leastNs === 0)
      throw new TraceError(
        `no call of ${glob} has a duration; record it with function_graph, or with probes on its entry and return`,
      );
    if (timed.length < calls.length && timed.length > 0) {
      this.stored.trace.diagnostics.notices.add(
        `${plural(calls.length - timed.length, "call")} of ${glob} did not return within the trace, and may be slower still`,
      );
    }
    return chosen;
  }

  private firstFailed(calls: readonly StoredCall[], errors: readonly string[]): StoredCall {
    const wanted = errors.map(errnoNamed);
    const { function: glob } = this.question;
    const errnos = calls.map(errnoOf);
    const failed = calls.filter(
      (_, index) => errnos[index] !== null && (wanted.length === 0 || wanted.includes(errnos[index] ?? 0)),
    );
    if (failed.length > 0) return failed.reduce((a, b) => ((b.placedStartNs ?? 0) < (a.placedStartNs ?? 0) ? b : a));
    if (calls.every(({ retval }) => retval === null)) {
      throw new TraceError(
        `no call of ${glob} has a result; record with funcgraph-retval or, for an outermost call, the event raw_syscalls:sys_exit`,
      );
    }
    const others = [...new Set(errnos)].flatMap((errno) => (errno === null ? [] : this.stored.trace.errorName(errno)));
    throw new TraceError(
      `no call of ${glob} failed${others.length > 0 ? ` with ${errors.join(" or ")}; there is ${others.join(", ")}` : ""}`,
    );
  }
}
