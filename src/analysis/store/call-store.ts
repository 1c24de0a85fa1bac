// The main file of analysis/store/, which keeps calls as columns for `why`, `browse` and the page.

import type { Pager } from "../../base/pager.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import { expand } from "../../model/expand.ts";
import type { Note } from "../../model/note.ts";
import { PerFunction } from "../../model/per-function.ts";
import type { Subtree } from "../../model/subtree.ts";
import type { Fn } from "../../model/symbols.ts";
import { PerTask, type Task } from "../../model/task.ts";
import type { Trace } from "../../model/trace.ts";
import { PAGE_ROWS, Pages } from "./pages.ts";
import { StoredCall } from "./stored-call.ts";
import { type ArgumentNumbers, TaskCalls } from "./task-calls.ts";

/** An object, such as a call's arguments, takes as much memory as this many rows. */
const ROWS_PER_OBJECT = 3;
const ROWS_PER_TASK = 10;

/** Keeps calls, to look at them in any order and more than once. */
export class CallStore extends CallConsumer {
  /** The calls that began past the limit were left out. */
  isCutShort = false;

  private readonly byTask: PerTask<TaskCalls>;
  /** How deep each task is in a call that is left out. */
  private readonly skipping = new Map<Task, number>();
  private rows = 0;

  /** Calls past `limit` are left out. `pager` must stay open for as long as the store is read. */
  constructor(
    trace: Trace,
    pager: Pager,
    private readonly limit = Number.POSITIVE_INFINITY,
    numbers: ArgumentNumbers | null = null,
  ) {
    super();
    // The task on each CPU is writing to a page, and the calls that it is in can be on another.
    const pages = new Pages(pager.file, () => 1 + (ROWS_PER_OBJECT * pager.room) / PAGE_ROWS + 2 * trace.cpuCount);
    this.byTask = new PerTask((task) => {
      this.rows += ROWS_PER_TASK;
      return new TaskCalls(task, trace.symbols, pages, pager, numbers);
    });
  }

  override enter(call: Call): void {
    if (this.hasRoom(call.args === null && call.caller === null ? 1 : 1 + ROWS_PER_OBJECT))
      this.byTask.get(call.task).enter();
    else this.skipping.set(call.task, (this.skipping.get(call.task) ?? 0) + 1);
  }

  override leave(call: Call, level: number): void {
    const skipped = this.isCutShort ? (this.skipping.get(call.task) ?? 0) : 0;
    if (skipped === 0) this.byTask.get(call.task).leave(this.isCutShort ? call.with({ partial: true }) : call, level);
    else if (skipped === 1) this.skipping.delete(call.task);
    else this.skipping.set(call.task, skipped - 1);
  }

  override subtree(tree: Subtree, level: number): void {
    const calls = this.byTask.peek(tree.task);
    if (calls === undefined || this.isCutShort || !this.fits(tree) || !calls.takesRows(tree)) expand(tree, level, this);
    else this.rows += tree.calls + ROWS_PER_OBJECT * calls.addRows(tree, level);
  }

  /** Each task has rows of its own, so the order among tasks counts only for the call at which the limit is met. */
  override acceptsEarly(tree: Subtree): boolean {
    return this.isCutShort || this.fits(tree);
  }

  override note(note: Note, level: number): void {
    if (this.hasRoom(1 + ROWS_PER_OBJECT)) this.byTask.get(note.task).note(note, level);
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

  private fits({ calls }: Subtree): boolean {
    return this.rows + (1 + ROWS_PER_OBJECT) * calls <= this.limit;
  }

  private hasRoom(rows: number): boolean {
    this.rows += rows;
    this.isCutShort = this.rows > this.limit;
    return !this.isCutShort;
  }
}
