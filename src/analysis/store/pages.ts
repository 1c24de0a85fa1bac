import { readSync } from "node:fs";
import { openTempFile, writeToTempFile } from "../../base/temp-file.ts";
import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";

export const PAGE_BITS = 12;
export const PAGE_ROWS = 1 << PAGE_BITS;
const PAGE_BYTES = 54 * PAGE_ROWS;

/** What few rows have. */
type Detail = Note | Pick<Call, "args" | "retval" | "caller" | "callerOffset">;

/**
 * 30 bytes a row, 16 more where there are timestamps, and 8 for return values: the system gives a column memory only
 * where it is written to. NaN is an unknown duration.
 */
export class Page {
  readonly bytes = new Uint8Array(PAGE_BYTES);
  readonly durationNs = new Float64Array(this.bytes.buffer, 0, PAGE_ROWS);
  readonly fn = new Int32Array(this.bytes.buffer, 8 * PAGE_ROWS, PAGE_ROWS);
  readonly comm = new Int32Array(this.bytes.buffer, 12 * PAGE_ROWS, PAGE_ROWS);
  /** How many rows further on its subtree ends. */
  readonly size = new Int32Array(this.bytes.buffer, 16 * PAGE_ROWS, PAGE_ROWS);
  /** Where its parts are, or 0 for a leaf that only ran. */
  readonly parts = new Int32Array(this.bytes.buffer, 20 * PAGE_ROWS, PAGE_ROWS);
  readonly cpu = new Int16Array(this.bytes.buffer, 24 * PAGE_ROWS, PAGE_ROWS);
  readonly depth = new Int16Array(this.bytes.buffer, 26 * PAGE_ROWS, PAGE_ROWS);
  readonly flags = new Int16Array(this.bytes.buffer, 28 * PAGE_ROWS, PAGE_ROWS);
  /** These three count only where a row's flags say so. */
  readonly startNs = new Float64Array(this.bytes.buffer, 30 * PAGE_ROWS, PAGE_ROWS);
  readonly endNs = new Float64Array(this.bytes.buffer, 38 * PAGE_ROWS, PAGE_ROWS);
  readonly registers = new Uint32Array(this.bytes.buffer, 46 * PAGE_ROWS, 2 * PAGE_ROWS);
  details = new Map<number, Detail>();
  /** Since it was last in the file. */
  hasChanged = true;
}

/** The pages of all tasks. Small blocks of rows share one, so that a task with one call costs little more than that call. */
export class Pages {
  /** Null for one that is in the file. */
  private readonly pages: (Page | null)[] = [];
  private readonly details: Page["details"][] = [];
  /** The numbers of those in memory, the one that has been there longest first. */
  private readonly inMemory: number[] = [];
  /** The free slots of the page that small blocks share. */
  private shared = { from: 0, to: 0 };
  private fd: number | null = null;

  /** Past `most` pages, the oldest go to a temporary file. That suits a reader that takes rows mostly in order. */
  constructor(private readonly most = (): number => Number.POSITIVE_INFINITY) {}

  /** Gives the first of `rows` slots in one page. */
  allocate(rows: number): number {
    if (rows === PAGE_ROWS) return this.addPage();
    if (this.shared.from + rows > this.shared.to) {
      const from = this.addPage();
      this.shared = { from, to: from + PAGE_ROWS };
    }
    this.shared.from += rows;
    return this.shared.from - rows;
  }

  /** It is valid until another is asked for. */
  pageOf(slot: number): Page {
    return this.pages[slot >> PAGE_BITS] ?? this.load(slot >> PAGE_BITS);
  }

  private addPage(): number {
    const index = this.details.push(new Map()) - 1;
    const page = this.makeRoomFor(index);
    page.parts.fill(0);
    page.hasChanged = true;
    return index * PAGE_ROWS;
  }

  private load(index: number): Page {
    const page = this.makeRoomFor(index);
    readSync(this.fd as number, page.bytes, 0, PAGE_BYTES, index * PAGE_BYTES);
    page.hasChanged = false;
    return page;
  }

  private makeRoomFor(index: number): Page {
    const page = this.inMemory.length < this.most() ? new Page() : this.takeOut(this.inMemory.shift() as number);
    page.details = this.details[index] as Page["details"];
    this.pages[index] = page;
    this.inMemory.push(index);
    return page;
  }

  private takeOut(index: number): Page {
    const page = this.pages[index] as Page;
    this.fd ??= openTempFile();
    if (page.hasChanged) writeToTempFile(this.fd, page.bytes, index * PAGE_BYTES);
    this.pages[index] = null;
    return page;
  }
}
