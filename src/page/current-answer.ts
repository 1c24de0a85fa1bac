import { chosen, chosenIndex, watch } from "./address.ts";
import type { Answer } from "./answers.ts";
import { callAnswer, taskAnswer } from "./answers.ts";
import { packed, table } from "./loaded.ts";
import { selectedRow } from "./selection.ts";

/** An account can take a moment, which someone who holds an arrow key down should not wait for at each line. */
const DELAY_MS = 120;

let answer: Answer | null = null;
let timer: ReturnType<typeof setTimeout> | undefined;
const listeners: (() => void)[] = [];

/** Null while it is being worked out, and for a selection that has none. */
export const currentAnswer = (): Answer | null => answer;

export function onAnswer(listener: () => void): void {
  listeners.push(listener);
}

watch(["call", "task"], () => {
  const [row, task] = [selectedRow(), chosen("task")];
  answer = null;
  clearTimeout(timer);
  if (row === null ? task === "" : table.isNote(row)) return;
  timer = setTimeout(() => {
    answer = row === null ? taskAnswer(packed, chosenIndex("task", 2 ** 31)) : callAnswer(packed, row);
    for (const listener of listeners) listener();
  }, DELAY_MS);
});
