/** An input can hold several recordings, and nothing reaches from one into another. Each task is of one. */
export class Recording {
  /** It has no entries, as with tracing_thresh, so short calls are missing. */
  hasOnlyReturns = false;
}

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

/** One stage's state for each task. */
export class PerTask<State> {
  private readonly states = new Map<Task, State>();
  /** The task that was asked for last, which nearly every call asks for again, and its entry in `states`. */
  private latestTask: Task | null = null;
  private latestState: State | undefined;

  constructor(private readonly create: (task: Task) => State) {}

  get(task: Task): State {
    return this.peek(task) ?? this.add(task);
  }

  peek(task: Task): State | undefined {
    if (task !== this.latestTask) {
      this.latestTask = task;
      this.latestState = this.states.get(task);
    }
    return this.latestState;
  }

  delete(task: Task): void {
    this.states.delete(task);
    this.latestTask = null;
  }

  private add(task: Task): State {
    const state = this.create(task);
    this.states.set(task, state);
    this.latestTask = null;
    return state;
  }

  /** In the order in which the tasks first appeared. */
  values(): State[] {
    return [...this.states].sort(([a], [b]) => a.index - b.index).map(([, state]) => state);
  }
}
