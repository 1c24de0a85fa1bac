// The main file of analysis/store/, which keeps calls as columns for `why` and `browse`.

import type { Pager } from "../../base/pager.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { expand } from "../../model/expand.ts";
import type { Note } from "../../model/note.ts";
import { PerFunction } from "../../model/per-function.ts";
import type { Subtree } from "../../model/subtree.ts";
import type { Fn } from "../../model/symbols.ts";
import { PerTask } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { PAGE_ROWS, Pages } from "./pages.ts";
import { StoredCall } from "./stored-call.ts";
import { TaskCalls } from "./task-calls.ts";

/** An object, such as a call's arguments, takes as much memory as this many rows. */
const ROWS_PER_OBJECT = 3;

/** Keeps calls, to look at them in any order and more than once. */
export class CallStore extends CallConsumer {
  private readonly byTask: PerTask<TaskCalls>;

  /** `pager` must stay open for as long as the store is read. */
  constructor(trace: Trace, pager: Pager) {
    super();
    // The task on each CPU is writing to a page, and the calls that it is in can be on another.
    const pages = new Pages(pager.file, () => 1 + (ROWS_PER_OBJECT * pager.room) / PAGE_ROWS + 2 * trace.cpuCount);
    this.byTask = new PerTask((task) => new TaskCalls(task, trace.symbols, pages, pager));
  }

  override enter(call: Call): void {
    this.byTask.get(call.task).enter();
  }

  override leave(call: Call, level: number): void {
    this.byTask.get(call.task).leave(call, level);
  }

  override subtree(tree: Subtree, level: number): void {
    const calls = this.byTask.get(tree.task);
    if (calls.takesRows(tree)) calls.addRows(tree, level);
    else expand(tree, level, this);
  }

  /** Each task has rows of its own, so the order among tasks does not count. */
  override acceptsEarly(): boolean {
    return true;
  }

  override note(note: Note, level: number): void {
    this.byTask.get(note.task).note(note, level);
  }

  tasks(): TaskCalls[] {
    return this.byTask.values();
  }

  /** The calls and notes that are in no call, task by task. */
  roots(): StoredCall[] {
    return this.tasks().flatMap((calls) => calls.roots.map((row) => new StoredCall(calls, row)));
  }

  /** The calls of the functions that match, at any depth. */
  callsOf(matches: (fn: Fn | null) => boolean): StoredCall[] {
    const [verdicts, found] = [new PerFunction(matches), [] as StoredCall[]];
    for (const calls of this.tasks())
      for (let row = 0; row < calls.length; row++)
        if (verdicts.get(calls.fnAt(row))) found.push(new StoredCall(calls, row));
    return found;
  }

  /** The innermost call that the task was in at that time, or else its note of that time. */
  at(pid: number, timeNs: number): StoredCall | null {
    const roots = this.tasks().flatMap((calls) =>
      calls.task.pid === pid ? calls.roots.map((row) => new StoredCall(calls, row)) : [],
    );
    let found: StoredCall | null = null;
    for (
      let inner = roots.findLast((root) => root.contains(timeNs));
      inner !== undefined;
      inner = inner.items().findLast((item) => item.contains(timeNs))
    )
      found = inner;
    return found;
  }
}
