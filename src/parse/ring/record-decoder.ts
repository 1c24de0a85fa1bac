// The main file of parse/ring/, which decodes the kernel's ring buffer pages, and prints events as their formats say.

import { grown } from "../../base/grown.ts";
import { flagsText } from "../../kernel/task-states.ts";
import type { TraceRecord } from "../../model/record.ts";
import { HAS_ARGS, HAS_CALLER, HAS_RETVAL, NONE, type RecordBatch } from "../../model/record-batch.ts";
import { MAX_REGISTERS, SavedArguments } from "../../model/saved-arguments.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { Probes } from "../probes.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import { ArgumentRegisters } from "./argument-registers.ts";
import { type EventDecoder, eventDecoder } from "./event-decoder.ts";
import type { EventFormats } from "./event-formats.ts";
import { Payload } from "./payload.ts";
import type { EventContext } from "./print-format.ts";
import { copyRegisters, highHalf, IRQ_FLAGS, layoutOf, type RecordLayout, type RecordStyle } from "./record-layout.ts";
import type { CommIds } from "./row-decoder.ts";

const ID_BIAS = 1 - NONE;
const HAS_NAMED_DETAILS = HAS_ARGS | HAS_RETVAL | HAS_CALLER;

interface Decoding {
  readonly layout: RecordLayout;
  readonly decodeEvent: EventDecoder | null;
}

/** Gives the merged rows of one instance their names, and makes of its other records what the text parsers would. */
export class RecordDecoder {
  readonly registers: ArgumentRegisters;
  readonly commIds: CommIds;
  private readonly eventContext: EventContext;
  /** Return addresses are to have their offsets. Each takes a search, and only source lines use them. */
  private readonly needsOffsets: boolean;
  private readonly decodings = new Map<number, Decoding | null>();
  /** By the number of an address: 0 until it is used, and then ID_BIAS more than its function's id. */
  private fnIds = new Int32Array(0);
  /** The flags of all rows so far, together. */
  private flagsSeen = 0;
  private readonly halves = new Int32Array(2 * MAX_REGISTERS);

  constructor(
    private readonly formats: EventFormats,
    private readonly tables: KernelTables,
    { symbols, diagnostics, sources }: Trace,
    private readonly style: RecordStyle,
  ) {
    this.registers = new ArgumentRegisters(tables, symbols, diagnostics, style.longSize);
    this.needsOffsets = sources !== null;
    this.commIds = tables.commIds();
    this.eventContext = { tables, symbols, probes: new Probes(symbols), longSize: style.longSize };
  }

  /** Turns the rows' numbers of addresses into ids of functions. `addresses` has the two halves of each. */
  nameRows(batch: RecordBatch, from: number, to: number, addresses: readonly number[]): void {
    this.fnIds = grown(this.fnIds, addresses.length / 2);
    for (let row = this.nameKnown(batch, from, to); row < to; row = this.nameKnown(batch, row, to))
      this.learn(batch.fn[row] as number, addresses);
    if (this.flagsSeen & HAS_NAMED_DETAILS)
      for (let row = from; row < to; row++)
        if ((batch.flags[row] as number) & HAS_NAMED_DETAILS) this.nameDetails(batch, row, addresses);
  }

  /** Names rows up to the first whose address is new, and gives that row. */
  private nameKnown({ fn, flags }: RecordBatch, from: number, to: number): number {
    const { fnIds } = this;
    let { flagsSeen } = this;
    let row = from;
    for (; row < to && fnIds[fn[row] as number] !== 0; row++) {
      fn[row] = (fnIds[fn[row] as number] as number) - ID_BIAS;
      flagsSeen |= flags[row] as number;
    }
    this.flagsSeen = flagsSeen;
    return row;
  }

  /** Makes `record` of a record that is no row. False for one that the file does not describe. */
  decodeOther(view: DataView, start: number, length: number, record: TraceRecord): boolean {
    const { littleEndian } = this.style;
    const decoding = length < 4 ? null : this.decodingOf(view.getUint16(start, littleEndian));
    if (decoding === null || length < decoding.layout.leastLength) return false;
    const { layout, decodeEvent } = decoding;
    const pid = view.getInt32(start + layout.pid, littleEndian);
    const flags = view.getUint8(start + layout.flags);
    record.pid = pid < 0 ? null : pid;
    record.comm = this.eventContext.symbols.wordWithId(this.commIds.get(pid) ?? NONE);
    record.inIrq = (flags & IRQ_FLAGS) !== 0;
    record.flags = flagsText(view.getUint16(start + layout.flags, true));
    if (decodeEvent === null) {
      this.decodeFunction(view, start, length, layout, record);
      return true;
    }
    // A copy, as it is read when it is printed, and its batch does not last until then.
    const bytes = Buffer.allocUnsafe(length);
    for (let at = 0; at < length; at++) bytes[at] = view.getUint8(start + at);
    decodeEvent(new Payload(bytes, littleEndian), record);
    return true;
  }

  private decodeFunction(
    view: DataView,
    start: number,
    length: number,
    { fn, caller, args }: RecordLayout,
    record: TraceRecord,
  ): void {
    const { style, registers, halves } = this;
    const { littleEndian } = style;
    record.kind = "function";
    record.fn = this.functionAt(highHalf(view, start, fn, littleEndian), view.getInt32(start + fn.low, littleEndian));
    if (caller !== null) {
      const high = highHalf(view, start, caller, littleEndian);
      const low = view.getInt32(start + caller.low, littleEndian);
      record.caller = this.functionAt(high, low);
      record.callerOffset = this.offsetAt(high, low);
    }
    const fnId = record.fn?.id ?? NONE;
    const saved = args === null ? 0 : copyRegisters(view, start + args, start + length, style, halves, 0);
    const used = saved && registers.usedHalves(fnId, saved);
    if (used > 0)
      record.args = new SavedArguments(registers.parametersOf(fnId), [...halves.subarray(0, used)], style.longSize);
  }

  private nameDetails(batch: RecordBatch, row: number, addresses: readonly number[]): void {
    const fnId = batch.fn[row] as number;
    let flags = batch.flags[row] as number;
    if (flags & HAS_CALLER) {
      const high = addresses[2 * (batch.caller[row] as number)] as number;
      const low = addresses[2 * (batch.caller[row] as number) + 1] as number;
      batch.caller[row] = this.functionAt(high, low)?.id ?? NONE;
      batch.callerOffset[row] = this.offsetAt(high, low) ?? NONE;
    }
    if (flags & HAS_ARGS) {
      const start = batch.detailStart[row] as number;
      const used = this.registers.usedHalves(fnId, (batch.detailEnd[row] as number) - start);
      batch.detailEnd[row] = start + used;
      if (used === 0) flags &= ~HAS_ARGS;
    }
    if (flags & HAS_RETVAL && this.registers.returnsVoid(fnId)) flags &= ~HAS_RETVAL;
    batch.flags[row] = flags;
  }

  private learn(number: number, addresses: readonly number[]): void {
    const [high = 0, low = 0] = addresses.slice(2 * number, 2 * number + 2);
    this.fnIds[number] = ID_BIAS + (high === 0 && low === 0 ? NONE : this.tables.entered(high, low).id);
  }

  private functionAt(high: number, low: number): Fn | null {
    return high === 0 && low === 0 ? null : this.tables.fn(high, low);
  }

  private offsetAt(high: number, low: number): number | null {
    return this.needsOffsets ? this.tables.offsetInFunction(high, low) : null;
  }

  private decodingOf(id: number): Decoding | null {
    if (!this.decodings.has(id)) {
      const format = this.formats.get(id);
      const layout = format && layoutOf(format, this.style);
      const decodeEvent = format !== null && layout?.kind === "event" ? eventDecoder(format, this.eventContext) : null;
      // An entry or a return comes here only if it could not be a row.
      const isKnown = layout !== null && (decodeEvent !== null || layout.kind === "function");
      this.decodings.set(id, isKnown ? { layout, decodeEvent } : null);
    }
    return this.decodings.get(id) ?? null;
  }
}
