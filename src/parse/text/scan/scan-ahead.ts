import { readSync } from "node:fs";
import type { Arena, LayOut } from "../../../base/arena.ts";
import type { Work } from "../../../base/job-ring.ts";
import { JobRing } from "../../../base/job-ring.ts";
import { fileHasShrunk } from "../../../input/byte-source.ts";
import type { Trace } from "../../../model/trace.ts";
import type { TextTraceDecoder } from "../text-decoder.ts";
import { byteScanner, type Layouts } from "./byte-scanner.ts";
import { Byte } from "./bytes.ts";
import type { KnownNames } from "./name-numbers.ts";
import { ScannedNames } from "./row-reader.ts";
import type { Chunk, ScannedChunk } from "./scan-memory.ts";
import { CHUNK_BYTES, ScanMemory } from "./scan-memory.ts";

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

/** The offset in the file of a chunk that is to be read, or a chunk that is in its slot already. */
type ScanRequest = number | Chunk;
type ScanWork = Work<ScanRequest, ScannedChunk>;

const layOut: LayOut<ScanMemory> = (arena) => new ScanMemory(TEXT_BYTES, SLOTS, arena);

/** How much of a chunk's end goes with the next. */
function carriedBytes(chunk: Buffer): number {
  const last = chunk.subarray(-MAX_CARRIED);
  const newline = last.lastIndexOf(Byte.Newline);
  return newline < 0 ? 0 : last.length - newline - 1;
}

/** Reads a chunk into its slot. It reads the end of the chunk before as well, and so finds where that has stopped. */
function readChunk({ text, slotBytes }: ScanMemory, slot: number, { fd, size }: TextFile, position: number): Chunk {
  const firstByte = slot * slotBytes;
  const [before, own] = [Math.min(position, MAX_CARRIED), Math.min(CHUNK_BYTES, size - position)];
  const length = readSync(fd, text, firstByte, before + own, position - before);
  if (length < before + own) throw fileHasShrunk();
  const read = text.subarray(firstByte, firstByte + length);
  const from = before - carriedBytes(read.subarray(0, before));
  return {
    from: firstByte + from,
    to: firstByte + length - (position + own < size ? carriedBytes(read) : 0),
    startsLine: position === 0 || read[from - 1] === Byte.Newline,
  };
}

function workIn(memory: ScanMemory, { layouts, known, file }: ScanTask): ScanWork {
  const scan = byteScanner(memory, layouts, known);
  return (request, slot) =>
    scan(typeof request === "number" ? readChunk(memory, slot, file as TextFile, request) : request, slot);
}

/** The worker's side of ScanAhead. */
export const scanWork = (task: ScanTask, arena: Arena): ScanWork => workIn(layOut(arena), task);

/** Has a worker scan the chunks of a large text, a few ahead of the decoder. It reads a plain file's chunks too. */
export class ScanAhead {
  private readonly jobs: JobRing<ScanMemory, ScanRequest, ScannedChunk>;
  private readonly task: ScanTask;
  private readonly workerNames: ScannedNames;
  /** For the jobs that the main thread does itself, with a scanner that has its own numbers for names. */
  private readonly ownNames: ScannedNames;
  private ownWork: ScanWork | null = null;
  private startsLine: boolean;
  /** The start of a line at the end of the last chunk that was pushed. */
  private carried: Buffer = Buffer.alloc(0);
  /** How much of the file has been submitted. */
  private position = 0;

  /** With a `file`, the decoder must have had none of it yet. */
  constructor(
    private readonly decoder: TextTraceDecoder,
    trace: Trace,
    readonly file: TextFile | null,
  ) {
    this.startsLine = !decoder.lineIsOpen;
    this.workerNames = new ScannedNames(trace);
    this.ownNames = new ScannedNames(trace);
    this.task = { kind: "scan", layouts: decoder.layouts, known: this.workerNames.known, file };
    this.jobs = new JobRing(this.task, SLOTS, layOut);
  }

  get bytesTaken(): number {
    return this.position - this.jobs.pending * CHUNK_BYTES;
  }

  /** Decodes the file's next chunks. False where there are no more. */
  readFile({ size }: TextFile, chunks: number): boolean {
    const { jobs } = this;
    for (let chunk = 0; chunk < chunks; chunk++) {
      for (; !jobs.isFull && this.position < size; this.position += CHUNK_BYTES) jobs.submit(this.position);
      if (jobs.pending === 0) return false;
      this.takeOne();
    }
    return true;
  }

  push(chunk: Buffer): void {
    const { jobs } = this;
    const { text, slotBytes } = jobs.memory;
    for (let at = 0; at < chunk.length; at += CHUNK_BYTES) {
      if (jobs.isFull) this.takeOne();
      // A copy into shared memory goes byte by byte unless both ends are aligned alike.
      const start = jobs.nextSlot * slotBytes + MAX_CARRIED;
      const from = start - this.carried.copy(text, start - this.carried.length);
      const end = start + chunk.copy(text, start, at, at + CHUNK_BYTES);
      const to = end - carriedBytes(text.subarray(from, end));
      jobs.submit({ from, to, startsLine: this.startsLine });
      this.carried = text.subarray(to, end);
      this.startsLine = text[to - 1] === Byte.Newline;
    }
  }

  /** Decodes all that has been pushed. */
  catchUp(): void {
    while (this.jobs.pending > 0) this.takeOne();
    this.decoder.split(this.carried);
    this.carried = Buffer.alloc(0);
    this.startsLine = !this.decoder.lineIsOpen;
  }

  close(): void {
    this.jobs.close();
  }

  private takeOne(): void {
    const { result, isByWorker } = this.jobs.take((request, slot) => this.scanHere(request, slot));
    if (isByWorker) this.workerNames.learn(result);
    this.decoder.take(this.jobs.memory, result, isByWorker ? this.workerNames : this.ownNames);
  }

  private scanHere(request: ScanRequest, slot: number): ScannedChunk {
    this.ownWork ??= workIn(this.jobs.memory, { ...this.task, known: this.ownNames.known });
    const scanned = this.ownWork(request, slot);
    this.ownNames.learn(scanned);
    return scanned;
  }
}
