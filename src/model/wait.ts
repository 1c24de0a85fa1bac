import type { RecordedStack } from "./recorded-stack.ts";

/** Who woke a task. */
export interface Waker {
  readonly timeNs: number;
  /** The task that was running. It did the waking only where `interrupt` is false. */
  readonly pid: number | null;
  readonly comm: string | null;
  readonly cpu: number | null;
  /** The calls that it was in, from the outermost. For an interrupt, only those of the interrupt. */
  readonly path: readonly string[];
  readonly stack: RecordedStack | null;
  /** Whether an interrupt did the waking. Null where the trace cannot tell. */
  readonly interrupt: boolean | null;
}

/** A task's time off the CPU: asleep until it is woken, and then runnable until it gets a CPU. */
export interface Wait {
  readonly pid: number;
  readonly fromNs: number;
  /** When the task got a CPU again. Null where the trace does not show that. */
  readonly toNs: number | null;
  readonly path: readonly string[];
  /** The state in which it left its CPU, such as D. Null where the records begin inside the wait. */
  readonly state: string | null;
  /** The trace ends before anything more happens to the task. */
  readonly isLast: boolean;
  /** The task never slept, and only waited for a CPU. */
  readonly wasPreempted: boolean;
  /** The time asleep, and the time from the wakeup on. Both are null where the wakeup was not recorded. */
  readonly sleptNs: number | null;
  readonly runnableNs: number | null;
  /** The CPU that it waited for. */
  readonly cpu: number | null;
  /** The CPU that it got. */
  readonly resumedCpu: number | null;
  readonly waker: Waker | null;
}

/** What a trace can lack for its waits to be explained. */
export type ScheduleLack = "switches" | "timestamps" | "wakings";
