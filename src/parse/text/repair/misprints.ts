import { CONTRADICTION_NS, isDiscontinuity, isGraphRecord, TraceRecord } from "../../../model/record.ts";
import { ENTRY, LEAF, LEAST_SLICE, RecordBatch } from "../../../model/record-batch.ts";
import type { QuietInput, RecordSink } from "../../../model/record-sink.ts";
import type { Trace } from "../../../model/trace.ts";

/** A task needs about this long to change CPU, make a call there, and come back. */
const LEAST_MOVED_NS = 100_000;
/** How many records are searched for a task's first call on another CPU, which comes soon if at all. */
const LOOKAHEAD_RECORDS = 2000;

const endOf = ({ timeNs, durationNs }: TraceRecord): number => (timeNs ?? 0) + (durationNs ?? 0);

/** Whether a record is of the leaf's task, or shows that none of those is to come in time. */
const tellsOf = (leaf: TraceRecord, next: TraceRecord): boolean =>
  isDiscontinuity(next) || (next.timeNs ?? 0) >= endOf(leaf) || (next.pid === leaf.pid && isGraphRecord(next));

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
  /** All that has come since a record that may be misprinted. Rows that tell of no such record stay rows. */
  private readonly held: (TraceRecord | RecordBatch)[] = [];
  private heldRecords = 0;
  /** For each held leaf that is suspect, the first record that `tellsOf` it. Those that have none yet are `untold`. */
  private readonly tellers = new Map<TraceRecord, TraceRecord>();
  private untold: TraceRecord[] = [];
  /** How many more records the last held banner is to be checked by. */
  private dueToBanner = 0;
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
      this.hold(record.copy());
      this.release(false);
    }
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    this.hasTimes ||= !Number.isNaN(batch.timeNs[from]);
    for (let row = from; row < to; ) {
      const isHolding = this.held.length > 0;
      const end = isHolding ? this.firstTeller(batch, row, to) : this.hasTimes ? firstSuspect(batch, row, to) : to;
      if (end > row && !isHolding) {
        this.passRows(batch, row, end);
      } else if (end - row >= LEAST_SLICE) {
        this.held.push(batch.slice(row, end));
        this.heldRecords += end - row;
      } else {
        for (let one = row; one < Math.max(end, row + 1); one++)
          this.record(batch.read(one, this.trace.symbols, this.scratch));
      }
      row = Math.max(end, row + 1);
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

  private hold(record: TraceRecord): void {
    for (const leaf of this.untold) if (tellsOf(leaf, record)) this.tellers.set(leaf, record);
    if (this.untold.length > 0) this.untold = this.untold.filter((leaf) => !this.tellers.has(leaf));
    if (record.kind === "leaf" && this.isSuspect(record)) this.untold.push(record);
    this.dueToBanner = record.kind === "switch" ? 2 : Math.max(0, this.dueToBanner - 1);
    this.held.push(record);
    this.heldRecords++;
  }

  /** The first row that may be suspect, tell of a held record, or fill the lookahead. */
  private firstTeller({ timeNs, durationNs, pid }: RecordBatch, from: number, to: number): number {
    let end = this.dueToBanner > 0 ? from : Math.min(to, from + LOOKAHEAD_RECORDS - this.heldRecords - 1);
    for (const leaf of this.untold) {
      const [leafPid, endNs] = [leaf.pid, endOf(leaf)];
      let row = from;
      while (
        row < end &&
        (timeNs[row] as number) < endNs &&
        pid[row] !== leafPid &&
        !((durationNs[row] as number) >= LEAST_MOVED_NS)
      )
        row++;
      end = row;
    }
    return end;
  }

  private release(isAll: boolean): void {
    for (let first = this.held[0]; first !== undefined; first = this.held[0]) {
      if (first instanceof RecordBatch) {
        this.held.shift();
        this.heldRecords -= first.capacity;
        this.passRows(first, 0, first.capacity);
        continue;
      }
      const isSettled =
        !this.isSuspect(first) || (first.kind === "switch" ? this.checkBanner(first) : this.checkLeaf(first));
      if (!isSettled && !isAll && this.heldRecords < LOOKAHEAD_RECORDS) return;
      if (this.held[0] !== first) continue;
      this.dropFirst();
      this.pass(first);
    }
  }

  private dropFirst(): void {
    const first = this.held.shift() as TraceRecord;
    this.heldRecords--;
    if (first === this.untold[0]) this.untold.shift();
    else if (this.tellers.size > 0) this.tellers.delete(first);
  }

  /**
   * An entry and its return are printed as a leaf if nothing came between them on that CPU. The task may have been on
   * another one meanwhile. Says whether it is clear by now.
   */
  private checkLeaf(leaf: TraceRecord): boolean {
    const next = this.tellers.get(leaf);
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
    // The two records behind a banner are never among rows.
    const held = this.held as TraceRecord[];
    const [, entry] = held;
    if (entry === undefined) return false;
    if (entry.kind !== "entry" || entry.depth === 0 || entry.depth !== this.depths[banner.cpu ?? 0]) return true;
    const event = held.find((item, index) => index > 1 && item.kind !== "switch");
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
