import { PerFunction } from "../../model/per-function.ts";
import type { QuietInput } from "../../model/quiet-input.ts";
import type { TraceRecord } from "../../model/record.ts";
import { passAsRecords, type RecordBatch, type RecordSink } from "../../model/record-batch.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { FunctionTable } from "./function-table.ts";
import { findShift } from "./kaslr.ts";

const ENOUGH_ADDRESSES = 48;
const MAX_HELD = 20_000;

const isAddress = (fn: Fn | null): boolean => fn !== null && fn.address !== null;

/** Names the functions of a trace that has only addresses. Records wait until enough of those have shown where the kernel lay. */
export class AddressNames implements RecordSink {
  private readonly entries = new Set<bigint>();
  private readonly places = new PerFunction((fn) => this.placeOf(fn));
  private held: TraceRecord[] = [];
  /** Undefined until it has been looked for. */
  private shift: bigint | null | undefined;

  constructor(
    private readonly trace: Trace,
    private readonly functions: FunctionTable,
    private readonly next: RecordSink,
  ) {}

  record(record: TraceRecord): void {
    if (this.shift !== undefined || (this.held.length === 0 && !isAddress(record.fn))) {
      this.passOn(record);
      return;
    }
    // A branch or a probe can be anywhere in a function.
    if (record.fn?.address && record.kind !== "branch") this.entries.add(record.fn.address);
    this.held.push(record.copy());
    if (this.entries.size === ENOUGH_ADDRESSES || this.held.length === MAX_HELD) this.decide();
  }

  rows(batch: RecordBatch, from: number, to: number): void {
    const { symbols } = this.trace;
    const hasAddresses = (): boolean => batch.fn.subarray(from, to).some((id) => isAddress(symbols.fnWithId(id)));
    if (this.held.length > 0 || (this.shift !== null && hasAddresses())) passAsRecords(batch, from, to, symbols, this);
    else this.next.rows(batch, from, to);
  }

  flush(quiet: QuietInput): void {
    this.decide();
    this.next.flush(quiet);
  }

  finish(): void {
    this.decide();
    this.next.finish();
  }

  private decide(): void {
    const { held } = this;
    if (held.length === 0) return;
    this.held = [];
    this.shift = findShift([...this.entries], this.functions);
    if (this.shift === null) {
      this.trace.diagnostics.notice("unknownKaslr", this.functions.file.path);
    }
    for (const record of held) this.passOn(record);
  }

  private passOn(record: TraceRecord): void {
    if (typeof this.shift === "bigint") {
      const caller = this.places.get(record.caller);
      record.fn = this.places.get(record.fn)?.fn ?? record.fn;
      record.impliedFn = this.places.get(record.impliedFn)?.fn ?? record.impliedFn;
      if (caller !== null) [record.caller, record.callerOffset] = [caller.fn, caller.offset];
    }
    this.next.record(record);
  }

  private placeOf(fn: Fn | null): { fn: Fn; offset: number } | null {
    if (!fn?.address) return null;
    const address = fn.address - (this.shift ?? 0n);
    const symbol = this.functions.around(address);
    return symbol && { fn: this.trace.symbols.fn(symbol.name), offset: Number(address - symbol.address) };
  }
}
