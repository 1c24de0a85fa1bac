// What `fgraph why` says of the selection, by its own code.

import type { WaitEvidence } from "../analysis/events/wait-evidence.ts";
import type { PathStep } from "../analysis/why/critical-path.ts";
import { CriticalPath } from "../analysis/why/critical-path.ts";
import { explain } from "../analysis/why/explanation.ts";
import type { Span } from "../analysis/why/reason.ts";
import { explainTask } from "../analysis/why/task-account.ts";
import { TraceError } from "../base/errors.ts";
import { ByteBuffer } from "../output/byte-buffer.ts";
import { NAME_A_TASK, taskLines, taskResult } from "../output/why/task-text.ts";
import { NO_OTHER_CALL, whyLines, whyResult } from "../output/why/why-text.ts";
import { excerptGraph } from "../run/create-graph.ts";
import type { PackedTrace } from "./packed-trace.ts";

const MAIL_LINES = 40;
const LAYOUT = { unit: "auto", width: null } as const;

export interface Answer {
  readonly lines: readonly string[];
  /** The task and the time that it accounts for, and its steps to other tasks. Null without timestamps. */
  readonly path:
    | (Span & { readonly pid: number; readonly evidence: WaitEvidence; readonly steps: readonly PathStep[] })
    | null;
}

function pathOf(pid: number, span: Span, evidence: WaitEvidence): NonNullable<Answer["path"]> {
  const steps: PathStep[] = [];
  if (Number.isFinite(evidence.endNs)) new CriticalPath(evidence, steps).partsOf(pid, span.fromNs, span.toNs);
  return { ...span, pid, steps, evidence };
}

export function callAnswer(packed: PackedTrace, row: number): Answer {
  const [{ trace, head }, call, byRecording] = [packed, packed.storedAt(row), packed.evidence()];
  const calls = packed.rowsOf(call.fn).map((one) => packed.storedAt(one));
  // Without the short calls, the others' median would be wrong, and so would the paths that they have in common.
  const explained = explain(call, head.lacksCalls ? [call] : calls, byRecording, false);
  const { account, leastNs } = explained;
  const timed =
    leastNs === 0 ? ["The trace has no time for this call."] : whyLines(whyResult(explained, trace), LAYOUT);
  const failed =
    call.errno === null || head.lacksCalls
      ? []
      : ["", ...whyLines(whyResult(explain(call, calls, byRecording, true), trace), LAYOUT)];
  const [{ placedStartNs: fromNs }, { task }] = [call, call.calls];
  const hasPath = task.pid && fromNs !== null && account !== null && !call.inIrq;
  return {
    lines: [...timed.map((line) => (head.lacksCalls ? line.replace(NO_OTHER_CALL, "").trimEnd() : line)), ...failed],
    path: hasPath ? pathOf(task.pid as number, { fromNs, toNs: fromNs + account.ns }, byRecording.of(task)) : null,
  };
}

/** For the task with this pid, or else for the one that was recorded. */
export function taskAnswer(packed: PackedTrace, pid: number | null): Answer {
  const all = packed.evidence().all();
  const evidence =
    all.find(({ schedule }) => (pid === null ? schedule.cpus : schedule.eventsOf(pid)).length > 0) ?? all[0];
  try {
    const explained = explainTask(pid === null ? {} : { pid: [pid] }, evidence, packed.trace);
    const { account, span } = explained;
    const lines = taskLines(taskResult(explained, packed.trace), LAYOUT, []).map((line) =>
      line === NAME_A_TASK ? CHOOSE_A_TASK : line,
    );
    return { lines, path: account?.pid && evidence ? pathOf(account.pid, span, evidence) : null };
  } catch (error) {
    if (!(error instanceof TraceError)) throw error;
    return {
      lines: [pid === null ? CHOOSE_A_TASK : "The trace does not have the scheduler's events of this task."],
      path: null,
    };
  }
}

const CHOOSE_A_TASK = "For the time of one task, select its name on the timeline.";

/** The call as `--mail --max-lines 40` prints it. */
export function mailExcerpt(packed: PackedTrace, row: number): string {
  const out = new ByteBuffer();
  const { sink } = excerptGraph(packed.trace, { mail: true, maxLines: MAIL_LINES }, out);
  const call = packed.storedAt(row);
  call.replay(sink, 0, call.restore().outer);
  sink.finish();
  return out.contents().toString();
}
