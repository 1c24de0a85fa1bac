import { JobRing, type SharedJobs } from "../../../base/job-ring.ts";
import type { Symbols } from "../../../model/symbols.ts";
import type { TextTraceDecoder } from "../text-decoder.ts";
import type { ByteScanner, Layouts } from "./byte-scanner.ts";
import { ScannedLines } from "./scanned-lines.ts";
import { ScannedNames } from "./scanned-names.ts";

const SLOTS = 6;
const NEWLINE = 0x0a;
export const CHUNK_BYTES = 256 * 1024;
const CAPACITY = ScannedLines.capacityFor(CHUNK_BYTES);
const HEAD_BYTES = 8;

export interface ScanTask {
  readonly kind: "scan";
  readonly layouts: Layouts;
}

/** A chunk and its rows, in memory that two threads share. */
class TextSlot {
  readonly lines: ScannedLines;
  /** The chunk's length, and whether it starts a line. */
  private readonly head: Int32Array;
  private readonly bytes: Buffer;

  constructor(memory: SharedArrayBuffer, offset: number) {
    this.head = new Int32Array(memory, offset, 2);
    this.bytes = Buffer.from(memory, offset + HEAD_BYTES, CHUNK_BYTES);
    this.lines = new ScannedLines(CAPACITY, memory, offset + HEAD_BYTES + CHUNK_BYTES);
  }

  get chunk(): Buffer {
    return this.bytes.subarray(0, this.head[0]);
  }

  fill(chunk: Buffer, startsLine: boolean): void {
    this.head.set([chunk.copy(this.bytes), Number(startsLine)]);
  }

  scanWith(scanner: ByteScanner): void {
    scanner.scan(this.chunk, this.head[1] === 1, this.lines);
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
  private pushed = 0;
  private taken = 0;

  constructor(
    private readonly decoder: TextTraceDecoder,
    symbols: Symbols,
  ) {
    const slotBytes = HEAD_BYTES + CHUNK_BYTES + ScannedLines.bytesFor(CAPACITY);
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
      this.slots[this.pushed % SLOTS]?.fill(piece, this.startsLine);
      this.jobs.submit(this.pushed++ % SLOTS);
      this.startsLine = piece.at(-1) === NEWLINE;
    }
  }

  /** Decodes all that has been pushed. */
  catchUp(): void {
    while (this.taken < this.pushed) this.takeOne();
  }

  close(): void {
    this.jobs.close();
  }

  private takeOne(): void {
    const index = this.taken++ % SLOTS;
    const { chunk, lines } = this.slots[index] as TextSlot;
    const isByWorker = this.jobs.collect(index);
    if (isByWorker) this.workerNames.learn(chunk, lines);
    this.decoder.take(chunk, lines, isByWorker ? this.workerNames : this.decoder.names);
  }
}
