import { JobRing, type SharedJobs } from "../../../base/job-ring.ts";
import type { Symbols } from "../../../model/symbols.ts";
import type { TextTraceDecoder } from "../text-decoder.ts";
import { type ByteScanner, type Layouts, scannableBytes } from "./byte-scanner.ts";
import { ScannedLines } from "./scanned-lines.ts";
import { ScannedNames } from "./scanned-names.ts";

const SLOTS = 12;
const NEWLINE = 0x0a;
export const CHUNK_BYTES = 256 * 1024;
/** The end of a chunk that the scanner cannot read goes with the next, unless it is longer than this. */
const MAX_CARRIED = 4096;
const TEXT_BYTES = MAX_CARRIED + CHUNK_BYTES;
const CAPACITY = ScannedLines.capacityFor(TEXT_BYTES);
const HEAD_BYTES = 16;

export interface ScanTask {
  readonly kind: "scan";
  readonly layouts: Layouts;
}

/** A chunk and its rows, in memory that two threads share. */
class TextSlot {
  readonly lines: ScannedLines;
  /** How much of the chunk is not carried over. */
  ownBytes = 0;
  /** Where the chunk begins and ends, and whether it starts a line. */
  private readonly head: Int32Array;
  private readonly bytes: Buffer;

  constructor(memory: SharedArrayBuffer, offset: number) {
    this.head = new Int32Array(memory, offset, 3);
    this.bytes = Buffer.from(memory, offset + HEAD_BYTES, TEXT_BYTES);
    this.lines = new ScannedLines(CAPACITY, memory, offset + HEAD_BYTES + TEXT_BYTES);
  }

  get chunk(): Buffer {
    return this.bytes.subarray(this.head[0], this.head[1]);
  }

  /** Gives what is to be carried over to the next slot. */
  fill(carried: Buffer, piece: Buffer, startsLine: boolean): Buffer {
    // A copy into shared memory goes byte by byte unless both ends are aligned alike.
    const start = MAX_CARRIED - carried.copy(this.bytes, MAX_CARRIED - carried.length);
    this.head.set([start, MAX_CARRIED + piece.copy(this.bytes, MAX_CARRIED), Number(startsLine)]);
    const { chunk } = this;
    const scanned = scannableBytes(chunk);
    this.ownBytes = scanned > 0 && chunk.length - scanned <= MAX_CARRIED ? scanned : chunk.length;
    return chunk.subarray(this.ownBytes);
  }

  scanWith(scanner: ByteScanner): void {
    scanner.scan(this.chunk, this.head[2] === 1, this.lines);
  }
}

export const textSlots = ({ memory, slots, slotBytes }: SharedJobs<unknown>): TextSlot[] =>
  Array.from({ length: slots }, (_, slot) => new TextSlot(memory, slot * slotBytes));

/** Has a worker scan the chunks of a large file, a few ahead of the decoder. */
export class ScanAhead {
  private readonly jobs: JobRing<ScanTask>;
  private readonly slots: TextSlot[];
  private readonly workerNames: ScannedNames;
  private startsLine: boolean;
  private carried: Buffer = Buffer.alloc(0);
  private pushed = 0;
  private taken = 0;

  constructor(
    private readonly decoder: TextTraceDecoder,
    symbols: Symbols,
  ) {
    const slotBytes = HEAD_BYTES + TEXT_BYTES + ScannedLines.bytesFor(CAPACITY);
    this.startsLine = !decoder.lineIsOpen;
    this.workerNames = new ScannedNames(symbols);
    this.jobs = new JobRing({ kind: "scan", layouts: decoder.layouts }, SLOTS, slotBytes, (index) => {
      const slot = this.slots[index] as TextSlot;
      slot.scanWith(decoder.scanner);
      decoder.names.learn(slot.chunk, slot.lines);
    });
    this.slots = textSlots(this.jobs.shared);
  }

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) {
      const piece = chunk.subarray(at, at + CHUNK_BYTES);
      if (this.pushed - this.taken === SLOTS) this.takeOne();
      const slot = this.slots[this.pushed % SLOTS] as TextSlot;
      this.carried = slot.fill(this.carried, piece, this.startsLine);
      this.jobs.submit(this.pushed++ % SLOTS);
      this.startsLine = this.carried.length > 0 || piece.at(-1) === NEWLINE;
    }
  }

  /** Decodes all that has been pushed. */
  catchUp(): void {
    while (this.taken < this.pushed) this.takeOne();
    this.decoder.push(this.carried);
    this.carried = Buffer.alloc(0);
    this.startsLine = !this.decoder.lineIsOpen;
  }

  close(): void {
    this.jobs.close();
  }

  private takeOne(): void {
    const index = this.taken++ % SLOTS;
    const { chunk, lines, ownBytes } = this.slots[index] as TextSlot;
    const isByWorker = this.jobs.collect(index);
    if (isByWorker) this.workerNames.learn(chunk, lines);
    this.decoder.take(chunk, lines, isByWorker ? this.workerNames : this.decoder.names, ownBytes);
  }
}
