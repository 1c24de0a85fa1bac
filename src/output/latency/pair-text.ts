import { type Holder, holdersOf, isMigrationOf, queuesOf } from "../../analysis/latency/cpu-holders.ts";
import type { History } from "../../analysis/latency/history.ts";
import type { Wait } from "../../analysis/latency/pairing.ts";
import type { PairingRules } from "../../analysis/latency/pairing-rules.ts";
import { TimedEvent } from "../../analysis/latency/timed-event.ts";
import { formatDuration, type Unit } from "../../base/duration.ts";
import { type Call, CallStage } from "../../model/call.ts";
import { eventText, type TraceRecord } from "../../model/record.ts";
import { taskLabel } from "../../model/task.ts";
import { Trace } from "../../model/trace.ts";
import { createGraph } from "../../run/graph-pipeline.ts";
import { nestRecords } from "../../stack/nesting.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import { printable } from "../printable.ts";

export const SCOPES = ["samecpu", "sametask", "samekey"] as const;

export interface Detail {
  readonly beforeNs: number;
  readonly afterNs: number;
  /** A record is shown if any of them takes it. */
  readonly scopes: readonly (typeof SCOPES)[number][];
}

export interface SlowPair {
  name: string;
  key: string;
  task: string;
  startNs: number;
  durationNs: number;
  holders?: Holder[];
  /** Its two ends, or with `--detail` all that happened around them, as printed. */
  lines: string[];
}

/** Calls reach beyond the span on both sides, which is no loss. */
class SpanEdges extends CallStage {
  override enter(call: Call): void {
    if (call.entry === "lost") {
      call.entry = "untraced";
      call.partial = false;
    }
    this.next.enter(call);
  }

  override leave(call: Call): void {
    if (call.exit === "open") call.exit = "untraced";
    this.next.leave(call);
  }
}

/** Describes single pairs, for `--than` and `--slowest`. */
export class PairDescriber {
  private readonly trace: Trace;
  private readonly rules: PairingRules;
  private readonly unit: Unit;

  constructor(trace: Trace, rules: PairingRules, unit: Unit) {
    this.trace = trace;
    this.rules = rules;
    this.unit = unit;
  }

  describe(wait: Wait, end: TimedEvent, detail: (Detail & { readonly history: History }) | null): SlowPair {
    const { start, step, key } = wait;
    const { rowName, taskOf, followsTask } = this.rules;
    const pair: SlowPair = {
      name: rowName(start, step),
      key,
      task: taskOf?.(start) ?? start.task,
      startNs: this.trace.clock.absoluteNs(start.timeNs),
      durationNs: end.timeNs - start.timeNs,
      lines: [this.eventLine(start), this.eventLine(end)],
    };
    if (detail === null) return pair;

    const { history, beforeNs, afterNs, scopes } = detail;
    const queues = followsTask ? queuesOf(wait, end, history) : [];
    if (followsTask) pair.holders = holdersOf(queues, history);
    const isOnItsCpu = ({ cpu, timeNs }: TraceRecord): boolean => {
      const queued = queues.find(({ toNs }) => (timeNs ?? toNs) <= toNs) ?? queues.at(-1);
      return queued === undefined || queued.cpu === null ? cpu === start.cpu || cpu === end.cpu : cpu === queued.cpu;
    };
    const isInScope: Record<Detail["scopes"][number], (record: TraceRecord) => boolean> = {
      samecpu: (record) => isOnItsCpu(record) || (followsTask === true && isMigrationOf(record, key)),
      sametask: ({ pid, cpu }) => [start, end].some((edge) => pid === edge.pid && (pid !== 0 || cpu === edge.cpu)),
      samekey: (record) => this.hasKey(record, key),
    };
    const wanted = scopes.length === 0 && followsTask ? (["samecpu"] as const) : scopes;
    const records = history.between(start.timeNs - beforeNs, end.timeNs + afterNs).filter((record) => {
      const isEdge = record.event === start.event || record.event === end.event;
      return (
        record.kind !== "switch" && (isEdge || wanted.length === 0 || wanted.some((scope) => isInScope[scope](record)))
      );
    });
    pair.lines = records.some(({ fn }) => fn !== null)
      ? this.graphLines(records)
      : this.eventLines(records, start, end);
    if (history.cutAtNs >= start.timeNs - beforeNs) {
      pair.lines.unshift(this.eventLine(start), "(what came first no longer fitted the history; raise --max-held)");
    }
    return pair;
  }

  text({ name, task, durationNs, holders = [], lines }: SlowPair): string {
    const held = holders.map(
      ({ cpu, task: holder, ns }) => `cpu ${cpu ?? "?"} was held by ${holder} for ${formatDuration(ns, this.unit)}`,
    );
    const head = `${formatDuration(durationNs, this.unit)} ${name}, ${task}`;
    return `${[head, ...[...held, ...lines].map((line) => `  ${line}`)].map(printable).join("\n")}\n\n`;
  }

  eventLine({ timeNs, cpu, pid, comm, event }: TimedEvent): string {
    const place = `[${String(cpu ?? "?").padStart(3, cpu === null ? " " : "0")}] ${taskLabel(pid, comm).padEnd(18)}`;
    return `${this.trace.clock.format(timeNs)} ${place} ${eventText(event)}`;
  }

  private hasKey(record: TraceRecord, key: string): boolean {
    const timed = new TimedEvent(record.event ?? NO_EVENT, 0, record);
    return this.rules.steps.flat().some((trigger) => timed.field(trigger.key) === key);
  }

  private eventLines(records: readonly TraceRecord[], start: TimedEvent, end: TimedEvent): string[] {
    return records.flatMap((record) => {
      const { event, timeNs } = record;
      if (record.kind === "loss") return [`  (events were lost on cpu ${record.cpu ?? "?"})`];
      if (event === null || timeNs === null) return [];
      return [
        `${event === start.event || event === end.event ? "*" : " "} ${this.eventLine(new TimedEvent(event, timeNs, record))}`,
      ];
    });
  }

  private graphLines(records: readonly TraceRecord[]): string[] {
    const span = new Trace(this.trace);
    const out = new ByteBuffer();
    const nesting = nestRecords(span, {}, new SpanEdges(createGraph(span, { columns: ["time"] }, out).sink));
    for (const record of records) nesting.record(record.copy());
    nesting.finish();
    return out.contents().toString().trimEnd().split("\n");
  }
}

const NO_EVENT = { name: "", text: "", fields: new Map<string, string>(), stack: null };
