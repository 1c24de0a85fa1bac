import type { Backlog } from "../../base/backlog.ts";
import { Heap } from "../../base/heap.ts";
import type { TraceRecord } from "../../model/record.ts";
import type { Trace } from "../../model/trace.ts";
import type { OpenPair } from "../events/pairing.ts";
import type { PairingRules } from "../events/pairing-rules.ts";
import { Schedule } from "../events/schedule.ts";
import type { TimedEvent } from "../events/timed-event.ts";
import { History } from "./history.ts";
import { type Detail, detailOf, type PairDetail, taggerFor } from "./pair-detail.ts";

const TRIM_EVERY = 4096;

export interface SlowOptions {
  readonly thanNs?: number | undefined;
  readonly slowest?: number | undefined;
  readonly detail?: Detail | undefined;
  readonly maxHeld: number;
}

export interface SlowPair {
  readonly wait: OpenPair;
  readonly end: TimedEvent;
  readonly durationNs: number;
  readonly detail: PairDetail | null;
}

/** Picks out the slow pairs, and keeps as much history as their details can need. */
export class SlowPairs {
  private detail: (Detail & { readonly history: History; readonly schedule: Schedule }) | null;
  private readonly slowest = new Heap<SlowPair>((a, b) => a.durationNs < b.durationNs);
  /** Pairs whose margin after the end has not passed yet. */
  private readonly due: { readonly wait: OpenPair; readonly end: TimedEvent }[] = [];
  private nowNs = Number.NEGATIVE_INFINITY;
  private trimAt = TRIM_EVERY;

  constructor(
    private readonly trace: Trace,
    private readonly options: SlowOptions,
    private readonly rules: PairingRules,
    private readonly backlog: Backlog,
    private readonly emit: (pair: SlowPair) => void,
  ) {
    this.detail = this.freshDetail();
  }

  /** The recording has ended, and another may follow. */
  restart(): void {
    this.advance(Number.POSITIVE_INFINITY);
    this.nowNs = Number.NEGATIVE_INFINITY;
    this.detail = this.freshDetail();
  }

  /** `oldestNs` gives the time of the oldest start that waits. */
  remember(record: TraceRecord, oldestNs: () => number): void {
    if (this.detail === null) return;
    const { history, schedule, beforeNs } = this.detail;
    const { event } = record;
    history.add(record);
    if (event !== null && this.rules.followsTask)
      schedule.add({ ...record, content: { kind: "event", event }, task: record, outer: null });
    if (history.size < this.trimAt || !this.backlog.isEmpty) return;
    const dueNs = this.due.reduce((least, { wait }) => Math.min(least, wait.start.timeNs), this.nowNs);
    history.forgetBefore(Math.min(oldestNs(), dueNs) - beforeNs);
    this.trimAt = history.size + Math.max(TRIM_EVERY, history.size >> 2);
  }

  offer(wait: OpenPair, end: TimedEvent): void {
    // The slowest so far are those of this interval only once the backlog is done.
    const { thanNs, slowest } = this.options;
    const ns = end.timeNs - wait.start.timeNs;
    if (this.backlog.isEmpty ? this.isSlow(ns) : ns > (thanNs ?? (slowest === undefined ? ns : -1)))
      this.due.push({ wait, end });
    if (this.detail === null) this.advance(Number.POSITIVE_INFINITY);
  }

  advance(nowNs: number): void {
    this.nowNs = nowNs;
    for (let next = this.due[0]; next !== undefined; next = this.due[0]) {
      if (next.end.timeNs + (this.detail?.afterNs ?? 0) >= nowNs && this.due.length < TRIM_EVERY) return;
      this.due.shift();
      const { detail } = this;
      const { wait, end } = next;
      this.backlog.add(() => this.judge(wait, end, detail));
    }
  }

  /** Passes on the slowest so far, and starts anew. */
  emitSlowest(): void {
    for (const pair of this.slowest.drain().reverse()) this.emit(pair);
  }

  private judge(wait: OpenPair, end: TimedEvent, detail: typeof this.detail): void {
    const durationNs = end.timeNs - wait.start.timeNs;
    if (!this.isSlow(durationNs)) return;
    const pair = {
      wait,
      end,
      durationNs,
      detail: detail && detailOf(this.rules, wait, end, detail, detail.history, detail.schedule),
    };
    if (this.options.slowest === undefined) this.emit(pair);
    else this.slowest.push(pair);
    if (this.slowest.size > (this.options.slowest ?? 0)) this.slowest.pop();
  }

  private freshDetail(): typeof this.detail {
    const { detail, maxHeld } = this.options;
    return detail === undefined
      ? null
      : {
          ...detail,
          history: new History(maxHeld, taggerFor(this.rules, detail)),
          schedule: new Schedule(this.trace, maxHeld),
        };
  }

  private isSlow(ns: number): boolean {
    const { thanNs, slowest } = this.options;
    if (slowest !== undefined && this.slowest.size === slowest && ns <= (this.slowest.peek()?.durationNs ?? 0))
      return false;
    return thanNs === undefined ? slowest !== undefined : ns > thanNs;
  }
}
