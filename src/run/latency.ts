import { EventFeed, type EventSink } from "../analysis/latency/event-feed.ts";
import { type LatencyRow, LatencyTally, type Split } from "../analysis/latency/latency-tally.ts";
import { type PairFilters, pairFilter } from "../analysis/latency/pair-filter.ts";
import { type OpenPair, Pairing, type PairSink, type Unpaired } from "../analysis/latency/pairing.ts";
import type { PairingRules } from "../analysis/latency/pairing-rules.ts";
import { type SlowOptions, SlowPairs } from "../analysis/latency/slow-pairs.ts";
import type { TimedEvent } from "../analysis/latency/timed-event.ts";
import { Backlog } from "../base/backlog.ts";
import { plural, type Unit } from "../base/duration.ts";
import { UsageError } from "../base/errors.ts";
import { suggest } from "../base/suggest.ts";
import type { TraceRecord } from "../model/record.ts";
import type { Trace } from "../model/trace.ts";
import type { ByteBuffer } from "../output/byte-buffer.ts";
import type { Heatmap } from "../output/latency/heatmap.ts";
import { latencyKeys, latencyText } from "../output/latency/latency-table.ts";
import { PairDescriber, type PairDescription } from "../output/latency/pair-text.ts";
import { printable } from "../output/printable.ts";
import { csvTable, jsonTable, type TableFormat } from "../output/table/table.ts";
import { spanGraph } from "./span-graph.ts";

export interface LatencyOptions extends SlowOptions, PairFilters {
  readonly format: TableFormat;
  readonly unit: Unit;
  readonly split: Split | null;
  readonly intervalNs?: number | undefined;
  readonly histogram: boolean;
  readonly listsUnpaired: boolean;
  readonly heatmap: Heatmap | null;
}

const REASONS: Record<Unpaired, string> = {
  open: "still waiting at the end",
  replaced: "replaced by a later start",
  lost: "dropped at a loss",
  "out of order": "with an end that lies before it",
  evicted: "dropped to stay within --max-held",
  cancelled: "of a task that exited",
};

/** Runs the pairing engine over a trace, and writes its tables and slow pairs to `out` as they become known. */
export class Latency implements EventSink, PairSink {
  readonly records: EventFeed;
  readonly seesCalls: boolean;
  /** All writing goes through here, which keeps it in order. */
  readonly backlog = new Backlog();
  private readonly trace: Trace;
  private readonly rules: PairingRules;
  private readonly options: LatencyOptions;
  private readonly out: ByteBuffer;
  private readonly pairing: Pairing;
  private readonly isWanted: ReturnType<typeof pairFilter>;
  private readonly pairs = { all: 0, wanted: 0 };
  private readonly tally: LatencyTally;
  private readonly describer: PairDescriber;
  private readonly slow: SlowPairs;
  private readonly unpairedCounts = new Map<Unpaired, number>();
  /** For JSON, where they are part of the table's object. */
  private listed: { slow: PairDescription[]; unpaired: object[] } = { slow: [], unpaired: [] };
  private intervalStartNs: number | null = null;
  private tables = 0;

  constructor(trace: Trace, rules: PairingRules, options: LatencyOptions, out: ByteBuffer) {
    this.trace = trace;
    this.rules = rules;
    this.options = options;
    this.out = out;
    this.records = new EventFeed(trace.symbols, this);
    this.seesCalls = options.detail !== undefined;
    this.pairing = new Pairing(rules, options.maxHeld, this);
    this.isWanted = pairFilter(options, rules, trace);
    this.tally = new LatencyTally(rules, options.split, options.histogram);
    this.describer = new PairDescriber(trace, rules, options.unit, (records) => spanGraph(trace, records));
    this.slow = new SlowPairs(options, rules, this.backlog, (pair) => {
      const description = this.describer.describe(pair);
      this.list(this.listed.slow, description, this.describer.text(description));
    });
  }

  see(record: TraceRecord): void {
    this.slow.remember(record, () => this.pairing.oldestNs());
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
    this.options.heatmap?.add(end.timeNs, end.timeNs - wait.start.timeNs);
    this.slow.offer(wait, end);
  }

  unpaired(wait: OpenPair, reason: Unpaired): void {
    if (reason === "cancelled" || !this.isWanted(wait.start, null)) return;
    this.tally.unpaired(wait, reason);
    this.unpairedCounts.set(reason, (this.unpairedCounts.get(reason) ?? 0) + 1);
    if (!this.options.listsUnpaired) return;
    const { start, step, key } = wait;
    const line = this.describer.eventLine(start);
    const entry = {
      name: this.rules.rowName(start, step),
      key: key.text,
      startNs: this.trace.clock.absoluteNs(start.timeNs),
      reason,
      line,
    };
    this.backlog.add(() => this.list(this.listed.unpaired, entry, `unpaired (${reason}): ${printable(line)}\n`));
  }

  finish(): void {
    if (!this.trace.diagnostics.hasRecords) return;
    this.checkEvents();
    this.slow.advance(Number.POSITIVE_INFINITY);
    this.pairing.finish();
    this.endTable(true);
    if (this.pairs.wanted === 0 && this.pairs.all > 0)
      this.trace.diagnostics.notices.add(`none of the ${this.pairs.all} pairs passes the filters`);
    const counts = [...this.unpairedCounts];
    if (counts.length === 0) return;
    const total = plural(
      counts.reduce((sum, [, count]) => sum + count, 0),
      "unpaired start",
    );
    const reasons = counts.map(([reason, count]) => `${count} ${REASONS[reason]}`).join(", ");
    this.trace.diagnostics.notices.add(
      `${total}: ${reasons}${this.options.listsUnpaired ? "" : "; --unpaired lists them"}`,
    );
  }

  private list<Entry>(entries: Entry[], entry: Entry, text: string): void {
    if (this.options.format === "text") this.out.text(text);
    else if (entries.length < this.options.maxHeld) entries.push(entry);
    else this.trace.diagnostics.notices.add("the JSON lists only as many single pairs and starts as --max-held");
  }

  private endInterval(): void {
    if (this.options.intervalNs !== undefined) this.endTable(false);
    this.intervalStartNs = null;
  }

  private endTable(isLast: boolean): void {
    const rows = this.tally.takeRows();
    const fromNs = this.options.intervalNs === undefined ? null : this.intervalStartNs;
    this.backlog.add(() => this.writeTable(rows, fromNs, isLast));
  }

  private writeTable(rows: LatencyRow[], fromNs: number | null, isLast: boolean): void {
    const { format, unit, split, intervalNs, thanNs, slowest, listsUnpaired } = this.options;
    const { clock } = this.trace;
    if (rows.length === 0 && (!isLast || this.tables > 0) && this.listed.unpaired.length === 0) return;
    const span = fromNs === null ? {} : { intervalStartNs: clock.absoluteNs(fromNs) };
    if (format === "text" && fromNs !== null) {
      this.out.text(
        `${this.tables > 0 ? "\n" : ""}${clock.format(fromNs)} to ${clock.format(fromNs + (intervalNs ?? 0))}\n`,
      );
    }
    this.slow.emitSlowest();
    let lines = latencyText(this.rules, split, rows, unit);
    if (format === "json") {
      const { slow, unpaired } = this.listed;
      lines = jsonTable(rows, {
        ...span,
        ...((thanNs ?? slowest) !== undefined && { slow }),
        ...(listsUnpaired && { unpaired }),
      });
    } else if (format === "csv") {
      const keys = [...(fromNs === null ? [] : (["intervalStartNs"] as const)), ...latencyKeys(this.rules, split)];
      lines = csvTable(
        keys,
        rows.map((row) => ({ ...span, ...row })),
        this.tables === 0,
      );
    }
    for (const line of lines) this.out.text(line);
    this.listed = { slow: [], unpaired: [] };
    this.tables++;
  }

  private checkEvents(): void {
    const { steps, needs } = this.rules;
    const { eventNames, untimedEvents } = this.records;
    const { notices } = this.trace.diagnostics;
    const present = eventNames.size === 0 ? "it has no events" : `it has ${[...eventNames].sort().join(", ")}`;
    if (untimedEvents > 0) {
      notices.add(
        `${plural(untimedEvents, "event")} without a timestamp cannot be paired; record with funcgraph-abstime, on a clock that counts time`,
      );
    } else if (needs !== undefined && steps.some((_, step) => !this.pairing.seenSteps.has(step))) {
      notices.add(`this needs the events ${needs}, which the trace lacks; ${present}`);
    } else {
      const caveat = this.rules.caveat?.(eventNames);
      if (caveat) notices.add(caveat);
    }
    if (needs !== undefined) return;
    for (const step of steps) {
      const missing = step.map(({ event }) => String(event)).filter((name) => !eventNames.has(name));
      if (missing[0] === undefined) continue;
      const message = `the trace has no event ${missing.join(", ")}; ${present}${suggest(missing[0], eventNames)}`;
      if (missing.length === step.length) throw new UsageError(message);
      notices.add(message);
    }
  }
}
