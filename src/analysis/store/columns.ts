import type { Call } from "../../model/call.ts";
import type { Note } from "../../model/note.ts";
import { timeIn } from "../../model/record-batch.ts";

export const PAGE_BITS = 16;
export const PAGE_ROWS = 1 << PAGE_BITS;

/** What few rows have. */
export type Detail = Note | Pick<Call, "args" | "retval" | "caller" | "callerOffset">;

/**
 * 30 bytes a row, 16 more where there are timestamps, and 8 for return values: the system gives a column memory only
 * where it is written to. NaN is an unknown duration.
 */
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
  readonly registers = new Uint32Array(2 * PAGE_ROWS);
  readonly details = new Map<number, Detail>();
}

/** The figures of a call that has children or has slept. Filters do not change them. */
export const PARTS = { childNs: 0, children: 1, descendants: 2, sleptNs: 3, offCpuNs: 4, irqNs: 5, parent: 6 } as const;
/** A short call that only ran has just the first three, as small numbers. */
const BRIEF_PARTS = 3;
const ALL_PARTS = 7;

/** The memory that the rows of all tasks share, so that a task with one call costs little more than that call. */
export class Columns {
  readonly pages: Page[] = [];
  private used = 0;
  private readonly briefParts: Int32Array[] = [];
  private readonly allParts: Float64Array[] = [];
  private briefRows = 1;
  private allRows = 1;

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

  /** These two give what `Page.parts` is to hold. */
  addBriefParts(childNs: number, children: number, descendants: number): number {
    const index = this.briefRows++;
    this.briefParts[index >> PAGE_BITS] ??= new Int32Array(BRIEF_PARTS * PAGE_ROWS);
    const parts = this.briefParts[index >> PAGE_BITS] as Int32Array;
    const at = BRIEF_PARTS * (index % PAGE_ROWS);
    parts[at + PARTS.childNs] = childNs;
    parts[at + PARTS.children] = children;
    parts[at + PARTS.descendants] = descendants;
    return index;
  }

  addParts(call: Pick<Call, keyof typeof PARTS>): number {
    const index = this.allRows++;
    this.allParts[index >> PAGE_BITS] ??= new Float64Array(ALL_PARTS * PAGE_ROWS);
    const [parts, at] = [this.allParts[index >> PAGE_BITS] as Float64Array, ALL_PARTS * (index % PAGE_ROWS)];
    parts[at + PARTS.sleptNs] = call.sleptNs ?? Number.NaN;
    parts[at + PARTS.offCpuNs] = call.offCpuNs ?? Number.NaN;
    parts[at + PARTS.irqNs] = call.irqNs ?? Number.NaN;
    parts[at + PARTS.childNs] = call.childNs;
    parts[at + PARTS.children] = call.children;
    parts[at + PARTS.descendants] = call.descendants;
    parts[at + PARTS.parent] = call.parent?.id ?? -1;
    return -index;
  }

  /** Undefined for a part that is as in any call that only ran. */
  partOf(index: number, part: number): number | null | undefined {
    if (index < 0)
      return timeIn(this.allParts[-index >> PAGE_BITS] as Float64Array, ALL_PARTS * (-index % PAGE_ROWS) + part);
    if (index === 0 || part >= BRIEF_PARTS) return undefined;
    return this.briefParts[index >> PAGE_BITS]?.[BRIEF_PARTS * (index % PAGE_ROWS) + part];
  }
}
