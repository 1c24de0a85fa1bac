import type { Path } from "../../analysis/why/paths.ts";
import { SLEEPS_FOR_A_TIME } from "../../kernel/handoffs.ts";
import { wellKnownIn } from "../../kernel/places.ts";
import { isLockWait } from "../../kernel/roles.ts";
import { baseNameOf } from "../../model/symbols.ts";
import { lockIn } from "./wait-phrases.ts";

const PATH_WIDTH = 64;

/** Leaves out names from the middle until it fits, but never the `kept` ones or the last two. */
export function pathText(path: Path, kept: readonly number[] = [], width = PATH_WIDTH): string {
  const names: (string | null)[] = [...path];
  const textOf = (): string =>
    names
      .map((name) => name ?? "...")
      .filter((name, index, all) => name !== "..." || all[index - 1] !== "...")
      .join(" > ");
  for (let index = 1; index < names.length - 2 && textOf().length > width; index++)
    if (!kept.includes(index)) names[index] = null;
  return textOf();
}

/** A function that many callers share for a delay says less than the one that asked for it. */
const isHelper = (baseName: string): boolean => SLEEPS_FOR_A_TIME.test(baseName) || /^(?:msleep|ssleep)/.test(baseName);

/** The index of the function that names a place, and its plain words if it is a well-known one. */
function nameIn(path: Path, isRunning: boolean): { index: number; words: string | null } {
  const names = path.map(baseNameOf);
  const [known, lock] = [wellKnownIn(names, isRunning), names.findIndex(isLockWait)];
  if (known !== null) return known;
  const index =
    lock >= 0
      ? Math.max(
          lock,
          names.findIndex((name) => name.startsWith("rwsem_down_")),
        )
      : names.findLastIndex((name) => !isHelper(name));
  return { index: Math.max(0, index), words: null };
}

/**
 * A place as the kernel names it, with plain words beside a well-known one. `short` has only the function that names it,
 * `from-top` also the system call, and `whole` as much of the path as fits.
 */
export function placeText(path: Path, length: "short" | "from-top" | "whole", isRunning: boolean): string {
  const { index, words } = nameIn(path, isRunning);
  // The function that asked for a lock says more than the one that gives it.
  const asker = isLockWait(baseNameOf(path[index] ?? "")) ? lockIn(path) - 1 : index;
  const named = [...new Set([...(length === "from-top" ? [0] : []), asker, index])].filter((at) => at >= 0);
  const text = length === "whole" ? pathText(path.slice(0, index + 1), named) : named.map((at) => path[at]).join(" > ");
  return words === null ? text : `${text} (${words})`;
}
