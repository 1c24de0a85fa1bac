import { viewOf } from "../../base/arena.ts";
import { grown } from "../../base/grown.ts";
import { ObjectTable } from "../../base/packer.ts";
import type { Extent } from "../../base/page-file.ts";
import type { Pager } from "../../base/pager.ts";
import { NONE } from "../../model/record-batch.ts";
import type { Symbols } from "../../model/symbols.ts";
import type { Task } from "../../model/task.ts";
import { ByteBuffer } from "../byte-buffer.ts";
import type { Section } from "../graph/sections.ts";
import type { RunHeading } from "../graph/style.ts";
import { LoggedLine } from "./logged-line.ts";
import { SEPARATOR_LINE } from "./page-data.ts";
import { PageTexts } from "./page-texts.ts";
import { CallSites } from "./source-sites.ts";

/** With one more run, a chunk still fits the processor's cache. */
const CHUNK_BYTES = 192 * 1024;
/** The log may take this much memory for each item that its pager has room for. More would be slower than the file. */
const BYTES_PER_ITEM = 80;
/** Tasks stay in memory, where room is scarcer than in the file, so each counts as this many bytes. */
const TASK_BYTES = 1000;

/**
 * The lines of the graph in their order, as LoggedLines. They wait here, as only the end of the trace tells which calls the
 * page has room for.
 */
export class LineLog implements Section {
  readonly heading = null;
  last: RunHeading | null = null;
  readonly texts: PageTexts;
  readonly sites = new CallSites();
  private readonly tasks = new ObjectTable();
  /** By the number of an entry, the duration of its call. 32 bits are enough to set it against a threshold. */
  private durations = new Float32Array(1024);
  private entries = 0;
  private readonly chunks: (Uint8Array | Extent)[] = [];
  private chunkBytes = 0;
  private readonly filling = new ByteBuffer();
  private readonly separator = new LoggedLine();
  private separated: RunHeading | null = null;

  /** `pager` must stay open for as long as the log is read. */
  constructor(
    private readonly symbols: Symbols,
    private readonly pager: Pager,
  ) {
    this.texts = new PageTexts(pager);
    this.separator.kind = SEPARATOR_LINE;
    this.separator.childNs = 0;
  }

  get bytes(): number {
    return this.chunkBytes + this.texts.bytes + TASK_BYTES * this.tasks.objects.length;
  }

  taskWithNumber(number: number): Task {
    return this.tasks.objects[number] as Task;
  }

  /** Gives the number of a new entry. */
  addEntry(): number {
    if (this.entries === this.durations.length) this.durations = grown(this.durations, this.entries + 1);
    return this.entries++;
  }

  setDuration(entry: number, durationNs: number): void {
    this.durations[entry] = durationNs;
  }

  durationOf(entry: number): number {
    return this.durations[entry] as number;
  }

  write(lines: ByteBuffer): void {
    if (lines.length === 0) return;
    if (this.last !== this.separated) this.separate(this.last as RunHeading);
    this.filling.append(lines);
    if (this.filling.length >= CHUNK_BYTES) this.endChunk();
  }

  /** Each piece has whole lines, and is valid until the next is asked for. */
  *pieces(): Generator<DataView> {
    let read = new Uint8Array(0);
    for (const chunk of this.chunks) {
      if (chunk instanceof Uint8Array) {
        yield viewOf(chunk);
      } else {
        read = grown(read, chunk.length);
        yield viewOf(this.pager.file.read(chunk, read.subarray(0, chunk.length)));
      }
    }
    yield viewOf(this.filling.contents());
  }

  private endChunk(): void {
    const bytes = this.filling.contents();
    this.chunkBytes += bytes.length;
    const fitsMemory = this.chunkBytes <= BYTES_PER_ITEM * this.pager.room;
    this.chunks.push(fitsMemory ? Buffer.from(bytes) : this.pager.file.write(bytes));
    this.filling.length = 0;
  }

  private separate(heading: RunHeading): void {
    const { separator } = this;
    separator.id = this.tasks.numberOf(heading.task);
    separator.comm = this.symbols.wordId(heading.comm);
    separator.cpu = heading.cpu ?? NONE;
    separator.write(this.filling);
    this.separated = heading;
  }
}
