import { Heap } from "../../base/heap.ts";
import { tooManyHeld } from "../../model/limits.ts";
import { isDiscontinuity, type TraceRecord } from "../../model/record.ts";
import type { RecordBatch } from "../../model/record-batch.ts";
import type { RecordSink } from "../../model/record-sink.ts";
import { passAsRecords } from "../../model/record-sink.ts";
import type { Symbols } from "../../model/symbols.ts";
import { TimedEvent } from "./timed-event.ts";

/** perf merges its CPUs in rounds, and their clocks can differ a little. Events this far out of order are put right. */
const REORDER_NS = 10_000_000;

/** A clock that goes back further than this is that of another recording. */
const MAX_STEP_BACK_NS = 1_000_000_000;

export interface EventSink {
  /** Whether `see` has any use for the records of function_graph. */
  readonly seesCalls: boolean;
  /** Takes every record, as it arrives. */
  see(record: TraceRecord): void;
  add(timed: TimedEvent): void;
  /** No event before this time is still to come. */
  advance(timeNs: number): void;
  lose(cpu: number | null): void;
  /** What follows is another recording. */
  restart(): void;
  finish(): void;
}

/** Picks the events out of the records, gives each its recorded stack, and passes them on in the order of time. */
export class EventFeed implements RecordSink {
  readonly eventNames = new Set<string>();
  untimedEvents = 0;
  private readonly reordering = new Heap<{ timed: TimedEvent; order: number }>(
    (a, b) => (a.timed.timeNs - b.timed.timeNs || a.order - b.order) < 0,
  );
  private readonly lastOnCpu = new Map<number | null, TimedEvent | null>();
  private order = 0;
  private latestNs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly symbols: Symbols,
    private readonly maxHeld: number,
    private readonly sink: EventSink,
  ) {}

  record(record: TraceRecord): void {
    const { event, timeNs, cpu } = record;
    const stepsBack = timeNs !== null && timeNs < this.latestNs - MAX_STEP_BACK_NS;
    if (record.kind === "restart" || stepsBack) this.restart();
    if (record.kind === "restart") return;
    this.sink.see(record);
    if (isDiscontinuity(record)) {
      this.release(Number.POSITIVE_INFINITY);
      this.lastOnCpu.clear();
      this.sink.lose(cpu);
    } else if (event?.stack) {
      const owner = this.lastOnCpu.get(cpu);
      if (owner) owner.stack ??= event.stack;
    } else if (event !== null && event.name !== "") {
      this.eventNames.add(event.name);
      const timed = timeNs === null ? null : new TimedEvent(event, timeNs, record);
      this.lastOnCpu.set(cpu, timed);
      if (timed === null) this.untimedEvents++;
      else this.add(timed);
    }
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    if (this.sink.seesCalls) passAsRecords(batch, from, to, this.symbols, this);
  }

  /** Tables do not depend on how the input arrives. */
  flush(): void {}

  finish(): void {
    this.release(Number.POSITIVE_INFINITY);
    this.sink.finish();
  }

  private restart(): void {
    this.release(Number.POSITIVE_INFINITY);
    this.lastOnCpu.clear();
    this.latestNs = Number.NEGATIVE_INFINITY;
    this.sink.restart();
  }

  private add(timed: TimedEvent): void {
    // A step this far back is no jitter, and must not be sorted in among what is held.
    if (timed.timeNs < this.latestNs - REORDER_NS) {
      this.release(Number.POSITIVE_INFINITY);
      this.latestNs = timed.timeNs;
    }
    this.latestNs = Math.max(this.latestNs, timed.timeNs);
    this.reordering.push({ timed, order: this.order++ });
    this.release(this.latestNs - REORDER_NS);
    if (this.reordering.size > this.maxHeld)
      throw tooManyHeld("events lie within 10ms, and must be sorted", this.maxHeld);
    this.sink.advance(this.latestNs - REORDER_NS);
  }

  private release(untilNs: number): void {
    for (let next = this.reordering.peek(); next !== undefined; next = this.reordering.peek()) {
      if (next.timed.timeNs > untilNs) return;
      this.reordering.pop();
      this.sink.advance(next.timed.timeNs);
      this.sink.add(next.timed);
    }
  }
}
