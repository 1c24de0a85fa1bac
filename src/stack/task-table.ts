import type { Task } from "../model/task.ts";

const MAX_RECENT = 4096;

type Key = number | string;

/**
 * Tasks by their keys. Few traces say when a task has ended, so all but the recent ones are held weakly: one that no
 * stage has state for any more is collected, and would come back as a new object.
 */
export class TaskTable {
  private readonly recent = new Map<Key, Task>();
  private readonly dormant = new Map<Key, WeakRef<Task>>();
  private sweepAt = 4 * MAX_RECENT;

  get(key: Key): Task | undefined {
    return this.recent.get(key) ?? this.dormant.get(key)?.deref();
  }

  set(key: Key, task: Task): void {
    if (this.recent.size === MAX_RECENT) this.retire();
    this.dormant.delete(key);
    this.recent.set(key, task);
  }

  delete(key: Key): void {
    this.recent.delete(key);
    this.dormant.delete(key);
  }

  values(): Task[] {
    return [...this.recent.values(), ...[...this.dormant.values()].flatMap((task) => task.deref() ?? [])];
  }

  private retire(): void {
    if (this.dormant.size >= this.sweepAt) {
      for (const [key, task] of this.dormant) if (task.deref() === undefined) this.dormant.delete(key);
      this.sweepAt = this.dormant.size + Math.max(4 * MAX_RECENT, this.dormant.size >> 1);
    }
    for (const [key, task] of this.recent) this.dormant.set(key, new WeakRef(task));
    this.recent.clear();
  }
}
