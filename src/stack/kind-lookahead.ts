import { TraceRecord } from "../model/record.ts";
import { ENTRY, LEAST_SLICE, type RecordBatch } from "../model/record-batch.ts";
import type { QuietInput, RecordSink } from "../model/record-sink.ts";
import { passHeld, stopsWaiting } from "../model/record-sink.ts";
import type { Symbols } from "../model/symbols.ts";

const LOOKAHEAD_RECORDS = 20_000;

/** What kinds of record a recording holds. How one record is to be read can depend on that. */
export class RecordKinds {
  hasGraph = false;
  /** False for tracing_thresh and for a grepped trace, where a missing entry is normal. */
  hasEntries = false;
  hasFunctions = false;
  hasProbes = false;
  /** Whether the standard pairs of events are calls. Null until the first has come. */
  pairsEvents: boolean | null = null;
  readonly enteredSites = new Set<string | null>();
  readonly returningSites = new Set<string | null>();
  readonly returnOnlySites = new Set<string | null>();
  readonly eventNames = new Set<string>();
  /** The probed sites that were entered twice, by one task, without any return so far. */
  readonly entryOnlySites = new Set<string | null>();
  /** Some calls are known only by their CPU. */
  hasUnnamedTasks = false;
  /** For each function, the sites of its latest return and entry. They spare nearly every record a search of a set. */
  private readonly latestSites: (string | null | undefined)[] = [];

  /** More records are unlikely to change how the first ones are read. */
  get areSettled(): boolean {
    return this.hasGraph || this.hasFunctions || (this.hasProbes && this.returnOnlySites.size === 0);
  }

  get hasSwitches(): boolean {
    return this.eventNames.has("sched_switch");
  }

  learn(record: TraceRecord): void {
    const { kind } = record;
    if (kind === "leaf" || kind === "exit") this.hasGraph = true;
    else if (kind === "entry") this.hasGraph = this.hasEntries = true;
    else if (kind === "function") this.hasFunctions = true;
    else if (kind === "event" && record.event !== null) this.eventNames.add(record.event.name);
    else if (kind === "probe-entry" || kind === "probe-exit") {
      this.hasProbes = true;
      this.learnProbe(record, kind === "probe-entry");
    }
  }

  private learnProbe({ fn, site }: TraceRecord, isEntry: boolean): void {
    const { latestSites } = this;
    const index = 2 * ((fn?.id ?? -1) + 1) + (isEntry ? 1 : 0);
    while (latestSites.length <= index) latestSites.push(undefined);
    if (latestSites[index] !== site) this.learnSite(site, isEntry);
    latestSites[index] = site;
  }

  learnSite(site: string | null, isEntry: boolean): void {
    const sites = isEntry ? this.enteredSites : this.returningSites;
    if (sites.has(site)) return;
    sites.add(site);
    if (this.enteredSites.has(site)) this.returnOnlySites.delete(site);
    else this.returnOnlySites.add(site);
  }

  /** Starts anew, for another recording. */
  forget(): void {
    Object.assign(this, new RecordKinds());
  }
}

/** Reads ahead at the start of a recording, so that its first records are nested with the same kinds as the rest. */
export class KindLookahead implements RecordSink {
  private readonly scratch = new TraceRecord();
  /** Records, and copies of rows. */
  private readAhead: (TraceRecord | RecordBatch)[] | null = [];
  private records = 0;

  constructor(
    private readonly kinds: RecordKinds,
    private readonly symbols: Symbols,
    private readonly next: RecordSink,
  ) {}

  record(record: TraceRecord): void {
    if (record.kind === "restart") {
      this.release();
      this.next.record(record);
      this.kinds.forget();
      this.readAhead = [];
      this.records = 0;
      return;
    }
    this.kinds.learn(record);
    if (this.readAhead === null) this.next.record(record);
    else this.hold(this.readAhead, record.copy(), 1);
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    for (let row = from; row < to; ) {
      const { kinds, readAhead } = this;
      let end = kinds.hasEntries && readAhead === null ? to : row;
      const last = readAhead === null ? to : Math.min(to, row + LOOKAHEAD_RECORDS - this.records);
      while (end < last && batch.kind[end] !== ENTRY) end++;
      kinds.hasGraph = true;
      if (readAhead === null && end > row) this.next.rows(batch, row, end);
      else if (readAhead !== null && end - row >= LEAST_SLICE) this.hold(readAhead, batch.slice(row, end), end - row);
      else
        for (let one = row; one < Math.max(end, row + 1); one++)
          this.record(batch.read(one, this.symbols, this.scratch));
      row = Math.max(end, row + 1);
    }
  }

  flush(quiet: QuietInput): void {
    const isWaiting = this.readAhead !== null && this.readAhead.length > 0;
    if (isWaiting && (this.kinds.areSettled || stopsWaiting(quiet, "place"))) this.release();
    this.next.flush(quiet);
  }

  finish(): void {
    try {
      this.release();
    } finally {
      this.next.finish();
    }
  }

  private hold(readAhead: (TraceRecord | RecordBatch)[], held: TraceRecord | RecordBatch, records: number): void {
    readAhead.push(held);
    this.records += records;
    // An ordinary function_graph trace leaves nothing more to find out.
    if (this.records === LOOKAHEAD_RECORDS || this.kinds.hasEntries) this.release();
  }

  private release(): void {
    const { readAhead } = this;
    this.readAhead = null;
    passHeld(readAhead ?? [], this.next);
  }
}
