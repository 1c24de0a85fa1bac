import { suggest } from "../../base/suggest.ts";
import type { Call } from "../../model/call.ts";
import { type CallSink, CallStage } from "../../model/call-sink.ts";
import { functionMatcher } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { commMatcher } from "./comm-matcher.ts";
import type { Filters } from "./filter-options.ts";

/** Null where some function of the trace matches. */
export function unmatchedFunction(trace: Trace, flag: string, glob: string): string | null {
  const functions = [...trace.symbols.all()];
  if (functions.some(functionMatcher([glob]))) return null;
  return `${flag} ${glob} matches no function in the trace${suggest(
    glob,
    functions.map(({ name }) => name),
  )}`;
}

/** Watches what goes into the filters, to say at the end which of them matched nothing, and why. */
export class FilterAdvice extends CallStage {
  private readonly trace: Trace;
  private readonly filters: Filters;
  private readonly passed: { readonly calls: number };
  private readonly pids = new Set<number | null>();
  private readonly cpus = new Set<number | null>();
  private readonly comms = new Set<string>();
  private hasRetvals = false;
  private hasDurations = false;

  constructor(trace: Trace, filters: Filters, passed: { readonly calls: number }, next: CallSink) {
    super(next);
    this.trace = trace;
    this.filters = filters;
    this.passed = passed;
  }

  override leave(call: Call, level: number): void {
    this.see(call);
    this.next.leave(call, level);
  }

  override leaf(call: Call, level: number): void {
    this.see(call);
    this.next.leaf(call, level);
  }

  override finish(): void {
    this.next.finish();
    if (!this.trace.diagnostics.hasRecords || this.trace.hasEnough) return;
    const advice = [...this.advise()].filter((line) => line !== null);
    if (advice.length === 0 && this.passed.calls === 0) advice.push("no call matches the filters");
    for (const line of advice) this.trace.diagnostics.notices.add(line);
  }

  private see(call: Call): void {
    if (this.filters.pid !== undefined) this.pids.add(call.task.pid);
    if (this.filters.cpu !== undefined) this.cpus.add(call.cpu);
    if (this.filters.comm !== undefined) this.comms.add(call.comm ?? call.task.comm ?? "");
    this.hasRetvals ||= call.retval !== null;
    this.hasDurations ||= call.durationNs !== null;
  }

  private *advise(): Generator<string | null> {
    const { filters, trace, comms } = this;
    const lists = { "-F": filters.function, "-N": filters.notrace, "-H": filters.hide, "-C": filters.caller };
    for (const [flag, globs] of Object.entries(lists))
      for (const glob of globs ?? []) yield unmatchedFunction(trace, flag, glob);
    comms.delete("");
    for (const glob of filters.comm ?? []) {
      if (![...comms].some(commMatcher(glob, trace.diagnostics)))
        yield `--comm ${glob} matches no task in the trace${suggest(glob, comms)}`;
    }
    yield unmatchedNumbers("pid", filters.pid, this.pids);
    yield unmatchedNumbers("cpu", filters.cpu, this.cpus);
    if (filters.range !== undefined && trace.clock.firstNs === null) {
      yield "--range matches nothing, as the trace has no timestamps; record with funcgraph-abstime";
    }
    if (filters.errors !== undefined && !this.hasRetvals) {
      yield "--errors matches nothing, as the trace has no return values; record with funcgraph-retval, or the event raw_syscalls:sys_exit";
    }
    if ((filters.minTimeNs ?? filters.slowest) !== undefined && !this.hasDurations) {
      yield "no call matches a filter on time, as the trace has no durations";
    }
  }
}

function unmatchedNumbers(
  noun: string,
  wanted: readonly number[] | undefined,
  seen: ReadonlySet<number | null>,
): string | null {
  if (wanted === undefined || wanted.length === 0 || wanted.some((number) => seen.has(number))) return null;
  const known = [...seen].filter((number) => number !== null).sort((a, b) => a - b);
  const list =
    known.length === 0
      ? `it names no ${noun}`
      : `it has ${known.slice(0, 12).join(", ")}${known.length > 12 ? ", ..." : ""}`;
  return `--${noun} matches no call in the trace; ${list}`;
}

/** For a table without rows, unless a filter or the reader has said why. */
export function explainNoCalls({ diagnostics, symbols }: Trace): void {
  if (!diagnostics.hasRecords || (diagnostics.notices.size > 0 && symbols.count > 0)) return;
  diagnostics.notices.add(
    "the table is empty, as the trace has events but no function calls; record with function_graph, or time the events with `fgraph latency`",
  );
}
