import { firstIndexWhere } from "../../base/search.ts";
import { isDiscontinuity, type TraceRecord } from "../../model/record.ts";
import { RunningTasks } from "../../model/running-tasks.ts";
import type { Fn } from "../../model/symbols.ts";
import type { TaskName } from "../../model/task.ts";

interface Remembered {
  readonly record: TraceRecord;
  /** Never less than that of the record before, so that they can be searched. */
  readonly timeNs: number;
  readonly order: number;
  readonly tags: readonly string[];
}

export const cpuTag = (cpu: number | null): string => `cpu ${cpu}`;

const indexAt = (records: readonly Remembered[], timeNs: number): number =>
  firstIndexWhere(records.length, (index) => (records[index] as Remembered).timeNs >= timeNs);

/** The recent records, for `--detail`. They are indexed by tags, so that finding a few does not take a look at all. */
export class History {
  /** Records up to this time were dropped to stay within the cap, although a start still waited. */
  cutAtNs = Number.NEGATIVE_INFINITY;
  private readonly maxRecords: number;
  private readonly tagsOf: (record: TraceRecord) => string[];
  private records: Remembered[] = [];
  private readonly byTag = new Map<string, Remembered[]>();
  private added = 0;
  private readonly running = new RunningTasks();
  /** A bare close must keep its name when its entry is no longer remembered. */
  private readonly openNames = new Map<string, (Fn | null)[]>();

  /** Every record has the tag of its CPU, beside those that `tagsOf` gives. */
  constructor(maxRecords: number, tagsOf: (record: TraceRecord) => string[]) {
    this.tagsOf = tagsOf;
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
    const timeNs = Math.max(previousNs, record.timeNs ?? previousNs);
    const remembered = { record, timeNs, order: this.added++, tags: [cpuTag(cpu), ...this.tagsOf(record)] };
    this.records.push(remembered);
    this.index(remembered);
  }

  forgetBefore(timeNs: number): void {
    const needed = indexAt(this.records, timeNs);
    const first = Math.max(needed, this.records.length - this.maxRecords);
    if (first > needed) this.cutAtNs = this.records[first - 1]?.timeNs ?? this.cutAtNs;
    if (first === 0) return;
    this.records = this.records.slice(first);
    this.byTag.clear();
    for (const remembered of this.records) this.index(remembered);
  }

  /** With `tags`, only the records that have one of them. */
  between(fromNs: number, toNs: number, tags?: readonly string[]): TraceRecord[] {
    const lists = tags === undefined ? [this.records] : tags.map((tag) => this.byTag.get(tag) ?? []);
    const found = lists.flatMap((list) => list.slice(indexAt(list, fromNs), indexAt(list, toNs + 1)));
    const inOrder = lists.length > 1 ? [...new Set(found)].sort((a, b) => a.order - b.order) : found;
    return inOrder.map(({ record }) => record);
  }

  /** Who was on `cpu` just before `timeNs`: the task of its next record or, where it has had none since, of its last. */
  runningAt(cpu: number | null, timeNs: number): TaskName | null {
    const records = this.byTag.get(cpuTag(cpu)) ?? [];
    for (let index = indexAt(records, timeNs); index < records.length; index++) {
      const { pid, comm, kind } = (records[index] as Remembered).record;
      if (pid !== null && kind !== "switch") return { pid, comm };
    }
    return this.running.on(cpu);
  }

  private index(remembered: Remembered): void {
    for (const tag of remembered.tags) {
      if (this.byTag.get(tag)?.push(remembered) === undefined) this.byTag.set(tag, [remembered]);
    }
  }
}
