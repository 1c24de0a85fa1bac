import type { Recording } from "./recording.ts";

/** The owner of one call stack: a thread, one CPU's idle task, or a CPU whose task is not known. */
export class Task {
  comm: string | null = null;
  /** Where it last ran. */
  cpu: number | null = null;
  /** For stack/ alone: the nester that its last record went to. */
  nestedBy: "depth" | "site" | "caller" | "branch" | null = null;

  constructor(
    readonly index: number,
    public pid: number | null,
    readonly recording: Recording,
  ) {}
}

export interface TaskName {
  readonly pid: number;
  readonly comm: string | null;
}

export function taskLabel(pid: number | null, comm: string | null): string {
  return pid === null ? "?" : `${comm ?? "<...>"}-${pid}`;
}

/** Tells a task from all others. Idle and unknown tasks need their CPU for that. */
export function fullTaskLabel({ pid, comm, cpu }: Task): string {
  return `${taskLabel(pid, comm)}${(pid ?? 0) === 0 && cpu !== null ? ` on cpu ${cpu}` : ""}`;
}

const CACHE_SIZE = 256;

/** One stage's state for each task. A small array stands before the Map, as a lookup per line shows in the profile. */
export class PerTask<State> {
  private readonly states = new Map<Task, State>();
  private readonly cachedTasks: (Task | null)[] = new Array(CACHE_SIZE).fill(null);
  private readonly cachedStates: (State | undefined)[] = new Array(CACHE_SIZE).fill(undefined);

  constructor(private readonly create: (task: Task) => State) {}

  get(task: Task): State {
    return this.peek(task) ?? this.add(task);
  }

  peek(task: Task): State | undefined {
    const slot = task.index & (CACHE_SIZE - 1);
    return this.cachedTasks[slot] === task ? this.cachedStates[slot] : this.cache(task, this.states.get(task));
  }

  delete(task: Task): void {
    this.states.delete(task);
    this.cache(task, undefined);
  }

  /** In the order in which the tasks first appeared. */
  values(): State[] {
    return [...this.states].sort(([a], [b]) => a.index - b.index).map(([, state]) => state);
  }

  private add(task: Task): State {
    const state = this.create(task);
    this.states.set(task, state);
    this.cache(task, state);
    return state;
  }

  private cache(task: Task, state: State | undefined): State | undefined {
    this.cachedTasks[task.index & (CACHE_SIZE - 1)] = task;
    this.cachedStates[task.index & (CACHE_SIZE - 1)] = state;
    return state;
  }
}
