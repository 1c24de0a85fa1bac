import type { Arena, LayOut } from "../../base/arena.ts";
import type { Work } from "../../base/job-ring.ts";
import { JobRing } from "../../base/job-ring.ts";
import { type MergedRows, RowMemory } from "../ring/merged-rows.ts";
import type { RecordStyle } from "../ring/record-layout.ts";
import type { CommIds } from "../ring/row-decoder.ts";
import { fileStore } from "./bytes.ts";
import { Layout } from "./layout.ts";
import { largestPage, PageMerger } from "./page-merger.ts";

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

const layOutFor =
  (layout: Layout): LayOut<RowMemory> =>
  (arena) =>
    new RowMemory(largestPage(layout), SLOTS, arena);

/** The worker's side of MergeAhead. Each job goes on from the one before, and so has no request. */
export async function mergeWork({ fd, size, style, comms }: MergeTask, arena: Arena): Promise<Work<null, MergedRows>> {
  const layout = await Layout.read(fileStore(fd, size));
  const merger = new PageMerger(layout, style, comms, layOutFor(layout)(arena));
  return (_, slot) => merger.fill(slot);
}

/** Has a worker merge the pages of a large file, a few batches ahead of their reader. */
export class MergeAhead {
  private readonly jobs: JobRing<RowMemory, null, MergedRows>;

  /** Null for a file that a worker would not pay for. */
  static for(layout: Layout, task: MergeTask): MergeAhead | null {
    const sizes = layout.buffers.flatMap(({ cpus, compressed }) =>
      cpus.map(({ size }) => size * (compressed ? PACKING : 1)),
    );
    const isLarge = sizes.reduce((sum, size) => sum + size, 0) >= LEAST_BYTES;
    return isLarge && largestPage(layout) <= MAX_PAGE_BYTES ? new MergeAhead(layout, task) : null;
  }

  private constructor(layout: Layout, task: MergeTask) {
    this.jobs = new JobRing(task, SLOTS, layOutFor(layout));
    this.fillRing();
  }

  get memory(): RowMemory {
    return this.jobs.memory;
  }

  /** The rows are valid until the next are asked for. Null where the worker has not started. */
  next(): Promise<MergedRows | null> {
    this.fillRing();
    return this.jobs.takeFromWorker();
  }

  private fillRing(): void {
    while (!this.jobs.isFull) this.jobs.submit(null);
  }

  close(): void {
    this.jobs.close();
  }
}
