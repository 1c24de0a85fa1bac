/** The owner of one call stack: a thread, one CPU's idle task, or a CPU whose task is not known. */
export class Task {
  readonly index: number;
  pid: number | null;
  comm: string | null = null;
  /** Where it last ran. */
  cpu: number | null = null;

  constructor(index: number, pid: number | null) {
    this.index = index;
    this.pid = pid;
  }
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

/** One stage's state for each task. It is an array, as a Map lookup per line shows in the profile. */
export class PerTask<State> {
  private readonly states: (State | undefined)[] = [];
  private readonly create: (task: Task) => State;

  constructor(create: (task: Task) => State) {
    this.create = create;
  }

  get(task: Task): State {
    return this.states[task.index] ?? this.add(task);
  }

  peek(task: Task): State | undefined {
    return this.states[task.index];
  }

  delete(task: Task): void {
    if (task.index < this.states.length) this.states[task.index] = undefined;
  }

  values(): State[] {
    return this.states.filter((state) => state !== undefined);
  }

  private add(task: Task): State {
    // Filling the gap keeps the array in V8's fast mode.
    while (this.states.length < task.index) this.states.push(undefined);
    const state = this.create(task);
    this.states[task.index] = state;
    return state;
  }
}
