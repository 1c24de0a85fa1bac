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
} from "../../model/record-batch.ts";
import { AddressNumbers } from "./address-numbers.ts";
import type { CpuStream } from "./cpu-stream.ts";
import type { EventFormats } from "./event-formats.ts";
import type { RowMemory, SlotFiller } from "./merged-rows.ts";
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

/**
 * Fills rows from `from` on, and gives the row after them. It stops at any other record, at a loss, and at `untilNs`,
 * where another CPU has its turn.
 */
export type RowDecoder = (stream: CpuStream, rows: SlotFiller, from: number, untilNs: number) => number;

/**
 * Makes rows of the entries and returns of function_graph. This is the inner loop of reading a trace.dat. It is a
 * closure because V8 takes what a function's only closure holds as constants, and a constant column needs no checks.
 * `isTimed` is false for a clock that only counts.
 */
export function rowDecoder(
  { batch, details }: RowMemory,
  formats: EventFormats,
  style: RecordStyle,
  isTimed: boolean,
  comms: readonly CommIds[],
): RowDecoder {
  const { littleEndian } = style;
  const { kind, cpu, pid, comm, fn, depth, flags, timeNs, leafEndNs, durationNs } = batch;
  const { caller, detailStart, detailEnd, retvalHigh, retvalLow } = batch;
  /** The layouts by the id of a record's event. */
  const layouts: (RecordLayout | null | undefined)[] = [];
  const addresses = new AddressNumbers();

  const learn = (id: number): RecordLayout | null => {
    const format = formats.ofTracer(id);
    const layout = format && layoutOf(format, style);
    while (layouts.length < id) layouts.push(undefined);
    layouts[id] = layout?.kind === "entry" || layout?.kind === "exit" ? layout : null;
    return layouts[id];
  };

  /** The layout of the stream's current record, or null where that is to be no row. */
  const layoutAt = ({ view, start, length }: CpuStream): RecordLayout | null => {
    if (length < 4) return null;
    const id = view.getUint16(start, littleEndian);
    let layout = id < layouts.length ? layouts[id] : undefined;
    if (layout === undefined) layout = learn(id);
    return layout === null || length < layout.leastLength ? null : layout;
  };

  // These three give the row's flag for what they have read.
  const readCaller = ({ view, start }: CpuStream, word: Word, rows: SlotFiller, row: number): number => {
    const high = highHalf(view, start, word, littleEndian);
    caller[row] = addresses.numberOf(high, view.getInt32(start + word.low, littleEndian), rows);
    return HAS_CALLER;
  };

  const readArguments = ({ view, start, length }: CpuStream, first: number, rows: SlotFiller, row: number): number => {
    const { nextDetail } = rows;
    const end = copyRegisters(view, start + first, start + length, style, details, nextDetail);
    detailStart[row] = nextDetail;
    detailEnd[row] = rows.nextDetail = end;
    return end > nextDetail ? HAS_ARGS : 0;
  };

  const readRetval = ({ view, start }: CpuStream, word: Word, row: number): number => {
    retvalHigh[row] = highHalf(view, start, word, littleEndian);
    retvalLow[row] = view.getInt32(start + word.low, littleEndian);
    return HAS_RETVAL;
  };

  return (stream, rows, from, untilNs) => {
    let row = from | 0;
    /** The low half of the last row's address. */
    let lastAddress = 0;
    do {
      const layout = layoutAt(stream);
      if (layout === null) break;
      const { view, start, timeNs: ns } = stream;
      const task = Math.max(NONE, view.getInt32(start + layout.pid, littleEndian));
      const address = view.getInt32(start + layout.fn.low, littleEndian);
      const level = Math.max(0, view.getInt32(start + layout.depth, littleEndian));
      const isExit = layout.kind === "exit";
      // An entry and its return make a leaf, as they do in the kernel's text.
      const endsLeaf =
        isExit &&
        row > from &&
        address === lastAddress &&
        kind[row - 1] === ENTRY &&
        depth[row - 1] === level &&
        pid[row - 1] === task &&
        ns - (timeNs[row - 1] as number) < MAX_LEAF_NS;
      if (endsLeaf) {
        kind[row - 1] = LEAF;
        leafEndNs[row - 1] = ns;
        rows.leaves++;
      } else {
        if (row > from && !(ns < untilNs && rows.hasRoomAt(row))) break;
        const common = view.getUint16(start + layout.flags, true);
        let bits = ((common & IRQ_FLAGS) === 0 ? 0 : IN_IRQ) | HAS_FLAGS | (common << 8);
        if (task !== stream.pid) {
          stream.pid = task;
          stream.comm = comms[stream.buffer]?.get(task) ?? NONE;
        }
        lastAddress = address;
        kind[row] = isExit ? EXIT : ENTRY;
        cpu[row] = stream.cpu;
        pid[row] = task;
        comm[row] = stream.comm;
        fn[row] = addresses.numberOf(highHalf(view, start, layout.fn, littleEndian), address, rows);
        depth[row] = level;
        timeNs[row] = isTimed ? ns : Number.NaN;
        leafEndNs[row] = durationNs[row] = Number.NaN;
        if (layout.caller !== null && !isExit) bits |= readCaller(stream, layout.caller, rows, row);
        if (layout.args !== null && !isExit) bits |= readArguments(stream, layout.args, rows, row);
        flags[row++] = bits;
      }
      if (isExit) {
        durationNs[row - 1] = difference(view, start + layout.returnTime, start + layout.callTime, littleEndian);
        if (layout.retval !== null) (flags[row - 1] as number) |= readRetval(stream, layout.retval, row - 1);
      }
    } while (stream.advance() && stream.lost === 0);
    return row;
  };
}

function difference(view: DataView, later: number, earlier: number, littleEndian: boolean): number {
  const low = littleEndian ? 0 : 4;
  const lowPart = view.getUint32(later + low, littleEndian) - view.getUint32(earlier + low, littleEndian);
  const highPart = view.getUint32(later + 4 - low, littleEndian) - view.getUint32(earlier + 4 - low, littleEndian);
  return highPart * 2 ** 32 + lowPart;
}
