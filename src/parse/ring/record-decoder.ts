import { spellFlags } from "../../kernel/task-states.ts";
import type { Diagnostics } from "../../model/diagnostics.ts";
import type { TraceRecord } from "../../model/record.ts";
import {
  ENTRY,
  EXIT,
  HAS_ARGS,
  HAS_CALLER,
  HAS_FLAGS,
  HAS_RETVAL,
  IN_IRQ,
  LEAF,
  NONE,
  type RecordBatch,
} from "../../model/record-batch.ts";
import type { Fn } from "../../model/symbols.ts";
import type { Trace } from "../../model/trace.ts";
import { Probes } from "../probes.ts";
import type { KernelTables } from "../symbols/kernel-tables.ts";
import { ArgumentRegisters } from "./argument-registers.ts";
import type { CpuStream } from "./cpu-stream.ts";
import { type EventDecoder, eventDecoder } from "./event-decoder.ts";
import { type EventFormat, type EventFormats, type Field, requireField } from "./event-formats.ts";
import { Payload } from "./payload.ts";
import type { Machine } from "./print-format.ts";

/** Hard interrupt, softirq and NMI, in `common_flags`. */
const IRQ_FLAGS = 0x08 | 0x10 | 0x40;
/** In a longer gap, the task could have made calls on another CPU and come back. Such a pair is left to the nester. */
const MAX_LEAF_NS = 4000;

/** Where the low and the high half of a field are. A field of four bytes or fewer has no high half. */
interface Word {
  readonly low: number;
  readonly high: number | null;
}

/** One shape for all kinds of event, so that the decoding of a record stays a single fast path. */
interface RecordLayout {
  /** It is an entry or a return of function_graph. */
  readonly isRow: boolean;
  readonly isExit: boolean;
  readonly leastLength: number;
  readonly flags: number;
  readonly pid: number;
  readonly fn: Word;
  readonly depth: number;
  readonly caller: Word | null;
  readonly retval: Word | null;
  readonly callTime: number;
  readonly returnTime: number;
  /** Where the saved argument registers begin, in records that are long enough to have them. */
  readonly args: number | null;
  readonly decodeEvent: EventDecoder | null;
}

const KINDS = new Map<string, "entry" | "exit" | "function">([
  ["funcgraph_entry", "entry"],
  ["fgraph_retaddr_entry", "entry"],
  ["funcgraph_exit", "exit"],
  ["function", "function"],
]);

/** Turns ring buffer records into the same records that the text parsers give. Every offset comes from the file. */
export class RecordDecoder {
  private readonly machine: Machine;

  readonly registers: ArgumentRegisters;
  private readonly needsValues: boolean;
  /** Each takes a search of the symbols, and only source lines have a use for them. */
  private readonly needsOffsets: boolean;
  private readonly keepsFlags: boolean;
  private readonly layouts: (RecordLayout | null | undefined)[] = [];
  private readonly diagnostics: Diagnostics;

  constructor(
    private readonly formats: EventFormats,
    private readonly tables: KernelTables,
    { symbols, diagnostics, sources, keepsFlags, needsValues }: Trace,
    private readonly littleEndian: boolean,
    longSize: number,
    /** False for a clock that only counts. */
    private readonly isTimed: boolean,
  ) {
    this.diagnostics = diagnostics;
    this.registers = new ArgumentRegisters(tables, symbols, diagnostics, littleEndian, longSize);
    this.needsValues = needsValues;
    this.needsOffsets = sources !== null;
    this.keepsFlags = keepsFlags;
    this.machine = { tables, symbols, probes: new Probes(symbols), longSize };
  }

  /**
   * Makes rows of the stream's entries and returns of function_graph, from `from` on, and gives the row after them. It
   * stops at any other record, at a loss, and at `untilNs`, where another CPU has its turn.
   */
  decodeRows(stream: CpuStream, batch: RecordBatch, from: number, untilNs: number): number {
    const { littleEndian, isTimed, keepsFlags, tables } = this;
    const { kind, cpu, pid, comm, fn, impliedFn, depth, flags, timeNs, leafEndNs, durationNs, capacity } = batch;
    let row = from;
    let records = 0;
    for (let layout = this.layoutOf(stream); layout?.isRow === true; ) {
      const { view, start, timeNs: ns } = stream;
      const task = this.taskOf(stream, layout);
      const address = view.getInt32(start + layout.fn.low, littleEndian);
      const level = view.getInt32(start + layout.depth, littleEndian);
      let bits = (view.getUint8(start + layout.flags) & IRQ_FLAGS) === 0 ? 0 : IN_IRQ;
      if (keepsFlags) bits |= HAS_FLAGS | (view.getUint16(start + layout.flags, true) << 8);
      cpu[row] = stream.cpu;
      pid[row] = task < 0 ? NONE : task;
      comm[row] = stream.comm;
      fn[row] = tables.fnId(this.high(view, start, layout.fn), address);
      impliedFn[row] = NONE;
      depth[row] = Math.max(0, level);
      timeNs[row] = isTimed ? ns : Number.NaN;
      leafEndNs[row] = durationNs[row] = Number.NaN;
      kind[row] = EXIT;
      let exit: RecordLayout | null = layout;
      if (!layout.isExit) {
        if (layout.caller !== null) bits |= this.readCaller(stream, layout, batch, row);
        if (layout.args !== null && this.registers.saveRow(stream, layout.args, batch, row)) bits |= HAS_ARGS;
        records++;
        layout = stream.advance() && stream.lost === 0 ? this.layoutOf(stream) : null;
        // An entry and its return make a leaf, as they do in the kernel's text.
        const isLeaf =
          layout?.isExit === true &&
          isTimed &&
          stream.timeNs - ns < MAX_LEAF_NS &&
          this.isOfCall(stream, layout, pid[row] as number, depth[row] as number, address);
        exit = isLeaf ? layout : null;
        kind[row] = isLeaf ? LEAF : ENTRY;
        if (isLeaf) leafEndNs[row] = stream.timeNs;
      }
      if (exit !== null) {
        durationNs[row] = this.difference(stream.view, stream.start + exit.returnTime, stream.start + exit.callTime);
        if (exit.retval !== null) bits |= this.readRetval(stream, exit.retval, batch, row);
        records++;
        layout = stream.advance() && stream.lost === 0 ? this.layoutOf(stream) : null;
      }
      flags[row++] = bits;
      if (row === capacity || !(stream.timeNs < untilNs)) break;
    }
    this.diagnostics.lines += records;
    return row;
  }

  /** For the rest. False for a record that the file does not describe. */
  decodeOther(stream: CpuStream, record: TraceRecord): boolean {
    const layout = this.layoutOf(stream);
    if (layout === null) return false;
    const { view, start } = stream;
    const pid = this.taskOf(stream, layout);
    record.pid = pid < 0 ? null : pid;
    record.comm = this.machine.symbols.wordWithId(stream.comm);
    record.inIrq = (view.getUint8(start + layout.flags) & IRQ_FLAGS) !== 0;
    if (this.keepsFlags)
      record.flags = spellFlags(view.getUint8(start + layout.flags), view.getUint8(start + layout.flags + 1));
    if (layout.decodeEvent !== null) {
      layout.decodeEvent(this.payloadOf(stream), record);
      return true;
    }
    record.kind = "function";
    record.fn = this.functionAt(view, start, layout.fn);
    record.caller = layout.caller && this.functionAt(view, start, layout.caller);
    record.callerOffset = this.callerOffsetOf(stream, layout);
    record.args = layout.args === null ? null : this.registers.argumentsOf(stream, layout.args, record.fn);
    return true;
  }

  private layoutOf({ view, start, length }: CpuStream): RecordLayout | null {
    if (length < 4) return null;
    const id = view.getUint16(start, this.littleEndian);
    let layout = this.layouts[id];
    if (layout === undefined) layout = this.layouts[id] = this.planFor(this.formats.get(id));
    return layout === null || length < layout.leastLength ? null : layout;
  }

  private taskOf(stream: CpuStream, layout: RecordLayout): number {
    const pid = stream.view.getInt32(stream.start + layout.pid, this.littleEndian);
    if (pid !== stream.pid) this.nameTask(stream, pid);
    return pid;
  }

  private nameTask(stream: CpuStream, pid: number): void {
    stream.pid = pid;
    stream.comm = this.machine.symbols.wordId(this.tables.comm(pid));
  }

  private isOfCall(
    { view, start }: CpuStream,
    exit: RecordLayout,
    pid: number,
    depth: number,
    address: number,
  ): boolean {
    const { littleEndian } = this;
    return (
      view.getInt32(start + exit.depth, littleEndian) === depth &&
      view.getInt32(start + exit.fn.low, littleEndian) === address &&
      view.getInt32(start + exit.pid, littleEndian) === pid
    );
  }

  /** These two give the row's flag for what they have read. */
  private readCaller(stream: CpuStream, layout: RecordLayout, batch: RecordBatch, row: number): number {
    batch.caller[row] = this.functionAt(stream.view, stream.start, layout.caller as Word)?.id ?? NONE;
    batch.callerOffset[row] = this.callerOffsetOf(stream, layout) ?? NONE;
    return HAS_CALLER;
  }

  private readRetval({ view, start }: CpuStream, retval: Word, batch: RecordBatch, row: number): number {
    if (this.registers.returnsVoid(batch.fn[row] as number)) return 0;
    batch.retvalHigh[row] = this.high(view, start, retval);
    batch.retvalLow[row] = view.getInt32(start + retval.low, this.littleEndian);
    return HAS_RETVAL;
  }

  private high(view: DataView, start: number, { high }: Word): number {
    return high === null ? 0 : view.getInt32(start + high, this.littleEndian);
  }

  private functionAt(view: DataView, start: number, word: Word): Fn | null {
    const high = this.high(view, start, word);
    const low = view.getInt32(start + word.low, this.littleEndian);
    return high === 0 && low === 0 ? null : this.tables.fn(high, low);
  }

  private callerOffsetOf({ view, start }: CpuStream, { caller }: RecordLayout): number | null {
    if (caller === null || !this.needsOffsets) return null;
    return this.tables.offsetInFunction(
      this.high(view, start, caller),
      view.getInt32(start + caller.low, this.littleEndian),
    );
  }

  private difference(view: DataView, later: number, earlier: number): number {
    const { littleEndian } = this;
    const low = littleEndian ? 0 : 4;
    const lowPart = view.getUint32(later + low, littleEndian) - view.getUint32(earlier + low, littleEndian);
    const highPart = view.getUint32(later + 4 - low, littleEndian) - view.getUint32(earlier + 4 - low, littleEndian);
    return highPart * 2 ** 32 + lowPart;
  }

  /** A copy, as it is read when it is printed, and its page does not last until then. */
  private payloadOf({ bytes, start, length }: CpuStream): Payload {
    return new Payload(Buffer.from(bytes.subarray(start, start + length)), this.littleEndian);
  }

  private planFor(format: EventFormat | null): RecordLayout | null {
    if (format === null) return null;
    const kind = KINDS.get(format.name) ?? "event";
    let leastLength = 0;
    const field = (name: string, leastSize: number): Field => {
      const found = requireField(format, name);
      leastLength = Math.max(leastLength, found.offset + Math.max(found.size, leastSize));
      return found;
    };
    const word = (name: string): Word => {
      const { offset, size } = field(name, 4);
      if (size < 8) return { low: offset, high: null };
      return this.littleEndian ? { low: offset, high: offset + 4 } : { low: offset + 4, high: offset };
    };
    const optional = (name: string): Word | null => (kind !== "event" && format.fields.has(name) ? word(name) : null);
    return {
      isRow: kind === "entry" || kind === "exit",
      isExit: kind === "exit",
      flags: field("common_flags", 1).offset,
      pid: field("common_pid", 4).offset,
      fn: kind === "event" ? { low: 0, high: null } : word(kind === "function" ? "ip" : "func"),
      depth: kind === "entry" || kind === "exit" ? word("depth").low : 0,
      caller: optional("parent_ip") ?? optional("retaddr"),
      retval: this.needsValues ? optional("retval") : null,
      callTime: kind === "exit" ? field("calltime", 8).offset : 0,
      returnTime: kind === "exit" ? field("rettime", 8).offset : 0,
      args: (this.needsValues && format.fields.get("args")?.offset) || null,
      decodeEvent: kind === "event" ? eventDecoder(format, this.machine) : null,
      leastLength,
    };
  }
}
