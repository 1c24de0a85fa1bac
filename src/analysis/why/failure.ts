import { isCleanUp, isPrintk } from "../../kernel/roles.ts";
import { type Fn, fnName } from "../../model/symbols.ts";
import type { StoredCall } from "../store/stored-call.ts";
import { errorPath } from "../tree/walks.ts";
import { type Parting, partingOf } from "./parting.ts";

export interface Failure {
  /** Null where the trace has no results, and the call was picked for being unlike the others. */
  readonly errno: number | null;
  readonly failed: number;
  readonly succeeded: number;
  readonly parting: Parting | null;
  /** The calls that returned the same error, down to the one that it arose in. */
  readonly errorPath: readonly (Fn | null)[];
  /** Down to the function that it turned back in, and the last call of that before its clean-up. */
  readonly turnedBack: {
    readonly path: readonly (Fn | null)[];
    readonly after: Fn | null;
    readonly isInferred: boolean;
  };
  /** What it wrote to the kernel's log, or the calls that did. */
  readonly messages: readonly string[];
}

const workOf = (call: StoredCall): StoredCall[] =>
  call.children().filter(({ inIrq, fn }) => inIrq === call.inIrq && fn?.role !== "noise" && !fn?.isPreemptionPoint);

const lastWorkOf = (call: StoredCall): StoredCall | undefined =>
  workOf(call).findLast(({ fn }) => !isCleanUp(fn?.baseName ?? ""));

/** Sorts calls by the functions that they call directly, the commonest first. */
export function byWork(calls: readonly StoredCall[]): StoredCall[][] {
  const groups = new Map<string, StoredCall[]>();
  for (const call of calls) {
    const key = [...new Set(workOf(call).map(({ fn }) => fn?.id))].join();
    groups
      .set(key, groups.get(key) ?? [])
      .get(key)
      ?.push(call);
  }
  return [...groups.values()].sort((a, b) => b.length - a.length);
}

function turningPointOf(chosen: StoredCall): Failure["turnedBack"] {
  const path = errorPath(chosen);
  const origin = path.at(-1) as StoredCall;
  const isInferred =
    chosen.errno === null || (workOf(origin).length > 0 && workOf(origin).every(({ retval }) => retval === null));
  if (isInferred) path.length = 1;
  // Without return values, the last real work that it did is the nearest that the trace gets.
  for (let last = isInferred ? lastWorkOf(chosen) : undefined; last !== undefined; last = lastWorkOf(last))
    path.push(last);
  return { path: path.map(({ fn }) => fn), after: isInferred ? null : (lastWorkOf(origin)?.fn ?? null), isInferred };
}

function messagesIn({ calls, row }: StoredCall): string[] {
  const [texts, printers] = [[] as string[], [] as string[]];
  for (let at = row + 1, end = calls.endOf(row); at < end; at++) {
    const content = calls.isNote(at) ? calls.noteAt(at).content : null;
    if (content?.kind === "event" && content.event.name === "console") texts.push(content.event.text);
    if (!isPrintk(calls.fnAt(at)?.baseName ?? "")) continue;
    const callers = calls.ancestorsOf(at).map((above) => calls.fnAt(above));
    if (!callers.some((fn) => isPrintk(fn?.baseName ?? "")))
      printers.push(`${fnName(calls.fnAt(at))}() in ${fnName(callers.at(-1))}`);
  }
  return texts.length > 0 ? texts : printers;
}

export function failureOf(chosen: StoredCall, calls: readonly StoredCall[]): Failure {
  const { errno } = chosen;
  const successes =
    errno === null ? (byWork(calls)[0] ?? []) : calls.filter(({ retval }) => retval !== null && retval.errno === null);
  return {
    errno,
    failed: errno === null ? 1 : calls.filter((call) => call.errno === errno).length,
    succeeded: successes.length,
    parting: partingOf(chosen, successes),
    errorPath: errno === null ? [] : errorPath(chosen).map(({ fn }) => fn),
    turnedBack: turningPointOf(chosen),
    messages: messagesIn(chosen),
  };
}
