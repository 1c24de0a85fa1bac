import type { Explanation } from "../../analysis/why/explanation.ts";
import { sleeperIn } from "../../analysis/why/paths.ts";
import type { ExplainedWait, Waits } from "../../analysis/why/waits.ts";
import type { Clock } from "../../model/clock.ts";
import { noticeText } from "../../model/notices.ts";
import { type SourceLines, sourceText } from "../../model/source-lines.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { callInfo } from "../export/call-info.ts";
import { filtersFor } from "./call-filters.ts";
import { lockIn, namesOf } from "./wait-phrases.ts";

const CAUSES_WITH_LINES = 3;

/** The place in a path that someone would open: who asked for the lock or the sleep, or else the innermost call. */
function decidingFunction(path: readonly (Fn | null)[]): Fn | null | undefined {
  const names = namesOf(path);
  return path[lockIn(names) > 0 ? lockIn(names) - 1 : names.lastIndexOf(sleeperIn(names))];
}

/** The functions that the answer turns on, with their lines. */
function sourcesOf({ call, causes, failure }: Explanation, sources: SourceLines) {
  const deciding =
    failure === null
      ? causes.slice(0, CAUSES_WITH_LINES).map(({ path }) => decidingFunction(path))
      : [failure.parting?.path.at(-1), ...(failure.parting?.only ?? []), failure.errorPath.at(-1)];
  const found = [...new Set([call.fn, ...deciding])].flatMap((fn) => {
    const line = sources.definitionOf(fn ?? null);
    return fn && line ? [[fn.name, line] as const] : [];
  });
  return {
    sources: Object.fromEntries(found.map(([name, line]) => [name, sourceText(line)])),
    sourceLines: Object.fromEntries(found),
  };
}

const waitResult = (
  { path, offCpuNs, wait, wasPreempted, alike, ranInstead, wokenBy, because }: ExplainedWait,
  clock: Clock,
) => ({
  path,
  startNs: clock.absoluteNs(wait?.state === null ? null : (wait?.fromNs ?? null)),
  offCpuNs,
  sleptNs: wait?.sleptNs ?? null,
  runnableNs: wait?.runnableNs ?? null,
  preempted: wasPreempted,
  ended: wait?.toNs !== null,
  alike,
  ranInstead,
  wokenBy: wokenBy.map(({ pid, comm, path: place, interrupt }) => ({ pid, comm, path: place, interrupt })),
  because,
});

export const waitsResult = ({ longest, count, ns }: Waits, clock: Clock) => ({
  waitCount: count,
  waitedNs: ns,
  waits: longest.map((wait) => waitResult(wait, clock)),
});

/** An explanation as plain data. docs/why.md describes the fields. */
export function findingsOf(explanation: Explanation, trace: Trace) {
  const { call, rows, count, p50Ns, causes, waits, account, isUsual, failure, advice } = explanation;
  const { clock, sources } = trace;
  const parting = failure?.parting ?? null;
  return {
    function: fnName(call.fn),
    count,
    p50Ns,
    call: callInfo(call, trace),
    timestamp: call.startNs === null ? null : clock.format(call.startNs),
    leastNs: explanation.leastNs,
    overheadNs: explanation.overheadNs,
    typicalOverheadNs: explanation.typicalOverheadNs,
    causes: causes.map(
      ({ path, top, lastNs, netExtraNs, extraNs, ns, typicalNs, seenIn, kind, calls, typicalCalls, isOffCpu }) => ({
        path: namesOf(path),
        top,
        lastNs,
        netExtraNs: explanation.overheadNs === null ? null : netExtraNs,
        extraNs: typicalNs === null ? null : extraNs,
        ns,
        typicalNs,
        seenIn,
        kind,
        calls,
        typicalCalls,
        offCpu: isOffCpu,
      }),
    ),
    wayOutNs: explanation.wayOutNs,
    standsOut: !isUsual,
    account,
    ...waitsResult(waits, clock),
    parting: parting && {
      path: namesOf(parting.path),
      after: parting.after === undefined ? null : fnName(parting.after),
      only: namesOf(parting.only),
      instead: namesOf(parting.instead),
    },
    failure: failure && {
      error: failure.errno === null ? null : trace.machine.errorName(failure.errno),
      failed: failure.failed,
      succeeded: failure.succeeded,
      errorPath: namesOf(failure.errorPath),
      turnedBack: {
        path: namesOf(failure.turnedBack.path),
        after: failure.turnedBack.after?.name ?? null,
        inferred: failure.turnedBack.isInferred,
      },
      messages: failure.messages,
    },
    advice: advice.map(noticeText),
    draw: filtersFor(call, failure === null ? rows : 0, clock),
    ...(sources && sourcesOf(explanation, sources)),
  };
}

export type Findings = ReturnType<typeof findingsOf>;
