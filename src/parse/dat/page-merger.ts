import { Arena } from "../../base/arena.ts";
import { describeSystemError, TraceError } from "../../base/errors.ts";
import { Heap } from "../../base/heap.ts";
import { type RowPairing, rowPairing } from "../../model/row-pairing.ts";
import { CpuStream, type PageFormat } from "../ring/cpu-stream.ts";
import { EventFormats } from "../ring/event-formats.ts";
import { LOSS, type MergedRows, OTHER, RowMemory, SlotFiller } from "../ring/merged-rows.ts";
import type { RecordStyle } from "../ring/record-layout.ts";
import { type CommIds, type RowDecoder, rowDecoder } from "../ring/row-decoder.ts";
import { Chunks } from "./chunks.ts";
import type { Layout, RingBuffer } from "./layout.ts";

const COUNTER_CLOCKS = /^(?:counter|uptime|x86-tsc|ppc-tb|s390-tod)$/;
const NS_PER_SECOND = 1_000_000_000n;

export const isTimed = ({ tsc, buffers }: Layout): boolean =>
  tsc !== null || !buffers.some(({ clock }) => COUNTER_CLOCKS.test(clock));

export const largestPage = ({ buffers }: Layout): number => Math.max(0, ...buffers.map(({ pageSize }) => pageSize));

/**
 * Merges the CPUs of all of a trace.dat's instances by time, reading their pages as they are needed. It knows no trace,
 * so that it can run in another thread.
 */
export class PageMerger {
  private readonly all: CpuStream[];
  private readonly streams = new Heap<CpuStream>(
    (a, b) => a.timeNs < b.timeNs || (a.timeNs === b.timeNs && a.cpu < b.cpu),
  );
  private readonly decode: RowDecoder;
  private readonly pair: RowPairing;
  private readonly isTimed: boolean;
  /** The rows' times count from the second of the first page. */
  private originNs: bigint | null = null;
  private started = false;
  private startsWithHoles = false;
  /** The first damage. One CPU's does not stop the others, so it is thrown only at the end. */
  private failure: TraceError | null = null;

  constructor(
    layout: Layout,
    style: RecordStyle,
    comms: readonly CommIds[],
    readonly memory = Arena.allocate((arena) => new RowMemory(largestPage(layout), 1, arena)),
  ) {
    this.isTimed = isTimed(layout);
    this.decode = rowDecoder(memory, new EventFormats(layout), style, this.isTimed, comms);
    this.pair = rowPairing(memory.batch);
    this.all = layout.buffers.flatMap((buffer, index) =>
      buffer.cpus.map((data) => {
        const chunks = new Chunks(layout, data, buffer.compressed, buffer.pageSize, `the records of CPU ${data.cpu}`);
        return new CpuStream(data.cpu, index, chunks, this.pageFormat(layout, buffer, data.cpu, style.longSize));
      }),
    );
  }

  fill(slot: number): MergedRows {
    const { all, streams } = this;
    const rows = new SlotFiller(this.memory, slot);
    let row = rows.first;
    try {
      if (!this.started) this.start();
      while (streams.size > 0 && rows.hasRoomAt(row)) row = this.takeTurn(streams.peek() as CpuStream, rows, row);
    } catch (error) {
      const cause = error instanceof TraceError ? error.message : describeSystemError(error);
      if (cause === null) throw error;
      this.failure = new TraceError(cause);
      streams.drain();
    }
    this.pair(rows.first, row);
    const total = all.reduce((sum, { chunks }) => sum + chunks.size, 1);
    return {
      first: rows.first,
      end: row,
      leaves: rows.leaves,
      newAddresses: rows.newAddresses,
      progress: all.reduce((sum, { chunks }) => sum + chunks.bytesRead, 0) / total,
      isLast: streams.size === 0,
      originSeconds: Number((this.originNs ?? 0n) / NS_PER_SECOND),
      startsWithHoles: this.startsWithHoles,
      failure: this.failure?.message ?? null,
    };
  }

  private start(): void {
    this.started = true;
    for (const stream of this.all) {
      if (stream.advance()) this.streams.push(stream);
      this.failure ??= stream.failure;
    }
    this.startsWithHoles = this.all.some(({ lost }) => lost !== 0);
  }

  /** Fills rows from `stream`, which has the earliest record, and gives the row after them. */
  private takeTurn(stream: CpuStream, rows: SlotFiller, from: number): number {
    const { streams } = this;
    let row = from + 1;
    if (stream.lost !== 0) {
      this.describe(stream, LOSS, from);
      this.memory.batch.durationNs[from] = stream.lost ?? Number.NaN;
      stream.lost = 0;
    } else {
      row = this.decode(stream, rows, from, streams.peekSecond()?.timeNs ?? Number.POSITIVE_INFINITY);
      if (row === from) this.copyRecord(stream, rows, row++);
    }
    rows.addStretch(from, row, stream.buffer);
    if (stream.hasRecord) {
      streams.resettleFirst();
    } else if (stream.lost === 0) {
      streams.pop();
      this.failure ??= stream.failure;
    }
    return row;
  }

  private copyRecord(stream: CpuStream, rows: SlotFiller, row: number): void {
    const { batch, detailView } = this.memory;
    const { view, start, length } = stream;
    this.describe(stream, OTHER, row);
    batch.detailStart[row] = rows.nextDetail;
    for (let at = start; at < start + length; at += 4) detailView.setInt32(4 * rows.nextDetail++, view.getInt32(at));
    batch.detailEnd[row] = rows.nextDetail;
    stream.advance();
  }

  private describe({ cpu, timeNs }: CpuStream, kind: number, row: number): void {
    const { batch } = this.memory;
    batch.kind[row] = kind;
    batch.cpu[row] = cpu;
    batch.timeNs[row] = this.isTimed ? timeNs : Number.NaN;
  }

  private pageFormat(layout: Layout, { pageSize }: RingBuffer, cpu: number, longSize: number): PageFormat {
    const { multiplier, shift } = layout.tsc ?? { multiplier: 1n, shift: 0n };
    const toNs = (ticks: bigint): number => {
      if (!this.isTimed) return Number(ticks);
      const shifted = layout.timeShift?.apply(cpu, ticks) ?? ticks;
      const ns = (layout.tsc === null ? shifted : (shifted * multiplier) >> shift) + layout.timeOffsetNs;
      this.originNs ??= ns - (ns % NS_PER_SECOND);
      return Number(ns - this.originNs);
    };
    return {
      littleEndian: layout.file.littleEndian,
      pageSize,
      longSize,
      toNs,
      nsPerTick: layout.timeShift === null ? Number(multiplier) / 2 ** Number(shift) : null,
    };
  }
}
