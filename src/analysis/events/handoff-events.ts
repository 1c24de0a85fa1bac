import { SYSTEM_WIDE_EVENTS } from "../../kernel/handoffs.ts";
import type { TraceEvent } from "../../model/event.ts";
import type { Note } from "../../model/note.ts";
import type { StackTable } from "../../model/recorded-stack.ts";
import { Pairing } from "./pairing.ts";
import type { PairingRules } from "./pairing-rules.ts";
import { TimeIndex, TimeList } from "./time-index.ts";
import { TimedEvent } from "./timed-event.ts";

/** A tick that found a task on its CPU. */
export interface Sample {
  readonly timeNs: number;
  /** The functions that the task was in. It is empty in user mode. */
  readonly path: readonly string[];
}

/** From one event to the next with its key. */
interface Span {
  readonly timeNs: number;
  readonly start: TimedEvent;
  readonly end: TimedEvent;
}

const pairOf = (start: string, end: string, key: string): PairingRules => ({
  steps: [[{ event: start, key, isStandIn: true }], [{ event: end, key }]],
  rowName: () => start,
});

const SPANS = {
  /** A task waits for a lock. */
  contention: pairOf("contention_begin", "contention_end", "common_pid,lock_addr"),
  /** A work item waits for its worker. */
  queuedWork: pairOf("workqueue_queue_work", "workqueue_execute_start", "work"),
  /** A request waits for its turn, and then for the device. */
  queuedRequest: pairOf("block_bio_queue", "block_rq_issue", "dev,sector"),
  request: pairOf("block_rq_issue", "block_rq_complete", "dev,sector"),
};

export const functionOf = (timed: TimedEvent | undefined): string | null =>
  timed?.field("function")?.text.replace(/[+/]0x.*| \[.*/, "") ?? null;

/** The events of work items, disks, locks and timers, by their time. */
export class HandoffEvents {
  private readonly byName = new TimeIndex<string, TimedEvent>();
  private readonly samples = new TimeIndex<number | null, Sample>();
  private readonly latest = new Map<number | null, TimedEvent | null>();
  private readonly spans = new Map<keyof typeof SPANS, TimeList<Span>>();

  add({ task, comm, cpu, timeNs }: Note, event: TraceEvent, stacks: StackTable): void {
    const tick = this.latest.get(cpu);
    if (tick?.pid === task.pid) this.latest.set(cpu, null);
    if (event.stack !== null && tick?.pid === task.pid) {
      const stack = stacks.of(event.stack);
      if (stack.interrupt !== null) this.samples.add(tick.pid, { timeNs: tick.timeNs, path: stack.task });
    }
    if (timeNs === null || event.name.startsWith("sched_") || !SYSTEM_WIDE_EVENTS.has(event.name)) return;
    const timed = new TimedEvent(event, timeNs, { pid: task.pid, comm: comm ?? task.comm, cpu });
    this.byName.add(event.name, timed);
    if (event.name === "hrtimer_expire_entry") this.latest.set(cpu, timed);
  }

  named(name: string): TimeList<TimedEvent> {
    return this.byName.of(name);
  }

  /** The last of these events on a CPU, up to that time. */
  lastOn(cpu: number | null, timeNs: number, ...names: string[]): TimedEvent | undefined {
    const found = names.flatMap((name) => this.named(name).lastBy(timeNs, (timed) => timed.cpu === cpu) ?? []);
    return found.sort((a, b) => b.timeNs - a.timeNs)[0];
  }

  samplesOf(pid: number, fromNs: number, toNs: number): Sample[] {
    return this.samples.of(pid).between(fromNs, toNs);
  }

  /** The spans of one kind, by the time of their ends. Few questions need them, so they are joined on first use. */
  spansOf(kind: keyof typeof SPANS): TimeList<Span> {
    const known = this.spans.get(kind);
    if (known !== undefined) return known;
    const [spans, rules] = [new TimeList<Span>(), SPANS[kind]];
    const pairing = new Pairing(rules, Number.POSITIVE_INFINITY, {
      pair: ({ start }, end) => spans.add({ timeNs: end.timeNs, start, end }),
      unpaired() {},
    });
    const events = rules.steps.flat().flatMap(({ event, key }) =>
      this.named(String(event))
        .between(Number.NEGATIVE_INFINITY, Number.POSITIVE_INFINITY)
        .filter((timed) => key.split(",").every((field) => timed.field(field) !== undefined)),
    );
    for (const timed of events.sort((a, b) => a.timeNs - b.timeNs)) pairing.add(timed);
    this.spans.set(kind, spans);
    return spans;
  }
}
