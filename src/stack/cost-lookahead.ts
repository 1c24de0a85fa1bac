import { MAX_DEPTH } from "../model/limits.ts";
import { isGraphRecord, type TraceRecord } from "../model/record.ts";
import { ENTRY, EXIT, LEAF, LEAST_SLICE, NONE, type RecordBatch } from "../model/record-batch.ts";
import { passAsRecords, passHeld, type QuietInput, type RecordSink } from "../model/record-sink.ts";
import type { Symbols } from "../model/symbols.ts";
import { type CallCost, CostSamples } from "./tracer-cost.ts";

/** The estimate is made from this many records, or from a multiple of them if fewer cannot tell. */
const SAMPLED_RECORDS = 30_000;
const MAX_SAMPLED_RECORDS = 4 * SAMPLED_RECORDS;

/** The tracer's cost in the recording that is being nested. It is null where that is not known, or not wanted. */
export interface KnownCost {
  perCall: CallCost | null;
}

/**
 * Reads ahead at the start of a recording to estimate the tracer's cost. Each call then has its net time as it returns,
 * and every other net figure is a plain sum.
 */
export class CostLookahead implements RecordSink {
  /** Null once the estimate is final. */
  private samples: CostSamples | null = new CostSamples();
  private sampled = 0;
  /** Null once nothing waits for the estimate any more. */
  private held: (TraceRecord | RecordBatch)[] | null = [];
  private heldRecords = 0;
  private hasEntries = false;

  /** With `mayEndEarly`, a filter ends the reading at some call, so no whole outermost call may wait for more input. */
  constructor(
    private readonly cost: KnownCost,
    private readonly symbols: Symbols,
    private readonly mayEndEarly: boolean,
    private readonly next: RecordSink,
  ) {}

  record(record: TraceRecord): void {
    if (record.kind === "restart") {
      this.restart(record);
      return;
    }
    // What comes before the first call has no net time to wait for.
    if (this.held === null || (this.sampled === 0 && !isGraphRecord(record))) this.next.record(record);
    else this.held.push(record.copy());
    if (this.samples === null) return;
    const { kind, pid, cpu, depth, fn, durationNs } = record;
    const rowKind = kind === "entry" ? ENTRY : kind === "exit" ? EXIT : LEAF;
    const isDue =
      isGraphRecord(record) &&
      this.sample(rowKind, pid ?? 0, cpu ?? 0, depth, fn?.id ?? NONE, durationNs ?? Number.NaN);
    if (isDue) this.estimate();
    else if (this.held !== null && ++this.heldRecords > SAMPLED_RECORDS && !this.hasEntries) this.release();
    else if (this.held !== null && this.heldRecords > 2 * MAX_SAMPLED_RECORDS) this.release();
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    let unsent = from;
    const { kind, pid, cpu, depth, fn, durationNs } = batch;
    for (let row = from; row < to && this.samples !== null; row++) {
      const isDue = this.sample(
        kind[row] as number,
        Math.max(0, pid[row] as number),
        cpu[row] as number,
        depth[row] as number,
        fn[row] as number,
        durationNs[row] as number,
      );
      if (!isDue) continue;
      this.pass(batch, unsent, row + 1);
      unsent = row + 1;
      this.estimate();
    }
    if (unsent < to) this.pass(batch, unsent, to);
  }

  flush(quiet: QuietInput): void {
    this.release();
    this.next.flush(quiet);
  }

  finish(): void {
    try {
      this.release();
    } finally {
      this.next.finish();
    }
  }

  /** Says whether it is time for an estimate. */
  private sample(kind: number, pid: number, cpu: number, depth: number, fnId: number, ns: number): boolean {
    if (depth >= 0 && depth <= MAX_DEPTH) this.samples?.add(kind, pid || -1 - cpu, depth, fnId, ns);
    this.hasEntries ||= kind === ENTRY;
    const endsWait = this.mayEndEarly && this.held !== null && depth === 0 && kind !== ENTRY;
    return ++this.sampled % SAMPLED_RECORDS === 0 || endsWait;
  }

  private estimate(): void {
    this.cost.perCall ??= this.samples?.estimate() ?? null;
    const isFinal = this.cost.perCall !== null || this.sampled >= MAX_SAMPLED_RECORDS;
    if (isFinal) this.samples = null;
    if (isFinal || this.mayEndEarly || !this.hasEntries) this.release();
  }

  private pass(batch: RecordBatch, from: number, to: number): void {
    const { held } = this;
    if (held === null) this.next.rows(batch, from, to);
    else if (to - from >= LEAST_SLICE) held.push(batch.slice(from, to));
    else passAsRecords(batch, from, to, this.symbols, { record: (record) => held.push(record.copy()) });
  }

  private release(): void {
    const { held } = this;
    this.held = null;
    this.cost.perCall ??= this.samples?.estimate() ?? null;
    passHeld(held ?? [], this.next);
  }

  private restart(record: TraceRecord): void {
    this.release();
    this.next.record(record);
    this.cost.perCall = null;
    this.samples = new CostSamples();
    this.held = [];
    this.sampled = this.heldRecords = 0;
    this.hasEntries = false;
  }
}
