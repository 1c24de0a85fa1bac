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

const SLOTS = 256;

/** One stage's state for each task. It is asked for on each line and changes at each switch, so few states are in a Map. */
export class PerTask<State> {
  private readonly tasks: (Task | null)[] = new Array(SLOTS).fill(null);
  private readonly states: (State | undefined)[] = new Array(SLOTS).fill(undefined);
  /** Those whose slot another task has taken. */
  private readonly displaced = new Map<Task, State>();

  constructor(private readonly create: (task: Task) => State) {}

  get(task: Task): State {
    return this.peek(task) ?? this.add(task);
  }

  peek(task: Task): State | undefined {
    const slot = task.index & (SLOTS - 1);
    return this.tasks[slot] === task ? this.states[slot] : this.takeSlot(task);
  }

  delete(task: Task): void {
    if (this.peek(task) !== undefined) this.states[task.index & (SLOTS - 1)] = undefined;
  }

  /** In the order in which the tasks first appeared. */
  values(): State[] {
    const all = [...this.displaced];
    this.states.forEach((state, slot) => {
      if (state !== undefined) all.push([this.tasks[slot] as Task, state]);
    });
    return all.sort(([a], [b]) => a.index - b.index).map(([, state]) => state);
  }

  private add(task: Task): State {
    const state = this.create(task);
    this.states[task.index & (SLOTS - 1)] = state;
    return state;
  }

  private takeSlot(task: Task): State | undefined {
    const { tasks, states, displaced } = this;
    const slot = task.index & (SLOTS - 1);
    const former = states[slot];
    if (former !== undefined) displaced.set(tasks[slot] as Task, former);
    tasks[slot] = task;
    states[slot] = displaced.get(task);
    displaced.delete(task);
    return states[slot];
  }
}
