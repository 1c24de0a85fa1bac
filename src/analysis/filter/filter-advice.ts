import { nearNames } from "../../base/suggest.ts";
import type { Call } from "../../model/call.ts";
import type { CallSink } from "../../model/call-sink.ts";
import { CallTap } from "../../model/call-sink.ts";
import type { Notice } from "../../model/notices.ts";
import { explainsEmptyResult } from "../../model/notices.ts";
import { HAS_RETVAL } from "../../model/record-batch.ts";
import { Subtree } from "../../model/subtree.ts";
import { functionMatcher } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";

/** The notice that a glob after `flag` matches no function of the trace, or null where it does match one. */
export function unmatchedFunction(trace: Trace, flag: string, glob: string): Notice | null {
  const functions = [...trace.symbols.all()];
  if (functions.some(functionMatcher([glob]))) return null;
  const names = functions.map(({ name }) => name);
  return ["noSuchFunction", flag, glob, nearNames(glob, names)];
}

/** What the calls were like before the filters, to say why one of those matched nothing. */
export class UnfilteredCalls extends CallTap {
  readonly pids = new Set<number | null>();
  readonly cpus = new Set<number | null>();
  readonly comms = new Set<string>();
  hasRetvals = false;
  /** Whether a call inside another had a return value. Null while no call was inside another. */
  hasInnerRetvals: boolean | null = null;
  hasDurations = false;

  /** `onFinish` comes after all later stages have finished. */
  constructor(
    private readonly collectsPlaces: boolean,
    private readonly onFinish: (calls: UnfilteredCalls) => void,
    next: CallSink,
  ) {
    super(next);
  }

  override finish(): void {
    this.next.finish();
    this.onFinish(this);
  }

  protected override see(call: Call | Subtree): void {
    const hasRetval = call instanceof Subtree ? (call.flags & HAS_RETVAL) !== 0 : call.retval !== null;
    if (this.collectsPlaces) {
      const comm = call.comm ?? call.task.comm;
      this.pids.add(call.task.pid);
      this.cpus.add(call.cpu);
      if (comm) this.comms.add(comm);
    }
    this.hasRetvals ||= hasRetval;
    if (call.outer !== null) this.hasInnerRetvals = this.hasInnerRetvals === true || hasRetval;
    this.hasDurations ||= call.durationNs !== null;
  }
}

/** Stands behind the filters, and notes whether any call has passed them. */
export class PassedCalls extends CallTap {
  hasAny = false;

  protected override see(): void {
    this.hasAny = true;
  }
}

/** The notice that none of the `wanted` pids or CPUs has a call, or null where one has. */
export function unmatchedNumbers(
  noun: "pid" | "cpu",
  wanted: readonly number[],
  seen: ReadonlySet<number | null>,
): Notice | null {
  if (wanted.some((number) => seen.has(number))) return null;
  return ["noSuchNumber", noun, [...seen].filter((number) => number !== null).sort((a, b) => a - b)];
}

/** Says why a table has no rows, unless a filter has said so already. */
export function explainNoCalls({ diagnostics, symbols, profile }: Trace): void {
  const kinds = diagnostics.notices().map(([kind]) => kind);
  if (kinds.includes("branchesWithoutFlags") || kinds.includes("asyncSlices")) return;
  const isFiltered = symbols.count > 0 && diagnostics.notices().some(explainsEmptyResult);
  if (diagnostics.hasRecords && !isFiltered) diagnostics.notice(profile.size > 0 ? "onlyProfile" : "onlyEvents");
}
