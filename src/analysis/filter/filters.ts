import { UsageError } from "../../base/errors.ts";
import { errnoNamed } from "../../kernel/errno.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { CallTap } from "../../model/call-sink.ts";
import type { Clock } from "../../model/clock.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import { DEFAULT_MAX_HELD } from "../../model/limits.ts";
import { isLoss, type Note } from "../../model/note.ts";
import type { CallHead, Subtree } from "../../model/subtree.ts";
import { functionMatcher } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { commMatcher } from "./comm-matcher.ts";
import { ErrorPaths } from "./error-paths.ts";
import { FilterAdvice } from "./filter-advice.ts";
import { type Filters, type Instant, resolveRange } from "./filter-options.ts";
import { KeepWithCallers } from "./keep-with-callers.ts";
import { MatchingCalls } from "./matching-calls.ts";
import { Selection } from "./selection.ts";
import { Slowest } from "./slowest.ts";
import { Typical } from "./typical.ts";

const given = <Item>(list: readonly Item[] | undefined): list is readonly Item[] =>
  list !== undefined && list.length > 0;

/** Puts the filters before `sink`. Without any, it gives `sink` itself. */
export function applyFilters(
  trace: Trace,
  filters: Filters & { readonly maxHeld?: number | undefined; readonly within?: readonly string[] | undefined },
  sink: CallSink,
): CallSink {
  const { caller, minTimeNs, range, errors, slowest, when, count } = filters;
  const maxHeld = filters.maxHeld ?? DEFAULT_MAX_HELD;
  const isChosen = given(filters.function) ? functionMatcher(filters.function) : null;
  const isRival = (call: Call): boolean =>
    isChosen?.(call.fn) ?? (slowest !== undefined || call.outer?.entry === "inferred");
  if (filters.typical && slowest !== undefined) throw new UsageError("--typical does not go with --slowest");
  // In the order in which calls pass through them.
  const stages: ((next: CallSink) => CallSink)[] = [];
  if (given(filters.within)) stages.push((next) => selectCalls({ function: filters.within }, trace.diagnostics, next));
  if (
    [filters.function, filters.notrace, filters.pid, filters.comm, filters.cpu].some((list) => list?.length) ||
    filters.noIrqs
  ) {
    stages.push((next) => selectCalls(filters, trace.diagnostics, next));
  }
  if ((when ?? count) !== undefined) stages.push((next) => new MatchingCalls(trace, filters, maxHeld, next));
  if (errors !== undefined)
    stages.push((next) => new ErrorPaths(given(errors) ? new Set(errors.map(errnoNamed)) : null, maxHeld, next));
  if (range !== undefined) stages.push((next) => selectRange(trace.clock, range.from, range.to, next));
  if (minTimeNs !== undefined)
    stages.push(
      (next) =>
        new KeepWithCallers(
          (call) => call.leastNs >= minTimeNs,
          isLoss,
          next,
          (tree) => tree.durationNs < minTimeNs,
        ),
    );
  if (given(caller)) {
    const isTarget = functionMatcher(caller);
    stages.push(
      (next) =>
        new KeepWithCallers(
          (call) => isTarget(call.fn),
          () => false,
          next,
        ),
    );
  }
  if (given(filters.hide) || filters.depth !== undefined) stages.push((next) => reshape(filters, next));
  if (slowest !== undefined) stages.push((next) => new Slowest(slowest, isRival, maxHeld, next));
  if (filters.typical) stages.push((next) => new Typical(isRival, maxHeld, next));
  if (stages.length === 0) return sink;

  const counter = new CallCounter(sink);
  return new FilterAdvice(
    trace,
    filters,
    counter,
    stages.reduceRight<CallSink>((next, stage) => stage(next), counter),
  );
}

class CallCounter extends CallTap {
  calls = 0;

  override leaf(call: Call, level: number): void {
    this.calls++;
    this.next.leaf(call, level);
  }

  override subtree(tree: Subtree, level: number): void {
    this.calls += tree.calls;
    this.next.subtree(tree, level);
  }

  override enter(call: Call, level: number): void {
    this.calls++;
    this.next.enter(call, level);
  }
}

function selectCalls(
  { function: only, notrace, pid, comm, cpu, noIrqs }: Filters,
  diagnostics: Diagnostics,
  next: CallSink,
): CallSink {
  const isSelected = functionMatcher(only ?? []);
  const isUntraced = functionMatcher(notrace ?? []);
  const comms = comm?.map((glob) => commMatcher(glob, diagnostics));
  const cpus = new Set<number | null>(cpu);
  const isOfTask = ({ task, comm: ownComm }: CallHead | Note): boolean => {
    const name = ownComm ?? task.comm;
    if (given(pid) && (task.pid === null || !pid.includes(task.pid))) return false;
    return !given(comms) || (name !== null && comms.some((matches) => matches(name)));
  };
  const isOnCpu = (subject: CallHead | Note): boolean => cpus.size === 0 || cpus.has(subject.cpu);
  return new Selection(
    {
      drops: (call) => isUntraced(call.fn) || (noIrqs === true && call.inIrq),
      selects: given(only) ? (call) => isSelected(call.fn) : undefined,
      // A task can change its CPU and even its name inside a call, so each call is judged by itself.
      hides: (call) => !isOfTask(call) || !isOnCpu(call),
      keepsNote: (note) => isOfTask(note) && isOnCpu(note) && !(noIrqs && note.inIrq),
    },
    next,
  );
}

function reshape({ hide = [], depth = Number.POSITIVE_INFINITY }: Filters, next: CallSink): CallSink {
  const isHidden = functionMatcher(hide);
  return new Selection(
    {
      drops: (_, level) => level >= depth,
      hides: (call) => isHidden(call.fn),
      keepsNote: (note, level) => level < depth || isLoss(note),
    },
    next,
  );
}

function selectRange(clock: Clock, from: Instant | undefined, to: Instant | undefined, next: CallSink): CallSink {
  // Known only once the trace has shown a time.
  let span: readonly [number, number] | null = null;
  const overlaps = (startNs: number | null, lengthNs: number): boolean => {
    if (startNs === null) return false;
    span ??= resolveRange({ from, to }, clock);
    return startNs <= span[1] && startNs + lengthNs >= span[0];
  };
  return new KeepWithCallers(
    (call) => overlaps(call.placedStartNs, call.exit === "open" ? Number.POSITIVE_INFINITY : call.leastNs),
    (note) => overlaps(note.timeNs, 0),
    next,
  );
}
