import { CONTRADICTION_NS, isDiscontinuity, isGraphRecord, TraceRecord } from "../../../model/record.ts";
import { ENTRY, LEAF, type RecordBatch } from "../../../model/record-batch.ts";
import type { QuietInput, RecordSink } from "../../../model/record-sink.ts";
import type { Trace } from "../../../model/trace.ts";

/** A task needs about this long to change CPU, make a call there, and come back. */
const LEAST_MOVED_NS = 100_000;
/** How many records are searched for a task's first call on another CPU, which comes soon if at all. */
const LOOKAHEAD_RECORDS = 2000;

const endOf = ({ timeNs, durationNs }: TraceRecord): number => (timeNs ?? 0) + (durationNs ?? 0);

/** Whether the rows that follow a long leaf show that `checkLeaf` would find nothing wrong with it. */
function isSoundLeaf({ timeNs, durationNs, pid, cpu }: RecordBatch, leaf: number, to: number): boolean {
  const endNs = (timeNs[leaf] as number) + (durationNs[leaf] as number);
  for (let row = leaf + 1; row < to; row++) {
    if ((timeNs[row] as number) >= endNs) return true;
    if (pid[row] === pid[leaf]) return cpu[row] === cpu[leaf] && (timeNs[row] as number) >= endNs - CONTRADICTION_NS;
  }
  return false;
}

/** The first row that may be misprinted. */
function firstSuspect(batch: RecordBatch, from: number, to: number): number {
  const { kind, durationNs } = batch;
  for (let row = from; row < to; row++)
    if ((durationNs[row] as number) >= LEAST_MOVED_NS && kind[row] === LEAF && !isSoundLeaf(batch, row, to)) return row;
  return to;
}

/** Puts right what the kernel misprints, where the timestamps of the next lines give it away. */
export class Misprints implements RecordSink {
  /** All that has come since a record that may be misprinted. */
  private readonly held: TraceRecord[] = [];
  /** How far into `held` the first held leaf's next record has been looked for. */
  private searched = 1;
  /** The returns of leaves that have turned out to have children. */
  private returns: TraceRecord[] = [];
  /** By CPU: the depth that its latest call has left it at. */
  private readonly depths: number[] = [];
  /** The task that is really on a CPU whose last banner was false. */
  private readonly falseBanners = new Map<number | null, Pick<TraceRecord, "pid" | "comm">>();
  private readonly scratch = new TraceRecord();
  private hasTimes = false;

  constructor(
    private readonly trace: Trace,
    private readonly next: RecordSink,
  ) {}

  record(record: TraceRecord): void {
    this.hasTimes ||= record.timeNs !== null;
    if (this.held.length === 0 && !this.isSuspect(record)) {
      this.pass(record);
    } else {
      this.held.push(record.copy());
      this.release(false);
    }
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    this.hasTimes ||= !Number.isNaN(batch.timeNs[from]);
    for (let row = from; row < to; ) {
      let end = this.held.length > 0 ? row : this.hasTimes ? firstSuspect(batch, row, to) : to;
      if (end > row) this.passRows(batch, row, end);
      else this.record(batch.read(end++, this.trace.symbols, this.scratch));
      row = end;
    }
  }

  /** Passes on all that is held, as no more records of that moment are to come once the input is quiet. */
  flush(_quiet: QuietInput): void {
    this.release(true);
  }

  finish(): void {
    this.release(true);
    for (const exit of this.returns.splice(0)) this.next.record(exit);
  }

  private isSuspect({ kind, timeNs, pid, durationNs }: TraceRecord): boolean {
    if (kind === "switch") return this.hasTimes;
    return kind === "leaf" && timeNs !== null && Boolean(pid) && (durationNs ?? 0) >= LEAST_MOVED_NS;
  }

  private release(isAll: boolean): void {
    for (let first = this.held[0]; first !== undefined; first = this.held[0]) {
      const isSettled =
        !this.isSuspect(first) || (first.kind === "switch" ? this.checkBanner(first) : this.checkLeaf(first));
      if (!isSettled && !isAll && this.held.length < LOOKAHEAD_RECORDS) return;
      if (this.held[0] !== first) continue;
      this.dropFirst();
      this.pass(first);
    }
  }

  private dropFirst(): void {
    this.held.shift();
    this.searched = 1;
  }

  /** The first held record that is the leaf's task's, or that shows that none is to come in time. */
  private recordAfter(leaf: TraceRecord): TraceRecord | undefined {
    for (; this.searched < Math.min(this.held.length, LOOKAHEAD_RECORDS); this.searched++) {
      const next = this.held[this.searched] as TraceRecord;
      if (isDiscontinuity(next) || (next.timeNs ?? 0) >= endOf(leaf) || (next.pid === leaf.pid && isGraphRecord(next)))
        return next;
    }
    return undefined;
  }

  /**
   * An entry and its return are printed as a leaf if nothing came between them on that CPU. The task may have been on
   * another one meanwhile. Says whether it is clear by now.
   */
  private checkLeaf(leaf: TraceRecord): boolean {
    const next = this.recordAfter(leaf);
    if (
      next?.pid === leaf.pid &&
      next.cpu !== leaf.cpu &&
      next.depth === leaf.depth + 1 &&
      next.kind !== "exit" &&
      (next.timeNs ?? 0) < endOf(leaf)
    ) {
      this.returns.push(Object.assign(leaf.copy(), { kind: "exit", timeNs: endOf(leaf), args: null }));
      Object.assign(leaf, { kind: "entry", durationNs: null, retval: null });
    }
    // Some kernels print their uptime as the duration.
    if (
      next?.pid === leaf.pid &&
      next.cpu === leaf.cpu &&
      (next.timeNs ?? endOf(leaf)) < endOf(leaf) - CONTRADICTION_NS &&
      (next.timeNs ?? 0) >= (leaf.timeNs ?? 0)
    ) {
      leaf.durationNs = null;
      this.trace.diagnostics.count("clockSteps", leaf.line);
    }
    return next !== undefined;
  }

  /** The trace_pipe of Linux 7.2 can print an entry with the task, time and flags of the next record, an event on another CPU. */
  private checkBanner(banner: TraceRecord): boolean {
    const owner = this.falseBanners.get(banner.cpu);
    if (owner !== undefined) {
      this.falseBanners.delete(banner.cpu);
      if (banner.next?.pid === owner.pid) this.dropFirst();
      else Object.assign(banner, owner);
      return true;
    }
    const [, entry] = this.held;
    if (entry === undefined) return false;
    if (entry.kind !== "entry" || entry.depth === 0 || entry.depth !== this.depths[banner.cpu ?? 0]) return true;
    const event = this.held.find((item, index) => index > 1 && item.kind !== "switch");
    if (
      event?.kind === "event" &&
      event.cpu !== entry.cpu &&
      event.pid === entry.pid &&
      event.timeNs === entry.timeNs
    ) {
      Object.assign(entry, { pid: banner.pid, comm: banner.comm, inIrq: false });
      this.falseBanners.set(banner.cpu, { pid: banner.pid, comm: banner.comm });
      this.dropFirst();
    }
    return event !== undefined;
  }

  private passRows(batch: RecordBatch, from: number, to: number): void {
    const { kind, cpu, depth } = batch;
    let row = from;
    while (row < to && this.returns.length > 0) this.pass(batch.read(row++, this.trace.symbols, this.scratch));
    if (row === to) return;
    for (let last = row; this.hasTimes && last < to; last++)
      if (last + 1 === to || cpu[last + 1] !== cpu[last])
        this.depths[cpu[last] as number] = (depth[last] as number) + (kind[last] === ENTRY ? 1 : 0);
    this.next.rows(batch, row, to);
  }

  private pass(record: TraceRecord): void {
    const isCall = isGraphRecord(record);
    if (isCall) this.depths[record.cpu ?? 0] = record.depth + (record.kind === "entry" ? 1 : 0);
    for (let exit = this.returns.at(-1); exit !== undefined; exit = this.returns.at(-1)) {
      const isBack = isCall && record.line !== exit.line && record.pid === exit.pid && record.depth <= exit.depth;
      // Timestamps are cut to microseconds.
      if (!isBack && (record.timeNs ?? 0) <= (exit.timeNs ?? 0) + 1000 && !isDiscontinuity(record)) break;
      this.next.record(this.returns.pop() as TraceRecord);
    }
    this.next.record(record);
  }
}
