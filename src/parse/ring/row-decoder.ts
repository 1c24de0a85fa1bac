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
import { AddressNumbers } from "./address-numbers.ts";
import type { CpuStream } from "./cpu-stream.ts";
import type { EventFormats } from "./event-formats.ts";
import type { MergedRows } from "./merged-rows.ts";
import {
  copyRegisters,
  highHalf,
  IRQ_FLAGS,
  layoutOf,
  type RecordLayout,
  type RecordStyle,
  type Word,
} from "./record-layout.ts";

/** In a longer gap, the task could have made calls on another CPU and come back. Such a pair is left to the nester. */
const MAX_LEAF_NS = 4000;

/** By pid, the ids that the names of an instance's tasks have in the trace's `Symbols`. */
export type CommIds = ReadonlyMap<number, number>;

/** Makes rows of the entries and returns of function_graph. This is the inner loop of reading a trace.dat. */
export class RowDecoder {
  /** By the id of a record's event. */
  private readonly layouts: (RecordLayout | null | undefined)[] = [];

  private readonly addresses = new AddressNumbers();

  constructor(
    private readonly formats: EventFormats,
    private readonly style: RecordStyle,
    /** False for a clock that only counts. */
    private readonly isTimed: boolean,
    private readonly comms: readonly CommIds[],
  ) {}

  /**
   * Fills rows from `from` on, and gives the row after them. It stops at any other record, at a loss, and at `untilNs`,
   * where another CPU has its turn.
   */
  decode(stream: CpuStream, rows: MergedRows, from: number, untilNs: number): number {
    const { isTimed, style, addresses } = this;
    const { littleEndian, keepsFlags } = style;
    const { batch } = rows;
    const { kind, cpu, pid, comm, fn, depth, flags, timeNs, leafEndNs, durationNs } = batch;
    let row = from;
    for (let layout = this.layoutAt(stream); layout !== null; ) {
      const { view, start, timeNs: ns } = stream;
      const task = Math.max(NONE, view.getInt32(start + layout.pid, littleEndian));
      const address = view.getInt32(start + layout.fn.low, littleEndian);
      const level = Math.max(0, view.getInt32(start + layout.depth, littleEndian));
      let bits = (view.getUint8(start + layout.flags) & IRQ_FLAGS) === 0 ? 0 : IN_IRQ;
      if (keepsFlags) bits |= HAS_FLAGS | (view.getUint16(start + layout.flags, true) << 8);
      if (task !== stream.pid) this.nameTask(stream, task);
      cpu[row] = stream.cpu;
      pid[row] = task;
      comm[row] = stream.comm;
      fn[row] = addresses.numberOf(highHalf(view, start, layout.fn, littleEndian), address, rows);
      depth[row] = level;
      timeNs[row] = isTimed ? ns : Number.NaN;
      leafEndNs[row] = durationNs[row] = Number.NaN;
      kind[row] = EXIT;
      let exit: RecordLayout | null = layout;
      if (layout.kind === "entry") {
        if (layout.caller !== null) bits |= this.readCaller(stream, layout.caller, rows, row);
        if (layout.args !== null) bits |= this.readArguments(stream, layout.args, rows, row);
        layout = this.next(stream);
        // An entry and its return make a leaf, as they do in the kernel's text.
        const isLeaf =
          layout !== null &&
          layout.kind === "exit" &&
          isTimed &&
          stream.timeNs - ns < MAX_LEAF_NS &&
          stream.view.getInt32(stream.start + layout.depth, littleEndian) === level &&
          stream.view.getInt32(stream.start + layout.fn.low, littleEndian) === address &&
          stream.view.getInt32(stream.start + layout.pid, littleEndian) === task;
        exit = isLeaf ? layout : null;
        kind[row] = isLeaf ? LEAF : ENTRY;
        if (isLeaf) leafEndNs[row] = stream.timeNs;
        rows.leaves += Number(isLeaf);
      }
      if (exit !== null) {
        durationNs[row] = difference(
          stream.view,
          stream.start + exit.returnTime,
          stream.start + exit.callTime,
          littleEndian,
        );
        if (exit.retval !== null) bits |= this.readRetval(stream, exit.retval, batch, row);
        layout = this.next(stream);
      }
      flags[row++] = bits;
      if (!rows.hasRoomAt(row) || !(stream.timeNs < untilNs)) break;
    }
    return row;
  }

  private nameTask(stream: CpuStream, pid: number): void {
    stream.pid = pid;
    stream.comm = this.comms[stream.buffer]?.get(pid) ?? NONE;
  }

  private next(stream: CpuStream): RecordLayout | null {
    return stream.advance() && stream.lost === 0 ? this.layoutAt(stream) : null;
  }

  /** Null for a record that is to be no row. */
  private layoutAt({ view, start, length }: CpuStream): RecordLayout | null {
    if (length < 4) return null;
    const id = view.getUint16(start, this.style.littleEndian);
    let layout = id < this.layouts.length ? this.layouts[id] : undefined;
    if (layout === undefined) layout = this.learn(id);
    return layout === null || length < layout.leastLength ? null : layout;
  }

  private learn(id: number): RecordLayout | null {
    const format = this.formats.ofTracer(id);
    const layout = format && layoutOf(format, this.style);
    while (this.layouts.length < id) this.layouts.push(undefined);
    this.layouts[id] = layout?.kind === "entry" || layout?.kind === "exit" ? layout : null;
    return this.layouts[id];
  }

  /** These three give the row's flag for what they have read. */
  private readCaller({ view, start }: CpuStream, caller: Word, rows: MergedRows, row: number): number {
    const { littleEndian } = this.style;
    const high = highHalf(view, start, caller, littleEndian);
    rows.batch.caller[row] = this.addresses.numberOf(high, view.getInt32(start + caller.low, littleEndian), rows);
    return HAS_CALLER;
  }

  private readArguments({ view, start, length }: CpuStream, first: number, rows: MergedRows, row: number): number {
    const { batch, details, usedDetails } = rows;
    const end = copyRegisters(view, start + first, start + length, this.style, details, usedDetails);
    batch.detailStart[row] = usedDetails;
    batch.detailEnd[row] = rows.usedDetails = end;
    return end > usedDetails ? HAS_ARGS : 0;
  }

  private readRetval({ view, start }: CpuStream, retval: Word, batch: RecordBatch, row: number): number {
    batch.retvalHigh[row] = highHalf(view, start, retval, this.style.littleEndian);
    batch.retvalLow[row] = view.getInt32(start + retval.low, this.style.littleEndian);
    return HAS_RETVAL;
  }
}

function difference(view: DataView, later: number, earlier: number, littleEndian: boolean): number {
  const low = littleEndian ? 0 : 4;
  const lowPart = view.getUint32(later + low, littleEndian) - view.getUint32(earlier + low, littleEndian);
  const highPart = view.getUint32(later + 4 - low, littleEndian) - view.getUint32(earlier + 4 - low, littleEndian);
  return highPart * 2 ** 32 + lowPart;
}
