// Questions about paths of function names. A trace has millions of waits on the same few paths, each of which is one
// array, so the answers are kept by array.

import { isEntryCode, isScheduling } from "../../kernel/places.ts";
import { beginsDeferredInterrupt, isInterruptPlumbing, isWakeupPlumbing } from "../../kernel/roles.ts";
import { baseNameOf } from "../../model/symbols.ts";
import type { Waker } from "../../model/wait.ts";

export type Path = readonly string[];

export function byPath<Result>(answer: (path: Path) => Result): (path: Path) => Result {
  const known = new WeakMap<Path, Result>();
  return (path) => {
    if (!known.has(path)) known.set(path, answer(path));
    return known.get(path) as Result;
  };
}

const matchesOf = byPath(() => new Map<RegExp, boolean>());

export function has(path: Path, names: RegExp): boolean {
  const matches = matchesOf(path);
  if (!matches.has(names))
    matches.set(
      names,
      path.some((name) => names.test(baseNameOf(name))),
    );
  return matches.get(names) === true;
}

export const pathKey = byPath((path) => path.join());

/** The function that decided to sleep, above those that only do it. */
export const sleeperIn = byPath(
  (path): string => path.findLast((name) => !isScheduling(baseNameOf(name))) ?? path[0] ?? "?",
);

/** From the system call, the fault or the thread's own function down. */
export const withoutEntryCode = byPath((path): Path => {
  const first = path.findIndex((name) => !isEntryCode(baseNameOf(name)));
  return first < 0 ? path.slice(-1) : path.slice(first);
});

/** Where a task slept, without the entry code above and the scheduler below. */
export const placeOf = byPath((path) => withoutEntryCode(path.slice(0, path.lastIndexOf(sleeperIn(path)) + 1)));

const deferredPartOf = byPath((path): Path | null => {
  const first = path.findIndex((name) => beginsDeferredInterrupt(baseNameOf(name)));
  return first < 0 ? null : path.slice(first);
});

/** The functions that a wakeup came from. */
export const framesOf = ({ stack, path }: Waker): Path => (stack === null ? path : (stack.interrupt ?? stack.task));

/** Whether a wakeup came from a softirq, or from a thread that runs an interrupt's handler. */
export const isDeferred = (waker: Waker): boolean => deferredPartOf(framesOf(waker)) !== null;

/** The handler that the frames of an interrupt lead to, past its entry code. */
export const handlerIn = byPath((frames): string | null => {
  const names = (deferredPartOf(frames) ?? frames).map(baseNameOf);
  const waking = names.findIndex(isWakeupPlumbing);
  const own = waking < 0 ? names : names.slice(0, waking);
  // A handler that ends in a tail call leaves no frame, and then its caller is all that is known.
  return own.find((name) => !isInterruptPlumbing(name) && !isEntryCode(name)) ?? own.at(-1) ?? null;
});
