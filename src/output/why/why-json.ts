import type { Explanation } from "../../analysis/why/explanation.ts";
import { sourceText } from "../../model/source-lines.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { callInfo } from "../export/call-info.ts";
import { whySources } from "./why-sources.ts";

const namesOf = (path: readonly (Fn | null)[]): string[] => path.map(fnName);

/** docs/why.md describes the fields. */
export function whyJson(explanation: Explanation, trace: Trace): object {
  const { call, count, p50Ns, causes, waits, lockHint, failure, advice } = explanation;
  const { clock, sources } = trace;
  const parting = failure?.parting ?? null;
  return {
    function: fnName(call.fn),
    count,
    p50Ns,
    call: callInfo(call, trace),
    causes: causes.map(({ path, extraNs, ns, typicalNs, seenIn, kind, calls, typicalCalls, isOffCpu }) => ({
      path: namesOf(path),
      extraNs: typicalNs === null ? null : extraNs,
      ns,
      typicalNs,
      seenIn,
      kind,
      calls,
      typicalCalls,
      offCpu: isOffCpu,
    })),
    waits: waits.map(({ path, offCpuNs, wait, ranInstead, wokenBy }) => ({
      path: namesOf(path),
      startNs: clock.absoluteNs(wait?.fromNs ?? null),
      offCpuNs,
      sleptNs: wait?.sleptNs ?? null,
      runnableNs: wait?.runnableNs ?? null,
      ranInstead,
      wokenBy: wokenBy.map(({ pid, comm, path: place, interrupt }) => ({ pid, comm, path: namesOf(place), interrupt })),
    })),
    lockHint: lockHint && { lock: lockHint.lock.name, caller: fnName(lockHint.caller), tasks: lockHint.tasks },
    parting: parting && {
      path: namesOf(parting.path),
      after: parting.after === undefined ? null : fnName(parting.after),
      only: namesOf(parting.only),
      instead: namesOf(parting.instead),
    },
    failure: failure && { failed: failure.failed, succeeded: failure.succeeded, errorPath: namesOf(failure.errorPath) },
    advice,
    ...(sources && {
      sources: Object.fromEntries(whySources(explanation, sources).map(([name, line]) => [name, sourceText(line)])),
    }),
  };
}
