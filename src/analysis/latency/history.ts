import { isDiscontinuity, type TraceRecord } from "../../model/record.ts";
import { RunningTasks } from "../../model/running-tasks.ts";
import type { Fn } from "../../model/symbols.ts";
import type { TaskName } from "../../model/task.ts";

interface Remembered {
  readonly record: TraceRecord;
  /** Never less than that of the record before, so that they can be searched. */
  readonly timeNs: number;
}

/** The recent records, for `--detail`. */
export class History {
  /** Records up to this time were dropped to stay within the cap, although a start still waited. */
  cutAtNs = Number.NEGATIVE_INFINITY;
  private readonly maxRecords: number;
  private records: Remembered[] = [];
  private readonly running = new RunningTasks();
  /** A bare close must keep its name when its entry is no longer remembered. */
  private readonly openNames = new Map<string, (Fn | null)[]>();

  constructor(maxRecords: number) {
    this.maxRecords = maxRecords;
  }

  get size(): number {
    return this.records.length;
  }

  add(original: TraceRecord): void {
    const record = original.copy();
    const { kind, pid, cpu, depth } = record;
    const task = pid ? String(pid) : `${pid} on ${cpu}`;
    if (kind === "entry")
      this.openNames.set(task, Object.assign(this.openNames.get(task) ?? [], { [depth]: record.fn }));
    if (kind === "exit") record.fn ??= this.openNames.get(task)?.[depth] ?? null;
    if (kind === "exit" && depth === 0) this.openNames.delete(task);
    if (isDiscontinuity(record)) this.openNames.clear();
    else if (kind !== "switch") this.running.follow(record);
    const previousNs = this.records.at(-1)?.timeNs ?? Number.NEGATIVE_INFINITY;
    this.records.push({ record, timeNs: Math.max(previousNs, record.timeNs ?? previousNs) });
  }

  forgetBefore(timeNs: number): void {
    const needed = this.indexAt(timeNs);
    const first = Math.max(needed, this.records.length - this.maxRecords);
    if (first > needed) this.cutAtNs = this.records[first - 1]?.timeNs ?? this.cutAtNs;
    if (first > 0) this.records = this.records.slice(first);
  }

  between(fromNs: number, toNs: number): TraceRecord[] {
    return this.records.slice(this.indexAt(fromNs), this.indexAt(toNs + 1)).map(({ record }) => record);
  }

  /** Who was on `cpu` just before `timeNs`: the task of its next record or, where it has had none since, of its last. */
  runningAt(cpu: number | null, timeNs: number): TaskName | null {
    for (let index = this.indexAt(timeNs); index < this.records.length; index++) {
      const { pid, comm, cpu: ownCpu, kind } = (this.records[index] as Remembered).record;
      if (ownCpu === cpu && pid !== null && kind !== "switch") return { pid, comm };
    }
    return this.running.on(cpu);
  }

  private indexAt(timeNs: number): number {
    let first = 0;
    for (let end = this.records.length; first < end; ) {
      const middle = (first + end) >>> 1;
      if ((this.records[middle] as Remembered).timeNs < timeNs) first = middle + 1;
      else end = middle;
    }
    return first;
  }
}
