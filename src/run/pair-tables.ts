import { EventFeed, type EventSink } from "../analysis/events/event-feed.ts";
import { type OpenPair, Pairing, type PairSink } from "../analysis/events/pairing.ts";
import type { PairingRules } from "../analysis/events/pairing-rules.ts";
import type { TimedEvent } from "../analysis/events/timed-event.ts";
import { type LatencyRow, LatencyTally, type Split } from "../analysis/latency/latency-tally.ts";
import { type PairFilters, pairFilter } from "../analysis/latency/pair-filter.ts";
import { type SlowOptions, SlowPairs } from "../analysis/latency/slow-pairs.ts";
import { Backlog } from "../base/backlog.ts";
import { UsageError } from "../base/errors.ts";
import { nearNames } from "../base/suggest.ts";
import { tooManyHeld } from "../model/limits.ts";
import type { Notice, Unpaired } from "../model/notices.ts";
import { noticeText } from "../model/notices.ts";
import type { TraceRecord } from "../model/record.ts";
import type { Trace } from "../model/trace.ts";
import type { Heatmap } from "../output/latency/heatmap.ts";
import type { LatencyTable, UnpairedStart } from "../output/latency/latency-table.ts";
import { PairDescriber, type PairDescription } from "../output/latency/pair-text.ts";
import { spanGraph } from "./span-graph.ts";

interface PairTableOptions extends SlowOptions, PairFilters {
  readonly split: Split | null;
  readonly intervalNs?: number | undefined;
  readonly histogram?: boolean | undefined;
  readonly unpaired?: boolean | undefined;
}

export interface PairListener {
  table(table: LatencyTable): void;
  /** With these two, single pairs and starts come as soon as they are known, and not in the table's lists. */
  readonly slow?: (pair: PairDescription) => void;
  readonly unpaired?: (start: UnpairedStart) => void;
  readonly heatmap?: Heatmap | undefined;
}

/** Runs the pairing engine over a trace, and passes on its tables and slow pairs as they become known. */
export class PairTables implements EventSink, PairSink {
  readonly records: EventFeed;
  readonly seesCalls: boolean;
  /** All calls of the listener go through this, which keeps them in order. */
  readonly backlog = new Backlog();
  private readonly pairing: Pairing;
  private readonly source: ((record: TraceRecord) => void) | undefined;
  private readonly isWanted: ReturnType<typeof pairFilter>;
  private readonly pairs = { all: 0, wanted: 0 };
  private readonly tally: LatencyTally;
  private readonly describer: PairDescriber;
  private readonly slow: SlowPairs;
  private readonly unpairedCounts = new Map<Unpaired, number>();
  private listed: { slow: PairDescription[]; unpaired: UnpairedStart[] } = { slow: [], unpaired: [] };
  private intervalStartNs: number | null = null;
  private tables = 0;

  constructor(
    private readonly trace: Trace,
    private readonly rules: PairingRules,
    private readonly options: PairTableOptions,
    private readonly listener: PairListener,
  ) {
    this.records = new EventFeed(trace.symbols, options.maxHeld, this);
    this.seesCalls = (options.detail ?? rules.source) !== undefined;
    this.source = rules.source?.((timed) => this.add(timed));
    this.pairing = new Pairing(rules, options.maxHeld, this);
    this.isWanted = pairFilter(options, rules, trace);
    this.tally = new LatencyTally(rules, options.split, options.histogram === true);
    this.describer = new PairDescriber(trace, rules, (records) => spanGraph(trace, records));
    this.slow = new SlowPairs(trace, options, rules, this.backlog, (pair) => {
      const description = this.describer.describe(pair);
      if (options.slowest === undefined) this.list(this.listed.slow, description, listener.slow);
      else this.listed.slow.push(description);
    });
  }

  see(record: TraceRecord): void {
    this.slow.remember(record, () => this.pairing.oldestNs());
    this.source?.(record);
  }

  add(timed: TimedEvent): void {
    if (timed.timeNs < (this.intervalStartNs ?? timed.timeNs)) this.endInterval();
    this.intervalStartNs ??= timed.timeNs;
    this.pairing.add(timed);
  }

  advance(timeNs: number): void {
    this.slow.advance(timeNs);
    const { intervalNs } = this.options;
    if (intervalNs === undefined || this.intervalStartNs === null || timeNs < this.intervalStartNs + intervalNs) return;
    this.endTable(false);
    this.intervalStartNs += Math.floor((timeNs - this.intervalStartNs) / intervalNs) * intervalNs;
  }

  lose(cpu: number | null): void {
    this.pairing.lose(cpu);
  }

  restart(): void {
    this.slow.restart();
    this.pairing.finish();
    this.endInterval();
  }

  pair(wait: OpenPair, end: TimedEvent): void {
    this.pairs.all++;
    if (!this.isWanted(wait.start, end)) return;
    this.pairs.wanted++;
    this.tally.pair(wait, end);
    this.listener.heatmap?.add(end.timeNs, end.timeNs - wait.start.timeNs);
    this.slow.offer(wait, end);
  }

  unpaired(wait: OpenPair, reason: Unpaired): void {
    if (reason === "cancelled" || !this.isWanted(wait.start, null)) return;
    this.tally.unpaired(wait, reason);
    this.unpairedCounts.set(reason, (this.unpairedCounts.get(reason) ?? 0) + 1);
    if (!this.options.unpaired) return;
    const { start, step, key } = wait;
    const line = this.describer.eventLine(start);
    const entry = {
      name: this.rules.rowName(start, step),
      key: key.text,
      startNs: this.trace.clock.absoluteNs(start.timeNs),
      reason,
      line,
    };
    this.backlog.add(() => this.list(this.listed.unpaired, entry, this.listener.unpaired));
  }

  finish(): void {
    if (!this.trace.diagnostics.hasRecords) return;
    this.checkEvents();
    this.slow.advance(Number.POSITIVE_INFINITY);
    this.pairing.finish();
    this.endTable(true);
    const { diagnostics } = this.trace;
    if (this.pairs.wanted === 0 && this.pairs.all > 0) diagnostics.notice("noPairPasses", this.pairs.all);
    if (this.unpairedCounts.size > 0)
      diagnostics.notice("unpairedStarts", [...this.unpairedCounts], this.options.unpaired === true);
  }

  private list<Entry>(entries: Entry[], entry: Entry, take: ((entry: Entry) => void) | undefined): void {
    if (take !== undefined) take(entry);
    else if (entries.length < this.options.maxHeld) entries.push(entry);
    else throw tooManyHeld("single pairs or starts are to be listed", this.options.maxHeld);
  }

  private endInterval(): void {
    if (this.options.intervalNs !== undefined) this.endTable(false);
    this.intervalStartNs = null;
  }

  private endTable(isLast: boolean): void {
    const rows = this.tally.takeRows();
    const fromNs = this.options.intervalNs === undefined ? null : this.intervalStartNs;
    this.backlog.add(() => this.passTable(rows, fromNs, isLast));
  }

  private passTable(rows: LatencyRow[], fromNs: number | null, isLast: boolean): void {
    const { intervalNs = 0, thanNs, slowest, unpaired } = this.options;
    const { clock } = this.trace;
    if (rows.length === 0 && (!isLast || this.tables > 0) && this.listed.unpaired.length === 0) return;
    this.slow.emitSlowest();
    this.listener.table({
      ...(fromNs !== null && {
        intervalStartNs: clock.absoluteNs(fromNs),
        span: { from: clock.format(fromNs), to: clock.format(fromNs + intervalNs) },
      }),
      ...((thanNs ?? slowest) !== undefined && { slow: this.listed.slow }),
      ...(unpaired && { unpaired: this.listed.unpaired }),
      rows,
    });
    this.listed = { slow: [], unpaired: [] };
    this.tables++;
  }

  private checkEvents(): void {
    const { steps, needs } = this.rules;
    const { eventNames, untimedEvents } = this.records;
    const { diagnostics } = this.trace;
    const caveat = this.rules.caveat?.(eventNames);
    if (untimedEvents > 0) diagnostics.notice("untimedEvents", untimedEvents);
    else if (needs !== undefined && steps.some((_, step) => !this.pairing.seenSteps.has(step)))
      diagnostics.notice("presetLacksEvents", needs, [...eventNames]);
    else if (caveat) diagnostics.notice(...caveat);
    for (const step of needs === undefined ? steps : []) {
      const missing = step.map(({ event }) => String(event)).filter((name) => !eventNames.has(name));
      if (missing[0] === undefined) continue;
      const notice: Notice = ["noSuchEvent", missing, [...eventNames], nearNames(missing[0], eventNames)];
      if (missing.length === step.length) throw new UsageError(noticeText(notice));
      diagnostics.notice(...notice);
    }
  }
}
