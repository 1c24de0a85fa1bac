// The last line of `why` for a task: the command that looks further into its answer.

import type { Values } from "../base/option.ts";
import { shellQuote } from "../base/shell-quote.ts";
import { functionToLookInto, type TaskWhy } from "../output/why/task-text.ts";
import { type NESTING_OPTIONS, showCommand } from "./options.ts";

/** A recording that the command has just made. `again` are the words that make another like it. */
export interface FreshRecording {
  readonly path: string;
  readonly again: string;
}

/** What a task's answer was read from. */
interface Origin {
  readonly files: readonly string[];
  readonly options: Values<typeof NESTING_OPTIONS>;
  readonly fresh: FreshRecording | null;
  /** The functions that have calls in it. */
  readonly functions: ReadonlySet<string>;
}

/** The command that looks inside the largest part, or else the one that draws the longest wait. */
export function nextCommand(
  why: TaskWhy,
  { files, options, fresh, functions }: Origin,
): { label: string; command: string } | null {
  if (why.account === null || why.stuck.length > 0) return null;
  const [inside, label] = [functionToLookInto(why), "To look inside:"];
  if (inside === null)
    return {
      label: why.waitCount === 0 ? "To see its events:" : "To see its longest wait:",
      command: showCommand(why.draw, options, files, ["--events"]),
    };
  const [{ name, pid, comm }, start] = [inside, `fgraph why ${shellQuote(inside.name)}`];
  if (fresh !== null) return { label, command: `${start} ${fresh.again}`.trimEnd() };
  if (functions.has(name))
    return { label, command: showCommand(pid === null ? {} : { pid: [pid] }, options, files, ["why", name]) };
  const task = comm === null ? "" : ` --comm ${shellQuote(comm)}`;
  return { label: "To look inside, while it runs:", command: `${start}${task} --for 10s` };
}
