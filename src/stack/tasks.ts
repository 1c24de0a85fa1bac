import { isGraphRecord, type TraceRecord } from "../model/record.ts";
import { Recording } from "../model/recording.ts";
import { RunningTasks } from "../model/running-tasks.ts";
import { Task } from "../model/task.ts";
import { TaskTable } from "./task-table.ts";

/** `hasSwitched` is false where the CPU may only have got a name for the same task. */
type OnLeftCpu = (task: Task, hasSwitched: boolean) => void;

/** Knows each task, and which one is on each CPU. */
export class Tasks {
  private byKey = new TaskTable();
  recording = new Recording();
  private count = 0;
  private readonly onCpus = new RunningTasks<Task>();
  /** The instance whose calls are nested with the events of all. */
  private graphBuffer: number | null = null;
  private hasSideBuffers = false;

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

  /** The pids of another recording are other tasks. */
  restart(): void {
    this.byKey = new TaskTable();
    this.recording.cost.close();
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
    }
    return task;
  }

  private place(task: Task, cpu: number | null): void {
    if (cpu === null) return;
    const previous = this.onCpus.on(cpu);
    if (previous) this.onLeftCpu(previous, previous.pid !== null && task.pid !== null && previous.pid !== task.pid);
    if (task.cpu !== null && this.onCpus.on(task.cpu) === task) {
      this.onCpus.place(task.cpu, null);
      this.onLeftCpu(task, true);
    }
    this.onCpus.place(cpu, task);
    task.cpu = cpu;
  }
}

/** Each CPU runs its own idle task, and all of them report pid 0. Where no task is known, the stack is the CPU's. */
function keyOf(pid: number | null, cpu: number | null): number {
  if (pid !== null && pid !== 0) return pid;
  return -2 * ((cpu ?? -1) + 2) + (pid === null ? 1 : 0);
}
