import { isRunnableState } from "../kernel/task-states.ts";
import type { TaskName } from "./task.ts";
import { type FieldList, numberOf } from "./value.ts";

export interface TraceEvent extends FieldList {
  /** Such as `sched_switch`. It is empty for a bare message. */
  readonly name: string;
  /** A recorded stack, innermost frame first. */
  readonly stack: readonly string[] | null;
}

export const eventText = ({ name, text }: Pick<TraceEvent, "name" | "text">): string =>
  name === "" ? text : `${name}: ${text}`;

export function stackEvent(frames: readonly string[]): TraceEvent {
  return {
    name: "",
    fields: new Map(),
    stack: frames,
    get text() {
      return `stack: ${frames.join(" <- ")}`;
    },
  };
}

export interface TaskSwitch {
  readonly previous: TaskName;
  readonly next: TaskName;
  /** The previous task was preempted, or yielded, and did not go to sleep. */
  readonly staysRunnable: boolean;
}

/** The task that two fields name. The scheduler calls the idle task swapper/N. */
export function taskIn({ fields }: TraceEvent, pidField = "pid", commField = "comm"): TaskName | null {
  const pid = numberOf(fields.get(pidField));
  if (!Number.isInteger(pid)) return null;
  return { pid, comm: pid === 0 ? "<idle>" : (fields.get(commField)?.text ?? null) };
}

/** The tasks of a sched_switch. Null for any other event, and for one that does not name both. */
export function switchIn(event: TraceEvent | null): TaskSwitch | null {
  if (event?.name !== "sched_switch") return null;
  const [previous, next] = [taskIn(event, "prev_pid", "prev_comm"), taskIn(event, "next_pid", "next_comm")];
  if (previous === null || next === null) return null;
  return { previous, next, staysRunnable: isRunnableState(event.fields.get("prev_state")?.text ?? "") };
}
