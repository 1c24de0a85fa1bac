import { JobRing, type SharedJobs } from "../../base/job-ring.ts";
import { type Inflate, type PackedBlock, unpackBlock } from "./compression.ts";
import type { Layout } from "./layout.ts";

/** trace-cmd packs ten pages into a chunk. */
const PAGES_PER_CHUNK = 10;
const HEAD_BYTES = 8;
const MAX_MEMORY_BYTES = 32 * 1024 * 1024;
const MAX_SLOTS_PER_CPU = 24;
/** A worker takes about as long to start as this much takes to unpack. */
const LEAST_PACKED_BYTES = 4 * 1024 * 1024;

export interface UnpackTask {
  readonly kind: "unpack";
  readonly algorithm: string;
}

/** A slot has the two sizes of a block, and then its bytes: packed at first, and unpacked afterwards. */
function slotIn({ memory, slotBytes }: SharedJobs<unknown>, slot: number): { sizes: Int32Array; bytes: Buffer } {
  return {
    sizes: new Int32Array(memory, slot * slotBytes, 2),
    bytes: Buffer.from(memory, slot * slotBytes + HEAD_BYTES, slotBytes - HEAD_BYTES),
  };
}

export const unpacker =
  (shared: SharedJobs<unknown>, inflate: Inflate) =>
  (slot: number): void => {
    const { sizes, bytes } = slotIn(shared, slot);
    bytes.set(unpackBlock({ packed: bytes.subarray(0, sizes[0]), plainSize: sizes[1] as number }, inflate));
  };

/** Has a worker unpack each CPU's chunks, a few ahead of their reader. */
export class UnpackAhead {
  private readonly inflate: Inflate;
  private readonly jobs: JobRing<UnpackTask>;
  private usedSlots = 0;

  /** Null for a file that a worker would not pay for. */
  static for(layout: Layout): UnpackAhead | null {
    const buffers = layout.buffers.filter(({ compressed }) => compressed);
    const cpus = buffers.flatMap((buffer) => buffer.cpus);
    const slotBytes =
      HEAD_BYTES + 8 * Math.ceil((PAGES_PER_CHUNK * Math.max(0, ...buffers.map(({ pageSize }) => pageSize))) / 8);
    const slotsPerCpu = Math.min(MAX_SLOTS_PER_CPU, Math.floor(MAX_MEMORY_BYTES / slotBytes / cpus.length));
    const isLarge = cpus.reduce((sum, { size }) => sum + size, 0) >= LEAST_PACKED_BYTES;
    return isLarge && slotsPerCpu >= 2 ? new UnpackAhead(layout, cpus.length, slotsPerCpu, slotBytes) : null;
  }

  private constructor(
    { compression, inflate }: Layout,
    cpus: number,
    private readonly slotsPerCpu: number,
    slotBytes: number,
  ) {
    this.inflate = inflate;
    const task = { kind: "unpack", algorithm: compression } as const;
    this.jobs = new JobRing(task, cpus * slotsPerCpu, slotBytes, (slot) => unpacker(this.jobs.shared, inflate)(slot));
  }

  /** Unpacks one CPU's blocks. Each result is valid until the next is asked for. */
  *unpack(blocks: Iterable<PackedBlock>): Generator<Buffer, void> {
    const firstSlot = this.usedSlots;
    this.usedSlots += this.slotsPerCpu;
    const ahead: (() => Buffer)[] = [];
    let count = 0;
    try {
      for (const block of blocks) {
        ahead.push(this.submit(block, firstSlot + (count++ % this.slotsPerCpu)));
        if (ahead.length === this.slotsPerCpu) yield this.takeFirst(ahead);
      }
    } finally {
      // Where the file is cut short, the blocks before the cut come first.
      while (ahead.length > 0) yield this.takeFirst(ahead);
    }
  }

  close(): void {
    this.jobs.close();
  }

  /** Nothing is read behind a damaged block. */
  private takeFirst(ahead: (() => Buffer)[]): Buffer {
    try {
      return (ahead.shift() as () => Buffer)();
    } catch (error) {
      ahead.length = 0;
      throw error;
    }
  }

  private submit(block: PackedBlock, slot: number): () => Buffer {
    const { sizes, bytes } = slotIn(this.jobs.shared, slot);
    if (Math.max(block.packed.length, block.plainSize) > bytes.length) return () => unpackBlock(block, this.inflate);
    sizes.set([block.packed.copy(bytes), block.plainSize]);
    this.jobs.submit(slot);
    return () => {
      this.jobs.collect(slot);
      return bytes.subarray(0, sizes[1]);
    };
  }
}
