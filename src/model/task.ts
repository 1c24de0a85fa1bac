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
  /** The task that was asked for last, which nearly every call asks for again, and its state. */
  private latestTask: Task | null = null;
  private latestState: State | undefined;
  /** That state is not in `states` yet. Many last only for one call, and so never have to be. */
  private isNew = false;

  constructor(private readonly create: (task: Task) => State) {}

  get(task: Task): State {
    return this.peek(task) ?? this.add(task);
  }

  peek(task: Task): State | undefined {
    if (task !== this.latestTask) this.turnTo(task);
    return this.latestState;
  }

  delete(task: Task): void {
    if (this.peek(task) !== undefined && !this.isNew) this.states.delete(task);
    this.latestState = undefined;
    this.isNew = false;
  }

  /** In the order in which the tasks first appeared. */
  values(): State[] {
    this.turnTo(null);
    return [...this.states].sort(([a], [b]) => a.index - b.index).map(([, state]) => state);
  }

  private add(task: Task): State {
    const state = this.create(task);
    this.peek(task);
    this.latestState = state;
    this.isNew = true;
    return state;
  }

  private turnTo(task: Task | null): void {
    if (this.isNew) this.states.set(this.latestTask as Task, this.latestState as State);
    this.isNew = false;
    this.latestTask = task;
    this.latestState = task === null ? undefined : this.states.get(task);
  }
}
