import type { Codec } from "../base/packer.ts";
import type { Pager } from "../base/pager.ts";
import { PagedList } from "../base/pager.ts";
import { RECORDS } from "../model/codecs.ts";
import { switchIn } from "../model/event.ts";
import { tooManyHeld } from "../model/limits.ts";
import { isGraphRecord, type TraceRecord } from "../model/record.ts";
import { ENTRY, LEAST_SLICE, NONE, RecordBatch } from "../model/record-batch.ts";
import type { QuietInput, RecordSink } from "../model/record-sink.ts";
import { passAsRecords, stopsWaiting } from "../model/record-sink.ts";
import { RunningTasks } from "../model/running-tasks.ts";
import type { TaskName } from "../model/task.ts";
import type { Trace } from "../model/trace.ts";

const LOOKAHEAD_RECORDS = 50_000;
const MAX_ROW_PID = 0x7fffffff;

interface CpuState {
  readonly cpu: number | null;
  /** Whether the CPU's records are to wait for a banner that names their task. */
  awaited: boolean;
  /** Some of its records are waiting for that. */
  isWaiting: boolean;
  /** The task to assume for them where no banner comes: that of their last switch, or the CPU's before a gap. */
  fallback: TaskName | null;
  /** The last of them leaves its task in a call. */
  endsInCall: boolean;
  /** The task that they have turned out to be of. */
  named: TaskName | null;
}

const newCpuState = (cpu: number | null, fallback: TaskName | null): CpuState => ({
  cpu,
  awaited: true,
  isWaiting: false,
  fallback,
  endsInCall: false,
  named: null,
});

interface HeldRecord {
  readonly record: TraceRecord;
  /** It waits for its own task, and not only for the records before it. */
  readonly lacksTask: boolean;
}

/** Copied rows are few enough to stay in memory. Those of them that have no pid wait for their task. */
const HELD: Codec<HeldRecord | RecordBatch> = {
  pack(out, held) {
    out.pin(held instanceof RecordBatch ? held : null);
    if (held instanceof RecordBatch) return;
    RECORDS.pack(out, held.record);
    out.boolean(held.lacksTask);
  },
  unpack: (from) => from.pin<RecordBatch | null>() ?? { record: RECORDS.unpack(from), lacksTask: from.boolean() },
};

/**
 * Gives each record its task where the text has no task column. A banner names the task that follows it on its CPU,
 * but only the left side of a CPU's first banner names the task before, so the records wait for that, within a bound.
 */
export class BannerTasks implements RecordSink {
  /** The task on each CPU by the banners, which follow the printed records and not the scheduler. */
  private readonly onCpus = new RunningTasks<TaskName & { readonly commId: number }>();
  /** By CPU plus one, with index 0 for lines without a CPU column. */
  private cpus: (CpuState | undefined)[] = [];
  private readonly bannerCpus = new Set<number | null>();
  /** The CPUs whose records had to go on without their task. */
  private readonly unnamedCpus = new Set<number | null>();
  private readonly seenCpus: boolean[] = [];
  private readonly unreleased: PagedList<HeldRecord | RecordBatch>;
  /** How many records that is. */
  private heldRecords = 0;
  private needsBanners = false;
  private waitingCpus = 0;

  constructor(
    private readonly trace: Trace,
    /** With a filter on tasks, how many records may wait for the banner that names theirs. */
    private readonly awaitedNames: number | null,
    pager: Pager,
    private readonly next: RecordSink,
  ) {
    this.unreleased = new PagedList(pager, HELD);
  }

  record(record: TraceRecord): void {
    const { kind, cpu } = record;
    if (cpu === null) this.checkForMixedCpus(record);
    else if (this.seenCpus[cpu] !== true) {
      this.seenCpus[cpu] = true;
      this.trace.cpuCount++;
    }

    if (kind === "switch") this.switchTask(record);
    else if (kind === "gap" || kind === "restart") this.forgetTasks(kind === "gap");
    else if (record.pid === null && (isGraphRecord(record) || record.event !== null)) {
      this.needsBanners = true;
      const task = this.onCpus.on(cpu);
      if (task !== null) {
        record.pid = task.pid;
        record.comm = task.comm;
      } else if (this.stateOf(cpu).awaited) {
        this.holdUnnamed(this.stateOf(cpu), record);
        return;
      }
    } else if (this.waitingCpus > 0 && record.pid !== null && isGraphRecord(record)) {
      // Lines with a task column are of another capture, whose banners say nothing about the lines before.
      this.name(this.stateOf(cpu), null);
    }

    if (this.heldRecords === 0) this.next.record(record);
    else this.hold(record, false);
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    for (let row = from; row < to; ) {
      const isHolding = this.heldRecords > 0;
      const end = isHolding ? this.endOfHeldRows(batch, row, to) : this.nameRows(batch, row, to);
      if (end > row && !isHolding) this.next.rows(batch, row, end);
      else if (end - row >= LEAST_SLICE) this.holdRows(batch.slice(row, end));
      else passAsRecords(batch, row, Math.max(end, row + 1), this.trace.symbols, this);
      row = Math.max(end, row + 1);
    }
  }

  /** The first row that would begin or end a wait, or that cannot be held as a row. */
  private endOfHeldRows({ cpu, pid }: RecordBatch, from: number, to: number): number {
    const end = Math.min(to, from + Math.min(this.lookahead, LOOKAHEAD_RECORDS) - this.heldRecords - 1);
    let row = from;
    for (; row < end && pid[row] === NONE && this.seenCpus[cpu[row] as number] === true; row++) {
      const task = this.onCpus.on(cpu[row] as number);
      if (task === null ? !this.stateOf(cpu[row] as number).isWaiting : task.pid > MAX_ROW_PID) break;
    }
    return row;
  }

  private holdRows(copy: RecordBatch): void {
    const { kind, cpu, depth, capacity } = copy;
    for (let row = this.nameRows(copy, 0, capacity); row < capacity; row = this.nameRows(copy, row + 1, capacity))
      this.stateOf(cpu[row] as number).endsInCall = kind[row] === ENTRY || (depth[row] as number) > 0;
    this.unreleased.push(copy);
    this.heldRecords += capacity;
  }

  /** Fills in the tasks of rows, and gives the first row that would have to wait for a banner. */
  private nameRows({ cpu, pid, comm }: RecordBatch, from: number, to: number): number {
    for (let row = from; row < to; ) {
      const sameCpu = cpu[row] as number;
      if (this.seenCpus[sameCpu] !== true) return row;
      while (row < to && cpu[row] === sameCpu && pid[row] !== NONE) row++;
      if (row === to || cpu[row] !== sameCpu) continue;
      this.needsBanners = true;
      const task = this.onCpus.on(sameCpu);
      if (task === null ? this.stateOf(sameCpu).awaited : task.pid > MAX_ROW_PID) return row;
      const [samePid, sameComm] = [task?.pid ?? NONE, task?.commId ?? NONE];
      for (; row < to && cpu[row] === sameCpu && pid[row] === NONE; row++) {
        pid[row] = samePid;
        comm[row] = sameComm;
      }
    }
    return to;
  }

  private place(cpu: number | null, task: TaskName | null): void {
    this.onCpus.place(cpu, task && { pid: task.pid, comm: task.comm, commId: this.trace.symbols.wordId(task.comm) });
  }

  flush(quiet: QuietInput): void {
    // A task that is inside a call may finish it on another CPU, where it has a name.
    const matters = quiet.filters === "tasks" || this.cpus.some((state) => state?.isWaiting && state.endsInCall);
    if (!matters || stopsWaiting(quiet, "place")) this.release();
    this.next.flush(quiet);
  }

  finish(): void {
    try {
      this.release();
    } finally {
      this.next.finish();
    }
  }

  private get lookahead(): number {
    return this.awaitedNames ?? LOOKAHEAD_RECORDS;
  }

  private stateOf(cpu: number | null): CpuState {
    const index = cpu === null ? 0 : cpu + 1;
    let state = this.cpus[index];
    if (state === undefined) {
      state = newCpuState(cpu, null);
      this.cpus[index] = state;
    }
    return state;
  }

  private holdUnnamed(state: CpuState, record: TraceRecord): void {
    if (!state.isWaiting) this.waitingCpus++;
    state.isWaiting = true;
    state.fallback = switchIn(record.event)?.previous ?? state.fallback;
    if (isGraphRecord(record)) state.endsInCall = record.kind === "entry" || record.depth > 0;
    this.hold(record, true);
  }

  private hold(record: TraceRecord, lacksTask: boolean): void {
    this.unreleased.push({ record: record.copy(), lacksTask });
    if (++this.heldRecords >= this.lookahead || this.waitingCpus === 0) this.release();
  }

  private switchTask({ cpu, pid, comm, next, line }: TraceRecord): void {
    const { awaitedNames } = this;
    if (awaitedNames !== null && this.unnamedCpus.has(cpu))
      throw tooManyHeld(
        "records came before the line that names their task, which funcgraph-proc would have named",
        awaitedNames,
      );
    this.bannerCpus.add(cpu);
    const expected = this.onCpus.on(cpu);
    // With a task column the banners are not needed, and trace_pipe drops one now and then.
    if (this.needsBanners && expected !== null && expected.pid !== pid && expected.pid !== next?.pid)
      this.trace.diagnostics.count("missedSwitches", line);
    const previous = pid === null ? null : { pid, comm };
    this.name(this.stateOf(cpu), previous);
    this.name(this.stateOf(null), previous);
    this.place(cpu, next);
    this.onCpus.place(null, this.onCpus.on(cpu));
  }

  private name(state: CpuState, task: TaskName | null): void {
    if (!state.isWaiting) return;
    state.isWaiting = false;
    state.named = task;
    this.place(state.cpu, task);
    state.awaited = false;
    this.waitingCpus--;
  }

  /** A reader that opens the file anew gets no banner for each CPU's first line. */
  private forgetTasks(probablyUnchanged: boolean): void {
    this.release();
    this.cpus = this.cpus.map((state) =>
      state && probablyUnchanged ? newCpuState(state.cpu, this.onCpus.on(state.cpu)) : undefined,
    );
    this.onCpus.forget(null);
  }

  /** Without a CPU column, all idle tasks look alike; without a task column too, all tasks do. */
  private checkForMixedCpus(record: TraceRecord): void {
    const isAmbiguous = this.bannerCpus.size > 1 && (record.pid ?? 0) === 0 && isGraphRecord(record);
    if (isAmbiguous) this.trace.diagnostics.count("mixedCpus", record.line);
  }

  private release(): void {
    for (const state of this.cpus) {
      if (!state?.isWaiting) continue;
      const { fallback } = state;
      if (fallback === null && this.heldRecords >= this.lookahead) this.unnamedCpus.add(state.cpu);
      this.name(state, fallback);
    }
    const { unreleased } = this;
    try {
      for (let index = 0; index < unreleased.length; index++) {
        const held = unreleased.get(index);
        if (held instanceof RecordBatch) this.passRows(held);
        else this.pass(held.record, held.lacksTask);
      }
    } finally {
      unreleased.truncate(0);
      this.heldRecords = 0;
    }
  }

  private pass(record: TraceRecord, lacksTask: boolean): void {
    const task = lacksTask ? this.stateOf(record.cpu).named : null;
    if (task !== null) [record.pid, record.comm] = [task.pid, task.comm];
    this.next.record(record);
  }

  private passRows(copy: RecordBatch): void {
    const [{ cpu, pid, comm, capacity }, { symbols }] = [copy, this.trace];
    if (this.cpus.some((state) => (state?.named?.pid ?? 0) > MAX_ROW_PID)) {
      passAsRecords(copy, 0, capacity, symbols, { record: (record) => this.pass(record, record.pid === null) });
      return;
    }
    for (let row = 0; row < capacity; row++) {
      const task = pid[row] === NONE ? this.stateOf(cpu[row] as number).named : null;
      if (task === null) continue;
      pid[row] = task.pid;
      comm[row] = symbols.wordId(task.comm);
    }
    this.next.rows(copy, 0, capacity);
  }
}
