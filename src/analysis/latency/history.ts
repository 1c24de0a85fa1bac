import { isDiscontinuity, type TraceRecord } from "../../model/record.ts";
import type { Fn } from "../../model/symbols.ts";
import { TimeIndex, TimeList } from "../events/time-index.ts";

interface Remembered {
  readonly record: TraceRecord;
  /** The record's time, but never less than that of the record before, so that they can be searched. */
  readonly timeNs: number;
  readonly order: number;
}

export const cpuTag = (cpu: number | null): string => `cpu ${cpu}`;

/** The recent records, for `--detail`. */
export class History {
  /** Records up to this time were dropped to stay within the cap, although a start still waited. */
  cutAtNs = Number.NEGATIVE_INFINITY;
  private readonly records = new TimeList<Remembered>();
  private readonly byTag = new TimeIndex<string, Remembered>();
  private latestNs = Number.NEGATIVE_INFINITY;
  private added = 0;

  /** A bare close must keep its name when its entry is no longer remembered. */
  private readonly openNames = new Map<string, (Fn | null)[]>();

  /** Every record has the tag of its CPU, beside those that `tagsOf` gives. */
  constructor(
    private readonly maxRecords: number,
    private readonly tagsOf: (record: TraceRecord) => string[],
  ) {}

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

    this.latestNs = Math.max(this.latestNs, record.timeNs ?? this.latestNs);
    const remembered = { record, timeNs: this.latestNs, order: this.added++ };
    this.records.add(remembered);
    for (const tag of [cpuTag(cpu), ...this.tagsOf(record)]) this.byTag.add(tag, remembered);
  }

  forgetBefore(timeNs: number): void {
    const first = this.records.length - this.maxRecords;
    if (first > this.records.indexAt(timeNs)) this.cutAtNs = this.records.get(first - 1)?.timeNs ?? this.cutAtNs;
    for (const kept of [this.records, this.byTag]) kept.forgetBefore(Math.max(timeNs, this.cutAtNs + 1));
  }

  /** The records of a span of time. With `tags`, only those that have one of them. */
  between(fromNs: number, toNs: number, tags?: readonly string[]): TraceRecord[] {
    const found = (tags?.map((tag) => this.byTag.of(tag)) ?? [this.records]).flatMap((list) =>
      list.between(fromNs, toNs),
    );
    return [...new Set(found)].sort((a, b) => a.order - b.order).map(({ record }) => record);
  }
}
