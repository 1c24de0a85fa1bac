// The scheduler's events, as a Schedule keeps them.

import type { TaskSwitch } from "../../model/event.ts";
import type { RecordedStack } from "../../model/recorded-stack.ts";
import type { Waker } from "../../model/wait.ts";

export interface Switch extends TaskSwitch {
  readonly kind: "switch";
  readonly timeNs: number;
  readonly cpu: number | null;
  readonly path: readonly string[];
  /** The state in which the previous task left, such as D. */
  readonly state: string;
  readonly stack: RecordedStack | null;
}

export interface Wakeup extends Waker {
  /** sched_waking is written by the waker. sched_wakeup follows, often on the CPU of the task that is woken. */
  readonly kind: "waking" | "wakeup";
  /** The task is new, and its waker has just forked it. */
  readonly isFork: boolean;
  readonly targetCpu: number | null;
}

interface Migration {
  readonly kind: "migration";
  readonly timeNs: number;
  readonly targetCpu: number | null;
}

export type TaskEvent = Switch | Wakeup | Migration;
