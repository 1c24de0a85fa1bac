import { SYSTEM_WIDE_EVENTS } from "../../kernel/handoffs.ts";
import type { TraceEvent } from "../../model/event.ts";
import type { Note } from "../../model/note.ts";
import type { StackTable } from "../../model/recorded-stack.ts";
import { TimeIndex, type TimeList } from "./time-index.ts";
import { TimedEvent } from "./timed-event.ts";

/** A tick that found a task on its CPU. */
export interface Sample {
  readonly timeNs: number;
  /** The functions that the task was in. It is empty in user mode. */
  readonly path: readonly string[];
}

interface FiredTimer {
  readonly timeNs: number;
  readonly cpu: number | null;
  /** The task that it interrupted. */
  readonly pid: number | null;
  readonly fn: string | null;
}

export class HandoffEvent extends TimedEvent {
  readonly inIrq: boolean;

  constructor(event: TraceEvent, timeNs: number, { task, comm, cpu, inIrq, outer }: Note) {
    super(event, timeNs, { pid: task.pid, comm: comm ?? task.comm, cpu });
    this.inIrq = inIrq || outer?.inIrq === true || task.pid === 0;
  }

  text(field: string): string | null {
    return this.event.fields.get(field)?.text ?? null;
  }

  /** A kernel address, or null where it is printed as `(____ptrval____)`, which all addresses share. */
  address(field: string): string | null {
    const text = this.text(field);
    return text !== null && /^(?:0x)?[\da-f]+$/.test(text) ? text : null;
  }
}

export const functionOf = ({ fields }: TraceEvent): string | null =>
  fields.get("function")?.text.replace(/[+/]0x.*| \[.*/, "") ?? null;

/** The events of work items, disks, locks, timers and calls to other CPUs, by their time. */
export class HandoffEvents {
  readonly timersByCpu = new TimeIndex<number | null, FiredTimer>();
  readonly timersByFunction = new TimeIndex<string | null, FiredTimer>();
  private readonly byFamily = new TimeIndex<string, HandoffEvent>();
  private readonly samples = new TimeIndex<number | null, Sample>();
  /** By CPU, the timer that a stack would belong to. */
  private readonly latest = new Map<number | null, FiredTimer | null>();
  private readonly names = new Set<string>();

  add(note: Note, event: TraceEvent, stacks: StackTable): void {
    const { task, cpu, timeNs } = note;
    const tick = this.latest.get(cpu);
    if (tick?.pid === task.pid) this.latest.set(cpu, null);
    if (event.stack !== null && tick?.pid === task.pid) {
      const stack = stacks.of(event.stack);
      if (stack.interrupt !== null) this.samples.add(tick.pid, { timeNs: tick.timeNs, path: stack.task });
    }
    if (timeNs === null || event.name.startsWith("sched_") || !SYSTEM_WIDE_EVENTS.has(event.name)) return;
    this.names.add(event.name);
    if (!event.name.endsWith("timer_expire_entry")) {
      this.byFamily.add(
        event.name.replace(/_.*/, "").replace("contended", "contention"),
        new HandoffEvent(event, timeNs, note),
      );
      return;
    }
    const timer = { timeNs, cpu, pid: task.pid, fn: functionOf(event) };
    this.timersByCpu.add(cpu, timer);
    this.timersByFunction.add(timer.fn, timer);
    if (event.name === "hrtimer_expire_entry") this.latest.set(cpu, timer);
  }

  has(eventName: string): boolean {
    return this.names.has(eventName);
  }

  /** The events whose names begin with this word. */
  of(family: "workqueue" | "block" | "contention" | "csd"): TimeList<HandoffEvent> {
    return this.byFamily.of(family);
  }

  samplesOf(pid: number): TimeList<Sample> {
    return this.samples.of(pid);
  }
}
