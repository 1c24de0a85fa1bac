import type { TextTraceDecoder } from "../text-decoder.ts";
import { Byte } from "./bytes.ts";
import { carriedBytes, MAX_CARRIED, type ScanJobs, type TextFile } from "./scan-jobs.ts";

/** Has the worker scan the chunks of one large text, a few ahead of its decoder. It reads a plain file's chunks too. */
export class ScanAhead {
  private readonly firstSlot: number;
  private submitted = 0;
  private taken = 0;
  private startsLine: boolean;
  /** The start of a line at the end of the last chunk that was pushed. */
  private carried: Buffer = Buffer.alloc(0);

  /** With a `file`, the decoder must have had none of it yet. */
  constructor(
    private readonly decoder: TextTraceDecoder,
    private readonly jobs: ScanJobs,
    readonly file: TextFile | null,
  ) {
    this.startsLine = !decoder.lineIsOpen;
    this.firstSlot = jobs.addInput();
  }

  get bytesTaken(): number {
    return this.taken * this.jobs.chunkBytes;
  }

  /** Decodes the file's next chunks. False where there are no more. */
  readFile(file: TextFile, chunks: number): boolean {
    for (let chunk = 0; chunk < chunks; chunk++) {
      this.fillSlots(file);
      if (this.taken === this.submitted) return false;
      this.takeOne();
    }
    this.fillSlots(file);
    return true;
  }

  push(chunk: Buffer): void {
    const { jobs } = this;
    const { text, slotBytes } = jobs.memory;
    for (let at = 0; at < chunk.length; at += jobs.chunkBytes) {
      if (this.isFull) this.takeOne();
      const slot = this.slotOf(this.submitted++);
      // A copy into shared memory goes byte by byte unless both ends are aligned alike.
      const start = slot * slotBytes + MAX_CARRIED;
      const from = start - this.carried.copy(text, start - this.carried.length);
      const end = start + chunk.copy(text, start, at, at + jobs.chunkBytes);
      const to = end - carriedBytes(text.subarray(from, end));
      jobs.submit(slot, { from, to, startsLine: this.startsLine });
      this.carried = text.subarray(to, end);
      this.startsLine = text[to - 1] === Byte.Newline;
    }
  }

  /** Decodes all that has been pushed. */
  catchUp(): void {
    while (this.taken < this.submitted) this.takeOne();
    this.decoder.split(this.carried);
    this.carried = Buffer.alloc(0);
    this.startsLine = !this.decoder.lineIsOpen;
  }

  private get isFull(): boolean {
    return this.submitted - this.taken === this.jobs.slotsPerInput;
  }

  private slotOf(chunk: number): number {
    return this.firstSlot + (chunk % this.jobs.slotsPerInput);
  }

  private fillSlots({ fd, size }: TextFile): void {
    const { jobs } = this;
    for (; !this.isFull && this.submitted * jobs.chunkBytes < size; this.submitted++)
      jobs.submit(this.slotOf(this.submitted), { fd, size, position: this.submitted * jobs.chunkBytes });
  }

  private takeOne(): void {
    const { chunk, names } = this.jobs.take(this.slotOf(this.taken++));
    this.decoder.take(this.jobs.memory, chunk, names);
  }
}
