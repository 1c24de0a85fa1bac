import type { Call } from "../../model/call.ts";
import { CallConsumer } from "../../model/call-sink.ts";
import type { TraceRecord } from "../../model/record.ts";
import type { RecordBatch } from "../../model/record-batch.ts";
import type { RecordSink } from "../../model/record-sink.ts";
import { passAsRecords, RecordStage } from "../../model/record-sink.ts";
import type { Fn, Symbols } from "../../model/symbols.ts";

/** Counts what a trace holds, for `fgraph info`. */
export class Inventory extends CallConsumer {
  readonly calls = { total: 0, complete: 0, noEntry: 0, noReturn: 0 };
  readonly functions = new Set<Fn>();
  readonly cpus = new Set<number>();
  readonly pids = new Set<number>();
  readonly events = new Map<string, number>();
  readonly has = { durations: false, arguments: false, "return values": false };
  maxDepth: number | null = null;
  span: { firstNs: number; lastNs: number } | null = null;

  override leave(call: Call): void {
    if (call.entry === "inferred") return;
    this.calls.total++;
    this.calls[call.exit !== "returned" ? "noReturn" : call.entry === "seen" ? "complete" : "noEntry"]++;
    if (call.fn !== null) this.functions.add(call.fn);
    this.maxDepth = Math.max(this.maxDepth ?? 0, call.depth);
    this.has.durations ||= call.durationNs !== null;
    this.has.arguments ||= call.args !== null;
    this.has["return values"] ||= call.retval !== null;
  }

  countRecord({ cpu, pid, timeNs, event }: TraceRecord): void {
    if (cpu !== null) this.cpus.add(cpu);
    if (pid !== null) this.pids.add(pid);
    if (event !== null) {
      const name = event.name || (event.stack === null ? "(message)" : "(stack)");
      this.events.set(name, (this.events.get(name) ?? 0) + 1);
    }
    if (timeNs === null) return;
    this.span ??= { firstNs: timeNs, lastNs: timeNs };
    this.span.firstNs = Math.min(this.span.firstNs, timeNs);
    this.span.lastNs = Math.max(this.span.lastNs, timeNs);
  }
}

/** Has an inventory count the records on their way to `next`. */
export class InventoryTap extends RecordStage {
  constructor(
    private readonly inventory: Inventory,
    private readonly symbols: Symbols,
    next: RecordSink,
  ) {
    super(next);
  }

  override record(record: TraceRecord): void {
    this.inventory.countRecord(record);
    super.record(record);
  }

  override rows(batch: RecordBatch, from: number, to: number): void {
    passAsRecords(batch, from, to, this.symbols, { record: (record) => this.inventory.countRecord(record) });
    super.rows(batch, from, to);
  }
}
