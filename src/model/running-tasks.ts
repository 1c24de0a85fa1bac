import { switchIn } from "./event.ts";
import type { TraceRecord } from "./record.ts";
import type { TaskName } from "./task.ts";

/**
 * Who is on each CPU. Stages that delay or reorder records are at different places in the trace, so each has its own.
 * A null CPU stands for the lines that have no CPU column.
 */
export class RunningTasks<Who extends { readonly pid: number | null } = TaskName> {
  /** By CPU plus one, with index 0 for a null CPU. It is an array, as it is asked for each record. */
  private readonly byCpu: (Who | null)[] = [];

  on(cpu: number | null): Who | null {
    const index = cpu === null ? 0 : cpu + 1;
    return index < this.byCpu.length ? (this.byCpu[index] as Who | null) : null;
  }

  isRunning(pid: number): boolean {
    return this.byCpu.some((who) => who?.pid === pid);
  }

  /** Puts a task on a CPU. With null for `who`, it is no longer known who is there. */
  place(cpu: number | null, who: Who | null): void {
    const index = cpu === null ? 0 : cpu + 1;
    while (this.byCpu.length < index) this.byCpu.push(null);
    this.byCpu[index] = who;
  }

  /** Records were lost on `cpu`, or on any CPU where it is null. */
  forget(cpu: number | null): void {
    if (cpu === null) this.byCpu.length = 0;
    else this.place(cpu, null);
  }

  /** A record shows that its task is on its CPU, and a sched_switch who has that CPU from then on. */
  follow(this: RunningTasks, { cpu, pid, comm, event }: Pick<TraceRecord, "cpu" | "pid" | "comm" | "event">): void {
    const who = switchIn(event)?.next ?? (pid === null ? null : { pid, comm });
    if (who === null) return;
    // Where its switch away was not recorded, a task still stands on the CPU that it came from. Idle tasks share a pid.
    if (who.pid !== 0 && this.on(cpu)?.pid !== who.pid) {
      const former = this.byCpu.findIndex((other) => other?.pid === who.pid);
      if (former >= 0) this.byCpu[former] = null;
    }
    this.place(cpu, who);
  }
}
