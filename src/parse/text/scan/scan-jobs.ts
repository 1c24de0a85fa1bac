import { readSync } from "node:fs";
import type { Arena } from "../../../base/arena.ts";
import type { Work } from "../../../base/job-ring.ts";
import { JobRing } from "../../../base/job-ring.ts";
import { fileHasShrunk } from "../../../input/byte-source.ts";
import type { Trace } from "../../../model/trace.ts";
import { byteScanner, type Layouts } from "./byte-scanner.ts";
import { Byte } from "./bytes.ts";
import type { KnownNames } from "./name-numbers.ts";
import { ScannedNames } from "./row-reader.ts";
import type { Chunk, ScannedChunk } from "./scan-memory.ts";
import { ScanMemory } from "./scan-memory.ts";

/** The inputs share this many slots, but each has at least one that is being scanned beside the one that is being read. */
const SLOTS = 12;
const LEAST_SLOTS_PER_INPUT = 2;
/** The start of a line at the end of a chunk goes with the next, unless it is longer than this. */
export const MAX_CARRIED = 4096;

export interface TextFile {
  readonly fd: number;
  readonly size: number;
}

export interface ScanTask {
  readonly kind: "scan";
  readonly layouts: Layouts;
  readonly known: KnownNames;
  readonly chunkBytes: number;
  readonly slots: number;
}

/** A chunk that is yet to be read. */
interface FilePart extends TextFile {
  readonly position: number;
}

interface ScanRequest {
  readonly slot: number;
  readonly text: FilePart | Chunk;
}

/** A chunk, with the names that its scanner's numbers stand for. */
interface Scanned {
  readonly chunk: ScannedChunk;
  readonly names: ScannedNames;
}

/** A read has failed. The input that it was for is to report that, which need not be the one that is asking. */
interface Failure {
  readonly error: unknown;
}

type ScanWork = Work<ScanRequest, ScannedChunk>;

const memoryFor = ({ chunkBytes, slots }: ScanTask, arena: Arena): ScanMemory =>
  new ScanMemory(MAX_CARRIED + chunkBytes, slots, arena);

/** How much of a chunk's end goes with the next. */
export function carriedBytes(chunk: Buffer): number {
  const last = chunk.subarray(-MAX_CARRIED);
  const newline = last.lastIndexOf(Byte.Newline);
  return newline < 0 ? 0 : last.length - newline - 1;
}

/** Reads a chunk into its slot. It reads the end of the chunk before as well, and so finds where that has stopped. */
function readChunk({ text, slotBytes }: ScanMemory, slot: number, part: FilePart, chunkBytes: number): Chunk {
  const { fd, size, position } = part;
  const firstByte = slot * slotBytes;
  const [before, own] = [Math.min(position, MAX_CARRIED), Math.min(chunkBytes, size - position)];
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

function workIn(memory: ScanMemory, { layouts, known, chunkBytes }: ScanTask): ScanWork {
  const scan = byteScanner(memory, layouts, known);
  return ({ slot, text }) => scan("fd" in text ? readChunk(memory, slot, text, chunkBytes) : text, slot);
}

/** The worker's side of ScanJobs. */
export const scanWork = (task: ScanTask, arena: Arena): ScanWork => workIn(memoryFor(task, arena), task);

/** Has one worker scan the chunks of all inputs. Each input has slots of its own, and so takes its chunks at its own pace. */
export class ScanJobs {
  readonly slotsPerInput: number;
  private readonly jobs: JobRing<ScanMemory, ScanRequest, ScannedChunk | Failure>;
  private readonly task: ScanTask;
  private readonly workerNames: ScannedNames;
  /** For the jobs that the main thread does itself, with a scanner that has its own numbers for names. */
  private readonly ownNames: ScannedNames;
  private ownWork: ScanWork | null = null;
  /** The slots of the jobs that are pending, the oldest first. */
  private readonly pendingSlots: number[] = [];
  /** By slot, the chunks that were done before the one that was asked for. */
  private readonly done = new Map<number, Scanned | Failure>();
  private inputs = 0;

  constructor(
    trace: Trace,
    layouts: Layouts,
    readonly chunkBytes: number,
    inputs: number,
  ) {
    this.slotsPerInput = Math.max(LEAST_SLOTS_PER_INPUT, Math.floor(SLOTS / inputs));
    this.workerNames = new ScannedNames(trace);
    this.ownNames = new ScannedNames(trace);
    const slots = inputs * this.slotsPerInput;
    this.task = { kind: "scan", layouts, known: this.workerNames.known, chunkBytes, slots };
    this.jobs = new JobRing(this.task, slots, (arena) => memoryFor(this.task, arena));
  }

  get memory(): ScanMemory {
    return this.jobs.memory;
  }

  /** Gives the first of the slots of one more input. */
  addInput(): number {
    return this.inputs++ * this.slotsPerInput;
  }

  submit(slot: number, text: ScanRequest["text"]): void {
    this.pendingSlots.push(slot);
    this.jobs.submit({ slot, text });
  }

  take(slot: number): Scanned {
    while (!this.done.has(slot)) {
      const { result, isByWorker } = this.jobs.take((request, job) => this.scanHere(request, job));
      const names = isByWorker ? this.workerNames : this.ownNames;
      if (isByWorker) names.learn(result as ScannedChunk);
      this.done.set(this.pendingSlots.shift() as number, "error" in result ? result : { chunk: result, names });
    }
    const scanned = this.done.get(slot) as Scanned | Failure;
    this.done.delete(slot);
    if ("error" in scanned) throw scanned.error;
    return scanned;
  }

  close(): void {
    this.jobs.close();
  }

  private scanHere(request: ScanRequest, job: number): ScannedChunk | Failure {
    this.ownWork ??= workIn(this.jobs.memory, { ...this.task, known: this.ownNames.known });
    try {
      const scanned = this.ownWork(request, job);
      this.ownNames.learn(scanned);
      return scanned;
    } catch (error) {
      return { error };
    }
  }
}
