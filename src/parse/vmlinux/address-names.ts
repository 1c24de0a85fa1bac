import { PerFunction } from "../../model/per-function.ts";
import type { TraceRecord } from "../../model/record.ts";
import type { RecordBatch } from "../../model/record-batch.ts";
import type { QuietInput, RecordSink } from "../../model/record-sink.ts";
import { passAsRecords, RecordStage } from "../../model/record-sink.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import type { FunctionTable } from "./function-table.ts";

const ENOUGH_ADDRESSES = 48;
const MAX_HELD = 20_000;

const isAddress = (fn: Fn | null): boolean => fn !== null && fn.address !== null;

/** Names the functions of a trace that has only addresses. Records wait until enough of those have shown where the kernel lay. */
export class AddressNames extends RecordStage {
  private readonly entries = new Set<bigint>();
  private readonly places = new PerFunction((fn) => this.placeOf(fn));
  private held: TraceRecord[] = [];
  /** How far KASLR has moved the kernel. Undefined until it has been looked for, and null if it was not found. */
  private shift: bigint | null | undefined;

  constructor(
    private readonly trace: Trace,
    private readonly functions: FunctionTable,
    next: RecordSink,
  ) {
    super(next);
  }

  override record(record: TraceRecord): void {
    if (this.shift !== undefined || (this.held.length === 0 && !isAddress(record.fn))) {
      this.passOn(record);
      return;
    }
    // A branch or a probe can be anywhere in a function.
    if (record.fn?.address && record.kind !== "branch") this.entries.add(record.fn.address);
    this.held.push(record.copy());
    if (this.entries.size === ENOUGH_ADDRESSES || this.held.length === MAX_HELD) this.decide();
  }

  override rows(batch: RecordBatch, from: number, to: number): void {
    const { symbols } = this.trace;
    const hasAddresses = (): boolean => batch.fn.subarray(from, to).some((id) => isAddress(symbols.fnWithId(id)));
    if (this.held.length > 0 || (this.shift !== null && hasAddresses())) passAsRecords(batch, from, to, symbols, this);
    else super.rows(batch, from, to);
  }

  override flush(quiet: QuietInput): void {
    this.decide();
    super.flush(quiet);
  }

  override finish(): void {
    this.decide();
    super.finish();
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
    super.record(record);
  }

  private placeOf(fn: Fn | null): { fn: Fn; offset: number } | null {
    if (!fn?.address) return null;
    const address = fn.address - (this.shift ?? 0n);
    const symbol = this.functions.around(address);
    return symbol && { fn: this.trace.symbols.fn(symbol.name), offset: Number(address - symbol.address) };
  }
}

/** KASLR moves the kernel by whole pages. */
const PAGE = 4096n;
/** ftrace gives the address of the call to itself, which can follow a landing pad and the saving of a register. */
const ENTRY_OFFSETS = [0n, 2n, 4n, 8n];
const LEAST_AGREEING = 3;

/**
 * How far the traced kernel lay from the addresses in its vmlinux, or null where that is not certain. Each of `entries`
 * is the start of some function, and votes for every shift that would make it one. With tens of thousands of functions
 * a wrong shift gets some votes too, so the winner must be far ahead.
 */
export function findShift(entries: readonly bigint[], functions: FunctionTable): bigint | null {
  const voters = new Map<bigint, Set<bigint>>();
  const byPageOffset = new Map<bigint, bigint[]>();
  for (const entry of entries) {
    for (const offset of ENTRY_OFFSETS) {
      const place = (entry - offset) % PAGE;
      byPageOffset.set(place, [...(byPageOffset.get(place) ?? []), entry]);
    }
  }
  for (const { address } of functions.all) {
    for (const entry of byPageOffset.get(address % PAGE) ?? []) {
      const shift = entry - address - ((((entry - address) % PAGE) + PAGE) % PAGE);
      voters.set(shift, (voters.get(shift) ?? new Set<bigint>()).add(entry));
    }
  }
  // Without KASLR there is only one shift to try, so chance cannot explain a match.
  if (voters.get(0n)?.size === entries.length) return 0n;
  const [best, second] = [...voters].sort((a, b) => b[1].size - a[1].size);
  const needed = Math.max(LEAST_AGREEING, entries.length / 2, 2 * (second?.[1].size ?? 0));
  return best !== undefined && best[1].size >= needed ? best[0] : null;
}
