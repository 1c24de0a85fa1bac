import { isGraphRecord, type TraceRecord } from "../model/record.ts";
import { RunningTasks } from "../model/running-tasks.ts";
import { Recording, Task } from "../model/task.ts";

const MAX_RECENT = 4096;

type Key = number | string;

/**
 * Tasks by their keys. Few traces say when a task has ended, so all but the recent ones are held weakly: one that no
 * stage has state for any more is collected, and would come back as a new object.
 */
class TaskTable {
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

/** Told when a task leaves its CPU. `hasSwitched` is false where the CPU may only have got a name for it. */
type OnLeftCpu = (task: Task, hasSwitched: boolean) => void;

/** Knows each task, and which one is on each CPU. */
export class Tasks {
  private byKey = new TaskTable();
  recording = new Recording();
  private count = 0;
  private readonly onCpus = new RunningTasks<Task>();
  /** The instance whose calls are nested with the events of all. */
  private graphBuffer: number | null = null;
  hasSideBuffers = false;
  /** The tasks that are known only by a CPU. */
  readonly unnamed = new Set<Task>();

  constructor(private readonly onLeftCpu: OnLeftCpu) {}

  /** The task that made `record`, which is from now on the one on its CPU. */
  running(record: TraceRecord): Task {
    const { cpu } = record;
    if (record.buffer !== this.graphBuffer && isGraphRecord(record)) this.noticeBuffer(record.buffer);
    const current = this.onCpus.on(cpu);
    const task = current?.pid === record.pid && !this.hasSideBuffers ? current : this.find(record);
    if (task !== current) this.place(task, cpu);
    if (record.comm !== null) task.comm = record.comm;
    return task;
  }

  /** Whether, for calls of this instance, a pid that is on its CPU already is all there is to know. */
  isOnlyBuffer(buffer: number): boolean {
    return buffer === this.graphBuffer && !this.hasSideBuffers;
  }

  /** Begins another recording, whose pids are other tasks. */
  restart(): void {
    this.byKey = new TaskTable();
    this.unnamed.clear();
    this.recording = new Recording();
    this.onCpus.forget(null);
  }

  all(): Task[] {
    return this.byKey.values().sort((a, b) => a.index - b.index);
  }

  current(cpu: number): Task | null {
    return this.onCpus.on(cpu);
  }

  known(pid: number | null, cpu: number | null): Task | undefined {
    return this.byKey.get(keyOf(pid, cpu));
  }

  /** Hands the stack that a CPU kept for want of a task to the task that a late banner has named. */
  identify(task: Task, pid: number, comm: string | null): void {
    this.byKey.delete(keyOf(null, task.cpu));
    this.byKey.set(keyOf(pid, task.cpu), task);
    task.pid = pid;
    task.comm = comm;
    this.unnamed.delete(task);
  }

  /** Makes `task` the one of `record`, whose line goes on with its calls on another CPU. One of the two has no name. */
  move(task: Task, { pid, comm, cpu }: TraceRecord): void {
    if (task.pid === null) {
      this.dropKey(task);
      this.byKey.set(keyOf(pid, cpu), task);
      [task.pid, task.comm] = [pid, comm];
    }
    if (pid !== null) this.unnamed.delete(task);
    this.place(task, cpu);
  }

  /** Leaves the task's CPU empty, and its pid or its CPU's stack free for another task. */
  takeOffCpu(task: Task): void {
    this.dropKey(task);
    this.leaveCpu(task, false);
  }

  forget(task: Task): void {
    this.takeOffCpu(task);
    this.unnamed.delete(task);
  }

  private dropKey(task: Task): void {
    if (this.known(task.pid, task.cpu) === task) this.byKey.delete(keyOf(task.pid, task.cpu));
  }

  private leaveCpu(task: Task, hasSwitched: boolean): void {
    if (task.cpu === null || this.onCpus.on(task.cpu) !== task) return;
    this.onCpus.place(task.cpu, null);
    this.onLeftCpu(task, hasSwitched);
  }

  private noticeBuffer(buffer: number): void {
    if (this.graphBuffer === null) this.graphBuffer = buffer;
    else this.hasSideBuffers = true;
  }

  private find(record: TraceRecord): Task {
    let key: number | string = keyOf(record.pid, record.cpu);
    // Two instances that both trace calls record each of them twice, so they cannot share a stack.
    if (record.buffer !== this.graphBuffer && isGraphRecord(record)) key = `${key} in ${record.buffer}`;
    let task = this.byKey.get(key);
    if (task === undefined) {
      task = new Task(this.count++, record.pid, this.recording);
      this.byKey.set(key, task);
      if (task.pid === null) this.unnamed.add(task);
    }
    return task;
  }

  private place(task: Task, cpu: number | null): void {
    if (cpu === null) return;
    const previous = this.onCpus.on(cpu);
    if (previous) this.onLeftCpu(previous, previous.pid !== null && task.pid !== null && previous.pid !== task.pid);
    this.leaveCpu(task, true);
    this.onCpus.place(cpu, task);
    task.cpu = cpu;
  }
}

/** Each CPU runs its own idle task, and all of them report pid 0. Where no task is known, the stack is the CPU's. */
function keyOf(pid: number | null, cpu: number | null): number {
  if (pid !== null && pid !== 0) return pid;
  return -2 * ((cpu ?? -1) + 2) + (pid === null ? 1 : 0);
}
