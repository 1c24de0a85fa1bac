import { UsageError } from "../../base/errors.ts";
import type { TraceEvent, TraceRecord } from "../../model/record.ts";
import { taskLabel } from "../../model/task.ts";

/** An event with its time and place. */
export class TimedEvent {
  readonly event: TraceEvent;
  readonly timeNs: number;
  readonly cpu: number | null;
  readonly pid: number | null;
  readonly comm: string | null;

  constructor(event: TraceEvent, timeNs: number, { cpu, pid, comm }: TraceRecord) {
    this.event = event;
    this.timeNs = timeNs;
    this.cpu = cpu;
    this.pid = pid;
    this.comm = comm;
  }

  get task(): string {
    return taskLabel(this.pid, this.comm);
  }

  /** The event's own field comes first, so `pid` of a wakeup is the task that is woken, and `common_pid` the waker. */
  field(name: string): string | undefined {
    const own = this.event.fields.get(name);
    if (own !== undefined) return own;
    if (name === "cpu" || name === "common_cpu") return String(this.cpu ?? "?");
    if (name === "pid" || name === "common_pid") return String(this.pid ?? "?");
    return name === "comm" || name === "common_comm" ? (this.comm ?? "?") : undefined;
  }

  /** For a field that the user has named. */
  required(name: string): string {
    const value = this.field(name);
    if (value !== undefined) return value;
    const known = new Set([...this.event.fields.keys(), "cpu", "pid", "comm", "common_pid"]);
    throw new UsageError(`${this.event.name} has no field "${name}"; it has ${[...known].join(", ")}`);
  }
}
