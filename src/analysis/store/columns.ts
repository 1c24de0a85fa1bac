import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { timeIn } from "../../model/record-batch.ts";

export const PAGE_BITS = 16;
export const PAGE_ROWS = 1 << PAGE_BITS;

/** What few rows have. */
export type Detail = Note | Pick<Call, "args" | "retval" | "caller" | "callerOffset">;

/** 46 bytes a row, and 8 more where there are return values. NaN is an unknown time. */
export class Page {
  readonly startNs = new Float64Array(PAGE_ROWS);
  readonly endNs = new Float64Array(PAGE_ROWS);
  readonly durationNs = new Float64Array(PAGE_ROWS);
  readonly fn = new Int32Array(PAGE_ROWS);
  readonly comm = new Int32Array(PAGE_ROWS);
  /** How many rows further on its subtree ends. */
  readonly size = new Int32Array(PAGE_ROWS);
  /** Where its parts are, or 0 for a leaf that only ran. */
  readonly parts = new Int32Array(PAGE_ROWS);
  readonly cpu = new Int16Array(PAGE_ROWS);
  readonly depth = new Int16Array(PAGE_ROWS);
  readonly flags = new Int16Array(PAGE_ROWS);
  /** The system gives it memory only once it is written to. */
  readonly registers = new Uint32Array(2 * PAGE_ROWS);
  readonly details = new Map<number, Detail>();
}

/** The figures of a call that has children or has slept. Filters do not change them. */
export const PARTS = { sleptNs: 0, offCpuNs: 1, irqNs: 2, childNs: 3, children: 4, descendants: 5, parent: 6 } as const;
const PART_COUNT = 7;

/** The memory that the rows of all tasks share, so that a task with one call costs little more than that call. */
export class Columns {
  readonly pages: Page[] = [];
  private used = 0;
  private readonly parts: Float64Array[] = [];
  private partRows = 1;

  /** Gives the first of `rows` slots in one page. */
  allocate(rows: number): number {
    const end = this.pages.length * PAGE_ROWS;
    if (this.used + rows > end) {
      this.pages.push(new Page());
      this.used = end;
    }
    this.used += rows;
    return this.used - rows;
  }

  addParts(call: Pick<Call, keyof typeof PARTS>): number {
    const index = this.partRows++;
    this.parts[index >> PAGE_BITS] ??= new Float64Array(PART_COUNT * PAGE_ROWS);
    const [parts, at] = [this.parts[index >> PAGE_BITS] as Float64Array, PART_COUNT * (index % PAGE_ROWS)];
    parts[at + PARTS.sleptNs] = call.sleptNs ?? Number.NaN;
    parts[at + PARTS.offCpuNs] = call.offCpuNs ?? Number.NaN;
    parts[at + PARTS.irqNs] = call.irqNs ?? Number.NaN;
    parts[at + PARTS.childNs] = call.childNs;
    parts[at + PARTS.children] = call.children;
    parts[at + PARTS.descendants] = call.descendants;
    parts[at + PARTS.parent] = call.parent?.id ?? -1;
    return index;
  }

  partOf(index: number, part: number): number | null {
    return timeIn(this.parts[index >> PAGE_BITS] as Float64Array, PART_COUNT * (index % PAGE_ROWS) + part);
  }
}
