import { nearNames } from "../../base/suggest.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { CallTap } from "../../model/call-sink.ts";
import type { Notice } from "../../model/notices.ts";
import { HAS_RETVAL } from "../../model/record-batch.ts";
import type { CallHead, Subtree } from "../../model/subtree.ts";
import { functionMatcher } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { commMatcher } from "./comm-matcher.ts";
import type { Filters } from "./filter-options.ts";

/** Null where some function of the trace matches. */
export function unmatchedFunction(trace: Trace, flag: string, glob: string): Notice | null {
  const functions = [...trace.symbols.all()];
  if (functions.some(functionMatcher([glob]))) return null;
  return [
    "noSuchFunction",
    flag,
    glob,
    nearNames(
      glob,
      functions.map(({ name }) => name),
    ),
  ];
}

/** Watches what goes into the filters, to say at the end which of them matched nothing, and why. */
export class FilterAdvice extends CallTap {
  private readonly pids = new Set<number | null>();
  private readonly cpus = new Set<number | null>();
  private readonly comms = new Set<string>();
  private hasRetvals = false;
  /** Null while no call was inside another. */
  private hasInnerRetvals: boolean | null = null;
  private hasDurations = false;

  constructor(
    private readonly trace: Trace,
    private readonly filters: Filters,
    private readonly passed: { readonly calls: number },
    next: CallSink,
  ) {
    super(next);
  }

  override leave(call: Call, level: number): void {
    this.see(call);
    this.next.leave(call, level);
  }

  override leaf(call: Call, level: number): void {
    this.see(call);
    this.next.leaf(call, level);
  }

  override subtree(tree: Subtree, level: number): void {
    this.seeParts(tree, (tree.flags & HAS_RETVAL) !== 0, true, true);
    this.next.subtree(tree, level);
  }

  override finish(): void {
    this.next.finish();
    if (!this.trace.diagnostics.hasRecords || this.trace.hasEnough || this.trace.profile.size > 0) return;
    const advice = [...this.advise()].filter((notice) => notice !== null);
    if (advice.length === 0 && this.passed.calls === 0) advice.push(["noMatch"]);
    for (const notice of advice) this.trace.diagnostics.notice(...notice);
  }

  private see(call: Call): void {
    this.seeParts(call, call.retval !== null, call.outer !== null, call.durationNs !== null);
  }

  private seeParts({ task, cpu, comm }: CallHead, hasRetval: boolean, isInner: boolean, hasDuration: boolean): void {
    if (this.filters.pid !== undefined) this.pids.add(task.pid);
    if (this.filters.cpu !== undefined) this.cpus.add(cpu);
    if (this.filters.comm !== undefined) this.comms.add(comm ?? task.comm ?? "");
    this.hasRetvals ||= hasRetval;
    if (isInner) this.hasInnerRetvals = this.hasInnerRetvals === true || hasRetval;
    this.hasDurations ||= hasDuration;
  }

  private *advise(): Generator<Notice | null> {
    const { filters, trace, comms } = this;
    const lists = { "-F": filters.function, "-N": filters.notrace, "-H": filters.hide, "-C": filters.caller };
    for (const [flag, globs] of Object.entries(lists))
      for (const glob of globs ?? []) yield unmatchedFunction(trace, flag, glob);
    comms.delete("");
    for (const glob of filters.comm ?? []) {
      if (![...comms].some(commMatcher(glob, trace.diagnostics))) yield ["noSuchTask", glob, nearNames(glob, comms)];
    }
    yield unmatchedNumbers("pid", filters.pid, this.pids);
    yield unmatchedNumbers("cpu", filters.cpu, this.cpus);
    if (filters.range !== undefined && trace.clock.firstNs === null) yield ["rangeWithoutTimes"];
    if (filters.errors !== undefined && !this.hasRetvals) yield ["errorsWithoutResults"];
    else if (filters.errors !== undefined && this.hasInnerRetvals === false && this.passed.calls > 0)
      yield ["outermostResults"];
    if ((filters.minTimeNs ?? filters.slowest) !== undefined && !this.hasDurations) yield ["timeWithoutDurations"];
  }
}

function unmatchedNumbers(
  noun: "pid" | "cpu",
  wanted: readonly number[] | undefined,
  seen: ReadonlySet<number | null>,
): Notice | null {
  if (!wanted?.length || wanted.some((number) => seen.has(number))) return null;
  return ["noSuchNumber", noun, [...seen].filter((number) => number !== null).sort((a, b) => a - b)];
}

const FILTERED_OUT: readonly Notice[0][] = [
  "noSuchFunction",
  "noSuchTask",
  "noSuchNumber",
  "noSuchField",
  "noMatch",
  "rangeWithoutTimes",
  "errorsWithoutResults",
  "timeWithoutDurations",
];

/** For a table without rows, unless a filter has said why. */
export function explainNoCalls({ diagnostics, symbols, profile }: Trace): void {
  const kinds = diagnostics.notices().map(([kind]) => kind);
  if (kinds.includes("branchesWithoutFlags") || kinds.includes("asyncSlices")) return;
  const isFiltered = symbols.count > 0 && kinds.some((kind) => FILTERED_OUT.includes(kind));
  if (diagnostics.hasRecords && !isFiltered) diagnostics.notice(profile.size > 0 ? "onlyProfile" : "onlyEvents");
}
