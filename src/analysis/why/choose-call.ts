import { TraceError } from "../../base/errors.ts";
import { errnoNamed } from "../../kernel/errno.ts";
import type { Trace } from "../../model/trace.ts";
import type { WaitEvidenceByRecording } from "../events/wait-evidence.ts";
import { type Instant, resolveInstant } from "../filter/time-range.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { heaviestOf } from "../tree/walks.ts";
import { byWork } from "./failure.ts";
import { lengthOf, wayOutOf } from "./way-out.ts";

// Which call of a function is explained. `glob` is the function as the user named it.

export function runningAt(calls: StoredCall[], at: Instant, glob: string, { clock }: Trace): StoredCall[] {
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

/** A call that never returned is the slowest if it has been asleep for longer than any other took. */
export function slowestOf(
  calls: readonly StoredCall[],
  glob: string,
  { diagnostics }: Trace,
  waitEvidence: WaitEvidenceByRecording,
): StoredCall {
  const timed = calls.filter(({ durationNs }) => durationNs !== null);
  const rivals = calls.flatMap((call) => {
    const [evidence, { pid }] = [waitEvidence.of(call.calls.task), call.calls.task];
    const endNs = call.durationNs === null ? evidence.lastSeenNs(pid, call.placedStartNs) : evidence.endNs;
    const lastWait = pid && call.calls.isOpen(call.row) ? evidence.lifeOf(pid).at(endNs)?.wait : null;
    const isStuck = lastWait?.isLast === true && lastWait.fromNs >= (call.placedStartNs ?? endNs);
    return call.durationNs !== null || isStuck || timed.length === 0
      ? { call, weightNs: call.calls.lastedNs(call.row, endNs) + lengthOf(wayOutOf(call, evidence)) }
      : [];
  });
  const chosen = heaviestOf(rivals);
  if (!chosen?.weightNs)
    throw new TraceError(
      `no call of ${glob} has a duration; that takes function_graph with funcgraph-duration on, or probes on its entry and return`,
    );
  // Any recording ends in some calls that have only just begun.
  const isYoung = ({ calls: rows, row, placedStartNs }: StoredCall): boolean =>
    placedStartNs !== null &&
    rows.isOpen(row) &&
    2 * rows.lastedNs(row, waitEvidence.of(rows.task).endNs) < chosen.weightNs;
  const mayBeSlower = (call: StoredCall): boolean =>
    call.durationNs === null && call !== chosen.call && call.restore().exit !== "exited" && !isYoung(call);
  const others = calls.filter(mayBeSlower).length;
  if (others > 0 && timed.length > 0) diagnostics.notice("unreturnedCalls", others, glob);
  return chosen.call;
}

/** `errors` are names such as EEXIST, or none for any. */
export function firstFailed(
  calls: readonly StoredCall[],
  errors: readonly string[],
  glob: string,
  trace: Trace,
): StoredCall {
  const wanted = errors.map(errnoNamed);
  const failed = calls.filter(({ errno }) => errno !== null && (wanted.length === 0 || wanted.includes(errno)));
  if (failed.length > 0) return failed.reduce((a, b) => ((b.placedStartNs ?? 0) < (a.placedStartNs ?? 0) ? b : a));
  if (calls.every(({ retval }) => retval === null)) {
    const groups = byWork(calls.filter(({ durationNs }) => durationNs !== null));
    const odd = groups.at(-1)?.[0];
    if (odd !== undefined && groups.length > 1 && 2 * (groups[0]?.length ?? 0) > calls.length) return odd;
    throw new TraceError(
      `no call of ${glob} has a result; record with funcgraph-retval or, for an outermost call, the event raw_syscalls:sys_exit; \`fgraph -F ${glob}\` draws the calls`,
    );
  }
  const others = [...new Set(calls.flatMap(({ errno }) => (errno === null ? [] : trace.machine.errorName(errno))))];
  throw new TraceError(
    `no call of ${glob} failed${others.length > 0 ? ` with ${errors.join(" or ")}; there is ${others.join(", ")}` : ""}`,
  );
}
