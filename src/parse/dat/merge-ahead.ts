import { JobRing, type SharedJobs } from "../../base/job-ring.ts";
import { type MergedRows, RowMemory } from "../ring/merged-rows.ts";
import type { RecordStyle } from "../ring/record-layout.ts";
import type { CommIds } from "../ring/row-decoder.ts";
import type { Layout } from "./layout.ts";
import { largestPage } from "./page-merger.ts";

const SLOTS = 6;
/** A worker takes about as long to start as this much takes to merge. Packed pages count eight times. */
const LEAST_BYTES = 32 * 1024 * 1024;
const PACKING = 8;
/** Each slot has room for a page. */
const MAX_PAGE_BYTES = 1024 * 1024;

export interface MergeTask {
  readonly kind: "merge";
  readonly fd: number;
  readonly size: number;
  readonly style: RecordStyle;
  readonly comms: readonly CommIds[];
}

export const sharedRows = ({ memory, slots }: SharedJobs<unknown>, layout: Layout): RowMemory =>
  new RowMemory(largestPage(layout), slots, memory);

/** Has a worker merge the pages of a large file, a few batches ahead of their reader. */
export class MergeAhead {
  private readonly jobs: JobRing<MergeTask>;
  private readonly slots: MergedRows[];
  private taken = 0;

  /** Null for a file that a worker would not pay for. */
  static for(layout: Layout, task: MergeTask): MergeAhead | null {
    const sizes = layout.buffers.flatMap(({ cpus, compressed }) =>
      cpus.map(({ size }) => size * (compressed ? PACKING : 1)),
    );
    const isLarge = sizes.reduce((sum, size) => sum + size, 0) >= LEAST_BYTES;
    return isLarge && largestPage(layout) <= MAX_PAGE_BYTES ? new MergeAhead(layout, task) : null;
  }

  private constructor(layout: Layout, task: MergeTask) {
    this.jobs = new JobRing(task, SLOTS, RowMemory.bytesPerSlot(largestPage(layout)), null);
    this.slots = sharedRows(this.jobs.shared, layout).slots;
    for (let slot = 0; slot < SLOTS; slot++) this.jobs.submit(slot);
  }

  /** They are valid until the next are asked for. Null where the worker has not started. */
  async next(): Promise<MergedRows | null> {
    if (this.taken > 0) this.jobs.submit((this.taken - 1) % SLOTS);
    const slot = this.taken++ % SLOTS;
    return (await this.jobs.wait(slot)) ? (this.slots[slot] as MergedRows) : null;
  }

  close(): void {
    this.jobs.close();
  }
}
