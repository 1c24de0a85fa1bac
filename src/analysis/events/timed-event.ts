import { UsageError } from "../../base/errors.ts";
import type { TraceEvent } from "../../model/event.ts";
import type { TraceRecord } from "../../model/record.ts";
import { NumberValue, stringValue, type Value } from "../../model/value.ts";

const columnValue = (number: number | null): Value =>
  number === null ? stringValue("?") : new NumberValue(BigInt(number));

/** An event with its time and place. */
export class TimedEvent {
  readonly cpu: number | null;
  readonly pid: number | null;
  readonly comm: string | null;
  /** The stack that was recorded just after it, innermost frame first. */
  stack: readonly string[] | null = null;

  constructor(
    readonly event: TraceEvent,
    readonly timeNs: number,
    { cpu, pid, comm }: Pick<TraceRecord, "cpu" | "pid" | "comm">,
  ) {
    this.cpu = cpu;
    this.pid = pid;
    this.comm = comm;
  }

  /** The event's own field comes first, so `pid` of a wakeup is the task that is woken, and `common_pid` the waker. */
  field(name: string): Value | undefined {
    const own = this.event.fields.get(name);
    if (own !== undefined) return own;
    if (name === "cpu" || name === "common_cpu") return columnValue(this.cpu);
    if (name === "pid" || name === "common_pid") return columnValue(this.pid);
    return name === "comm" || name === "common_comm" ? stringValue(this.comm ?? "?") : undefined;
  }

  /** The value of one field, or of several such as `dev,sector`. */
  key(fields: string): Value | undefined {
    const values = fields.split(",").map((name) => this.field(name));
    if (values.length === 1 || values.includes(undefined)) return values.length === 1 ? values[0] : undefined;
    return stringValue(values.map((value) => value?.text).join(" "));
  }

  /** A field that the user has named, and that the event therefore must have. */
  required(name: string): Value {
    const value = this.field(name);
    if (value !== undefined) return value;
    const known = new Set([...this.event.fields.keys(), "cpu", "pid", "comm", "common_pid"]);
    throw new UsageError(`${this.event.name} has no field "${name}"; it has ${[...known].join(", ")}`);
  }
}
