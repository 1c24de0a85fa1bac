import type { Explanation } from "../../analysis/why/explanation.ts";
import type { SourceLines } from "../../model/source-lines.ts";
import { sourceText } from "../../model/source-lines.ts";
import type { Fn } from "../../model/symbols.ts";
import { fnName } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { callInfo } from "../export/call-info.ts";
import { noticeText } from "../notices.ts";
import { filtersFor } from "./call-filters.ts";
import { lockIn, namedWaker, namesOf, sleeperIn } from "./wait-phrases.ts";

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

/** An explanation as plain data. docs/why.md describes the fields. */
export function whyResult(explanation: Explanation, trace: Trace) {
  const { call, rows, count, p50Ns, causes, waits, waitCount, lockHint, failure, advice } = explanation;
  const { clock, sources } = trace;
  const parting = failure?.parting ?? null;
  return {
    function: fnName(call.fn),
    count,
    p50Ns,
    call: callInfo(call, trace),
    timestamp: call.startNs === null ? null : clock.format(call.startNs),
    leastNs: call.leastNs,
    causes: causes.map(({ path, top, extraNs, ns, typicalNs, seenIn, kind, calls, typicalCalls, isOffCpu }) => ({
      path: namesOf(path),
      top,
      extraNs: typicalNs === null ? null : extraNs,
      ns,
      typicalNs,
      seenIn,
      kind,
      calls,
      typicalCalls,
      offCpu: isOffCpu,
    })),
    waitCount,
    waits: waits.map(({ path, offCpuNs, wait, ranInstead, wokenBy }) => ({
      path: namesOf(path),
      startNs: clock.absoluteNs(wait?.fromNs ?? null),
      offCpuNs,
      sleptNs: wait?.sleptNs ?? null,
      runnableNs: wait?.runnableNs ?? null,
      preempted: wait?.wasPreempted ?? null,
      cpu: wait?.cpu ?? null,
      ranInstead,
      wokenBy: wokenBy.map(({ slept, ...waker }) => ({
        ...namedWaker(waker),
        slept: slept && { ns: slept.sleptNs, path: namesOf(slept.path) },
      })),
    })),
    lockHint: lockHint && { lock: lockHint.lock.name, caller: fnName(lockHint.caller), tasks: lockHint.tasks },
    parting: parting && {
      path: namesOf(parting.path),
      after: parting.after === undefined ? null : fnName(parting.after),
      only: namesOf(parting.only),
      instead: namesOf(parting.instead),
    },
    failure: failure && {
      error: trace.errorName(call.retval?.errno ?? 0),
      failed: failure.failed,
      succeeded: failure.succeeded,
      errorPath: namesOf(failure.errorPath),
    },
    advice: advice.map(noticeText),
    draw: filtersFor(call, failure === null ? rows : 0, clock),
    ...(sources && sourcesOf(explanation, sources)),
  };
}

export type Why = ReturnType<typeof whyResult>;
