import { LimitError } from "../../base/errors.ts";
import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { Note } from "../../model/note.ts";
import type { Fn, Symbols } from "../../model/symbols.ts";
import { PerTask } from "../../model/task.ts";
import { StoredCall } from "./stored-call.ts";
import { TaskCalls } from "./task-calls.ts";

/** About 550 MB. */
export const MAX_STORED_CALLS = 8_000_000;
/** An object, such as a call's arguments, takes as much memory as this many rows. */
const ROWS_PER_OBJECT = 3;
const ROWS_PER_TASK = 40;

/** Keeps calls, to look at them in any order and more than once. */
export class CallStore extends CallConsumer {
  private readonly byTask: PerTask<TaskCalls>;
  private readonly advice: string;
  private readonly limit: number;
  private rows = 0;

  /** `advice` says how to get by with fewer calls. */
  constructor(symbols: Symbols, advice: string, limit = MAX_STORED_CALLS) {
    super();
    this.advice = advice;
    this.limit = limit;
    this.byTask = new PerTask((task) => {
      this.rows += ROWS_PER_TASK;
      return new TaskCalls(task, symbols);
    });
  }

  override enter(call: Call): void {
    this.count(call.args === null && call.caller === null ? 1 : 1 + ROWS_PER_OBJECT);
    this.byTask.get(call.task).enter();
  }

  override leave(call: Call): void {
    this.byTask.get(call.task).leave(call);
  }

  override note(note: Note): void {
    this.count(1 + ROWS_PER_OBJECT);
    this.byTask.get(note.task).note(note);
  }

  tasks(): TaskCalls[] {
    return this.byTask.values();
  }

  /** The calls and notes that are in no call, task by task. */
  roots(): StoredCall[] {
    return this.tasks().flatMap((calls) => calls.roots.map((row) => new StoredCall(calls, row)));
  }

  callsOf(fn: Fn): StoredCall[] {
    const found: StoredCall[] = [];
    for (const calls of this.tasks()) calls.forEachCallOf(fn, (row) => found.push(new StoredCall(calls, row)));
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

  private count(rows: number): void {
    this.rows += rows;
    if (this.rows > this.limit)
      throw new LimitError(
        `the calls to keep need more memory than ${this.limit.toLocaleString("en")} plain ones, which is the limit; ${this.advice}`,
      );
  }
}
