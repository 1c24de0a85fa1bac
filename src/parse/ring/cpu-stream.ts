import { viewOf } from "../../base/arena.ts";
import { TraceError } from "../../base/errors.ts";
import { NONE } from "../../model/record-batch.ts";
import { corrupt } from "../dat/bytes.ts";
import type { Chunks } from "../dat/chunks.ts";

const TYPE = { long: 0, padding: 29, extend: 30, absolute: 31 } as const;
const DELTA_RANGE = 2 ** 27;
const EVENTS_LOST = 1 << 31;
const LOST_COUNT_STORED = 1 << 30;

export interface PageFormat {
  readonly littleEndian: boolean;
  readonly pageSize: number;
  /** The size of the kernel's long. */
  readonly longSize: number;
  /** Turns the ring buffer's clock into the trace's nanoseconds. */
  readonly toNs: (ticks: bigint) => number;
  /** The length of a tick. Null where it varies, as in a guest whose times are shifted. */
  readonly nsPerTick: number | null;
}

/** Walks the records in one CPU's ring buffer pages. */
export class CpuStream {
  /** The current record is `length` bytes at `start` of `view`. */
  view: DataView = new DataView(new ArrayBuffer(0));
  start = 0;
  length = 0;
  timeNs = Number.NaN;
  hasRecord = false;
  /** The damage at which the stream has ended. */
  failure: TraceError | null = null;
  /** Records were lost before the current one: this many, or null for an unknown number. */
  lost: number | null = 0;
  /** The task of the last call, kept here so that its name is looked up only when it changes. */
  pid = NONE;
  comm = NONE;
  private nextPage = 0;
  private at = 0;
  private end = 0;
  private baseTicks = 0n;
  private baseNs = Number.NaN;
  private ticks = Number.NaN;
  /** The recording is little-endian and counts nanoseconds, as nearly all do. */
  private readonly isLittleEndianInNs: boolean;

  constructor(
    readonly cpu: number,
    readonly buffer: number,
    readonly chunks: Chunks,
    private readonly format: PageFormat,
  ) {
    this.isLittleEndianInNs = format.littleEndian && format.nsPerTick === 1;
  }

  /** Moves to the next record. False at the end. This part is short, so that the compiler puts it into its callers. */
  advance(): boolean {
    const { at, end } = this;
    const header = at + 4 <= end && this.isLittleEndianInNs ? this.view.getInt32(at, true) : TYPE.long;
    const length = 4 * (header & 31);
    if (length === 0 || length >= 4 * TYPE.padding || at + 4 + length > end) return this.advanceWithCare();
    this.start = at + 4;
    this.length = length;
    this.at = at + 4 + length;
    this.ticks += header >>> 5;
    this.timeNs = this.baseNs + this.ticks;
    return true;
  }

  private advanceWithCare(): boolean {
    try {
      this.hasRecord = this.findRecord();
    } catch (error) {
      if (!(error instanceof TraceError)) throw error;
      this.failure = error;
      this.lost = null;
      this.hasRecord = false;
    }
    return this.hasRecord;
  }

  private findRecord(): boolean {
    const { littleEndian, nsPerTick } = this.format;
    for (;;) {
      while (this.at + 4 > this.end) if (!this.turnPage()) return false;
      const { view, at } = this;
      const header = view.getInt32(at, littleEndian);
      const type = littleEndian ? header & 31 : header >>> 27;
      const delta = littleEndian ? header >>> 5 : header & (DELTA_RANGE - 1);
      if (type === TYPE.long || type >= TYPE.padding) {
        if (!this.readUnusual(type, delta)) continue;
      } else {
        this.start = at + 4;
        this.length = type * 4;
      }
      this.at = this.start + this.length;
      if (this.at > this.end) throw this.overrun();
      this.ticks += delta;
      if (nsPerTick === 1) this.timeNs = this.baseNs + this.ticks;
      else if (nsPerTick === null) this.timeNs = this.format.toNs(this.baseTicks + BigInt(this.ticks));
      else this.timeNs = this.baseNs + Math.floor(this.ticks * nsPerTick);
      return true;
    }
  }

  /** Reads padding, a timestamp or a long record. Says whether it was a record with data. */
  private readUnusual(type: number, delta: number): boolean {
    const { at } = this;
    if (type === TYPE.padding && delta === 0) {
      this.at = this.end;
      return false;
    }
    if (at + 8 > this.end) throw this.overrun();
    const word = this.view.getUint32(at + 4, this.format.littleEndian);
    if (type === TYPE.long) {
      if (word < 4 || word > this.end - at) throw this.overrun();
      this.start = at + 8;
      this.length = (word - 4 + 3) & ~3;
      return true;
    }
    this.at = at + (type === TYPE.padding ? 4 + word : 8);
    if (type === TYPE.padding) this.ticks += delta;
    else if (type === TYPE.extend) this.ticks += word * DELTA_RANGE + delta;
    // An absolute time has 59 bits, and keeps the top five of the one before.
    else this.rebase(((this.baseTicks >> 59n) << 59n) | (BigInt(word) << 27n) | BigInt(delta));
    return false;
  }

  private turnPage(): boolean {
    const { littleEndian, pageSize, longSize } = this.format;
    while (this.nextPage + pageSize > this.view.byteLength) {
      const chunk = this.chunks.next();
      if (chunk === null) return false;
      this.view = viewOf(chunk);
      this.nextPage = 0;
    }
    const page = this.nextPage;
    this.nextPage += pageSize;
    const lowHalf = littleEndian ? 0 : longSize - 4;
    const commit = this.view.getInt32(page + 8 + lowHalf, littleEndian);
    this.at = page + 8 + longSize;
    this.end = this.at + (commit & (DELTA_RANGE - 1));
    if (this.end > this.nextPage) throw this.overrun();
    // Even a page without records has its time.
    if (commit === 0 && this.view.getFloat64(page) === 0) throw corrupt(`pages of CPU ${this.cpu} are all zeros`);
    if (commit & EVENTS_LOST) {
      const isCounted = commit & LOST_COUNT_STORED && this.end + longSize <= this.nextPage && this.lost !== null;
      this.lost = isCounted ? (this.lost ?? 0) + this.view.getUint32(this.end + lowHalf, littleEndian) : null;
    }
    if (this.end > this.at) this.rebase(this.view.getBigUint64(page, littleEndian));
    return true;
  }

  private rebase(ticks: bigint): void {
    this.baseTicks = ticks;
    this.baseNs = this.format.toNs(ticks);
    this.ticks = 0;
  }

  private overrun(): Error {
    return corrupt(`a record of CPU ${this.cpu} runs past the end of its page`);
  }
}
