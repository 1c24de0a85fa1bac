import type { Call } from "../../model/call.ts";
import { timeIn } from "../../model/record-batch.ts";

const CHUNK_BITS = 16;
const CHUNK_ROWS = 1 << CHUNK_BITS;

/** The figures of a call that has children or has slept. Filters do not change them. */
export const PARTS = { childNs: 0, children: 1, descendants: 2, sleptNs: 3, offCpuNs: 4, irqNs: 5, parent: 6 } as const;
/** A call that only ran needs just the first three parts, and as small numbers. */
const BRIEF_PARTS = 3;
const ALL_PARTS = 7;
export const MAX_BRIEF_NS = 0x7fffffff;

/** Keeps the `PARTS` of the calls of all tasks. */
export class CallParts {
  private readonly briefParts: Int32Array[] = [];
  private readonly allParts: Float64Array[] = [];
  private briefRows = 1;
  private allRows = 1;

  /** Keeps the parts of a call that only ran. Like `addParts`, it gives what `Page.parts` is to hold. */
  addBriefParts({ childNs, children, descendants }: Call): number {
    const index = this.briefRows++;
    this.briefParts[index >> CHUNK_BITS] ??= new Int32Array(BRIEF_PARTS * CHUNK_ROWS);
    const parts = this.briefParts[index >> CHUNK_BITS] as Int32Array;
    const at = BRIEF_PARTS * (index % CHUNK_ROWS);
    parts[at + PARTS.childNs] = childNs;
    parts[at + PARTS.children] = children;
    parts[at + PARTS.descendants] = descendants;
    return index;
  }

  addParts(call: Pick<Call, keyof typeof PARTS>): number {
    const index = this.allRows++;
    this.allParts[index >> CHUNK_BITS] ??= new Float64Array(ALL_PARTS * CHUNK_ROWS);
    const [parts, at] = [this.allParts[index >> CHUNK_BITS] as Float64Array, ALL_PARTS * (index % CHUNK_ROWS)];
    parts[at + PARTS.sleptNs] = call.sleptNs ?? Number.NaN;
    parts[at + PARTS.offCpuNs] = call.offCpuNs ?? Number.NaN;
    parts[at + PARTS.irqNs] = call.irqNs ?? Number.NaN;
    parts[at + PARTS.childNs] = call.childNs;
    parts[at + PARTS.children] = call.children;
    parts[at + PARTS.descendants] = call.descendants;
    parts[at + PARTS.parent] = call.parent?.id ?? -1;
    return -index;
  }

  /** One part of the call whose `Page.parts` is `index`. Undefined where it is as in any call that only ran. */
  partOf(index: number, part: number): number | null | undefined {
    if (index < 0)
      return timeIn(this.allParts[-index >> CHUNK_BITS] as Float64Array, ALL_PARTS * (-index % CHUNK_ROWS) + part);
    if (index === 0 || part >= BRIEF_PARTS) return undefined;
    return this.briefParts[index >> CHUNK_BITS]?.[BRIEF_PARTS * (index % CHUNK_ROWS) + part];
  }
}
