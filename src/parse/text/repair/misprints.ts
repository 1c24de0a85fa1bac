import type { QuietInput } from "../../../model/quiet-input.ts";
import { CONTRADICTION_NS, isDiscontinuity, isGraphRecord, TraceRecord } from "../../../model/record.ts";
import type { RecordBatch, RecordSink } from "../../../model/record-batch.ts";
import { ENTRY, LEAF } from "../../../model/record-batch.ts";
import type { Trace } from "../../../model/trace.ts";

/** A task needs about this long to change CPU, make a call there, and come back. */
const LEAST_MOVED_NS = 100_000;
/** Its first call on the other CPU comes soon, if at all. */
const LOOKAHEAD_RECORDS = 2000;

const endOf = ({ timeNs, durationNs }: TraceRecord): number => (timeNs ?? 0) + (durationNs ?? 0);

/** As `checkLeaf` would find, where the rows that follow show it. */
function isSoundLeaf({ timeNs, durationNs, pid, cpu }: RecordBatch, leaf: number, to: number): boolean {
  const endNs = (timeNs[leaf] as number) + (durationNs[leaf] as number);
  for (let row = leaf + 1; row < to; row++) {
    if ((timeNs[row] as number) >= endNs) return true;
    if (pid[row] === pid[leaf]) return cpu[row] === cpu[leaf] && (timeNs[row] as number) >= endNs - CONTRADICTION_NS;
  }
  return false;
}

/** Puts right what the kernel misprints, where the timestamps of the next lines give it away. */
export class Misprints implements RecordSink {
  private held: TraceRecord[] = [];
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
    const { kind, durationNs, timeNs, cpu, depth } = batch;
    this.hasTimes ||= !Number.isNaN(timeNs[from]);
    for (let row = from; row < to; ) {
      let end = this.hasTimes ? row : to;
      if (this.held.length + this.returns.length === 0) {
        for (
          ;
          end < to &&
          !(kind[end] === LEAF && (durationNs[end] as number) >= LEAST_MOVED_NS && !isSoundLeaf(batch, end, to));
          end++
        )
          this.depths[cpu[end] as number] = (depth[end] as number) + (kind[end] === ENTRY ? 1 : 0);
      }
      if (end > row) this.next.rows(batch, row, end);
      else this.record(batch.read(end++, this.trace.symbols, this.scratch));
      row = end;
    }
  }

  /** Nothing more of that moment is to come once the input is quiet. */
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
      if (this.held[0] === first) this.pass(this.held.shift() as TraceRecord);
    }
  }

  /**
   * An entry and its return are printed as a leaf if nothing came between them on that CPU. The task may have been on
   * another one meanwhile. Says whether it is clear by now.
   */
  private checkLeaf(leaf: TraceRecord): boolean {
    const endsWait = (record: TraceRecord): boolean =>
      record !== leaf &&
      (isDiscontinuity(record) ||
        (record.timeNs ?? 0) >= endOf(leaf) ||
        (record.pid === leaf.pid && isGraphRecord(record)));
    const next = this.held.length > 64 && !endsWait(this.held.at(-1) ?? leaf) ? undefined : this.held.find(endsWait);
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
      if (banner.next?.pid === owner.pid) this.held.shift();
      else Object.assign(banner, owner);
      return true;
    }
    const [, entry] = this.held;
    if (entry === undefined) return false;
    if (entry.kind !== "entry" || entry.depth === 0 || entry.depth !== this.depths[banner.cpu ?? 0]) return true;
    const event = this.held.find((record, index) => index > 1 && record.kind !== "switch");
    if (
      event?.kind === "event" &&
      event.cpu !== entry.cpu &&
      event.pid === entry.pid &&
      event.timeNs === entry.timeNs
    ) {
      Object.assign(entry, { pid: banner.pid, comm: banner.comm, inIrq: false });
      this.falseBanners.set(banner.cpu, { pid: banner.pid, comm: banner.comm });
      this.held.shift();
    }
    return event !== undefined;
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
