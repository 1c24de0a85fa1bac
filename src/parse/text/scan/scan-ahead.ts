import { readSync } from "node:fs";
import { JOBS_PER_READ, JobRing, type SharedJobs } from "../../../base/job-ring.ts";
import type { Trace } from "../../../model/trace.ts";
import type { TextTraceDecoder } from "../text-decoder.ts";
import { type ByteScanner, byteScanner, type Layouts } from "./byte-scanner.ts";
import { Byte } from "./bytes.ts";
import type { KnownNames } from "./name-numbers.ts";
import { CHUNK_BYTES, FACT, ScanMemory, type ScannedLines } from "./scanned-lines.ts";
import { ScannedNames } from "./scanned-names.ts";

const SLOTS = 12;
/** The start of a line at the end of a chunk goes with the next, unless it is longer than this. */
const MAX_CARRIED = 4096;
const TEXT_BYTES = MAX_CARRIED + CHUNK_BYTES;

export interface TextFile {
  readonly fd: number;
  readonly size: number;
}

export interface ScanTask {
  readonly kind: "scan";
  readonly layouts: Layouts;
  readonly known: KnownNames;
  /** Where each job reads its own chunk. Null where the main thread has put it into the slot. */
  readonly file: TextFile | null;
}

const sharedSlots = ({ slots, memory }: SharedJobs<ScanTask>): ScannedLines[] =>
  new ScanMemory(TEXT_BYTES, slots, memory).slots;

/** How much of a chunk's end goes with the next. */
function carriedBytes(chunk: Buffer): number {
  const last = chunk.subarray(-MAX_CARRIED);
  const newline = last.lastIndexOf(Byte.Newline);
  return newline < 0 ? 0 : last.length - newline - 1;
}

/** It reads the end of the chunk before as well, and so finds where that has stopped. */
function readChunk({ memory, firstByte, facts }: ScannedLines, { fd, size }: TextFile): void {
  const position = (facts[FACT.chunk] as number) * CHUNK_BYTES;
  const [before, own] = [Math.min(position, MAX_CARRIED), Math.min(CHUNK_BYTES, size - position)];
  const length = readSync(fd, memory.text, firstByte, before + own, position - before);
  const read = memory.text.subarray(firstByte, firstByte + length);
  const from = Math.min(before, length) - carriedBytes(read.subarray(0, before));
  facts[FACT.from] = firstByte + from;
  facts[FACT.to] = firstByte + length - (position + own < size ? carriedBytes(read) : 0);
  facts[FACT.startsLine] = Number(position === 0 || read[from - 1] === Byte.Newline);
}

function doJob(lines: ScannedLines, file: TextFile | null, scan: ByteScanner): void {
  if (file !== null) readChunk(lines, file);
  scan(lines);
}

/** The worker's side. */
export function scanJobs(shared: SharedJobs<ScanTask>): (slot: number) => void {
  const { layouts, known, file } = shared.task;
  const slots = sharedSlots(shared);
  const scan = byteScanner((slots[0] as ScannedLines).memory, layouts, known);
  return (slot) => doJob(slots[slot] as ScannedLines, file, scan);
}

/** Has a worker scan the chunks of a large text, a few ahead of the decoder. It reads a plain file's chunks too. */
export class ScanAhead {
  private readonly jobs: JobRing<ScanTask>;
  private readonly slots: ScannedLines[];
  private readonly workerNames: ScannedNames;
  private readonly ownNames: ScannedNames;
  private ownScanner: ByteScanner | null = null;
  private startsLine: boolean;
  private carried: Buffer = Buffer.alloc(0);
  private pushed = 0;
  private taken = 0;

  /** With a `file`, the decoder must have had none of it yet. */
  constructor(
    private readonly decoder: TextTraceDecoder,
    trace: Trace,
    readonly file: TextFile | null,
  ) {
    const { layouts } = decoder;
    this.startsLine = !decoder.lineIsOpen;
    this.workerNames = new ScannedNames(trace);
    this.ownNames = new ScannedNames(trace);
    const task: ScanTask = { kind: "scan", layouts, known: this.workerNames.known, file };
    this.jobs = new JobRing(task, SLOTS, ScanMemory.bytesPerSlot(TEXT_BYTES), (slot) => {
      const lines = this.slots[slot] as ScannedLines;
      this.ownScanner ??= byteScanner(lines.memory, layouts, this.ownNames.known);
      doJob(lines, file, this.ownScanner);
      this.ownNames.learn(lines);
    });
    this.slots = sharedSlots(this.jobs.shared);
  }

  get bytesTaken(): number {
    return this.taken * CHUNK_BYTES;
  }

  /** Decodes the file's next chunks. False where there are no more. */
  readFile({ size }: TextFile): boolean {
    for (let chunk = 0; chunk < JOBS_PER_READ; chunk++) {
      while (this.pushed - this.taken < SLOTS && this.pushed * CHUNK_BYTES < size) this.submit();
      if (this.taken === this.pushed) return false;
      this.takeOne();
    }
    return true;
  }

  push(chunk: Buffer): void {
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) {
      const piece = chunk.subarray(at, at + CHUNK_BYTES);
      if (this.pushed - this.taken === SLOTS) this.takeOne();
      const { memory, firstByte, facts } = this.slots[this.pushed % SLOTS] as ScannedLines;
      // A copy into shared memory goes byte by byte unless both ends are aligned alike.
      const start = firstByte + MAX_CARRIED;
      const from = start - this.carried.copy(memory.text, start - this.carried.length);
      const end = start + piece.copy(memory.text, start);
      const to = end - carriedBytes(memory.text.subarray(from, end));
      facts.set([from, to, Number(this.startsLine)]);
      this.carried = memory.text.subarray(to, end);
      this.startsLine = memory.text[to - 1] === Byte.Newline;
      this.submit();
    }
  }

  /** Decodes all that has been pushed. */
  catchUp(): void {
    while (this.taken < this.pushed) this.takeOne();
    this.decoder.split(this.carried);
    this.carried = Buffer.alloc(0);
    this.startsLine = !this.decoder.lineIsOpen;
  }

  close(): void {
    this.jobs.close();
  }

  private submit(): void {
    const slot = this.pushed % SLOTS;
    (this.slots[slot] as ScannedLines).facts[FACT.chunk] = this.pushed++;
    this.jobs.submit(slot);
  }

  private takeOne(): void {
    const slot = this.taken++ % SLOTS;
    const lines = this.slots[slot] as ScannedLines;
    const isByWorker = this.jobs.collect(slot);
    if (isByWorker) this.workerNames.learn(lines);
    this.decoder.take(lines, isByWorker ? this.workerNames : this.ownNames);
  }
}
