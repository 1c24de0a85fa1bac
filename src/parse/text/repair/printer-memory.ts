import type { TraceRecord } from "../../../model/record.ts";
import { ENTRY, EXIT, IN_IRQ, LEAF, NONE, type RecordBatch } from "../../../model/record-batch.ts";
import type { Symbols } from "../../../model/symbols.ts";

/** The kernel remembers this many levels. Deeper closes are always bare. */
const REMEMBERED_LEVELS = 50;

interface CpuMemory {
  readonly lastOpened: Int32Array;
  interruptFollows: boolean;
}

/**
 * Replays what the kernel's printer remembers for each CPU, to get back what it left unsaid. It prints `} /* f *\/`
 * only where f is not the last function that it saw opened on that CPU at that depth, so a bare `}` has a name too.
 */
export class PrinterMemory {
  /** Kernels before 2.6.34 never name a close, so their bare ones say nothing. */
  private namesCloses = false;
  private cpus: CpuMemory[] = [];

  constructor(private readonly symbols: Symbols) {}

  /** Takes bare closes at their word from now on, on a sign that the kernel is new enough to name closes. */
  trustBareCloses(): void {
    this.namesCloses = true;
  }

  /** Starts afresh, as the kernel's printer does at each open of the file. */
  forget(): void {
    this.cpus = [];
  }

  /** Notes the marker `==========>`, which says that the CPU's next call is an interrupt. */
  expectInterrupt(cpu: number | null): void {
    this.of(cpu).interruptFollows = true;
  }

  complete(record: TraceRecord): void {
    const memory = this.of(record.cpu);
    if (memory.interruptFollows) {
      memory.interruptFollows = false;
      record.inIrq = true;
    }
    if (record.cpu === null) return;
    const kind = record.kind === "exit" ? EXIT : record.kind === "entry" ? ENTRY : LEAF;
    record.impliedFn = this.symbols.fnWithId(this.follow(memory.lastOpened, kind, record.depth, record.fn?.id ?? NONE));
  }

  completeRows({ cpu, kind, flags, depth, fn, impliedFn }: RecordBatch, from: number, to: number): void {
    for (let row = from; row < to; ) {
      const sameCpu = cpu[row] as number;
      const memory = this.of(sameCpu);
      if (memory.interruptFollows) flags[row] = (flags[row] as number) | IN_IRQ;
      memory.interruptFollows = false;
      for (const { lastOpened } = memory; row < to && cpu[row] === sameCpu; row++)
        impliedFn[row] = this.follow(lastOpened, kind[row] as number, depth[row] as number, fn[row] as number);
    }
  }

  /** Gives the id of the function that a bare close must be of. */
  private follow(lastOpened: Int32Array, kind: number, depth: number, fn: number): number {
    if (depth < 0 || depth >= REMEMBERED_LEVELS) return NONE;
    const opened = lastOpened[depth] as number;
    // NONE has all bits set. The kinds come in no order that the processor could guess, so there is no branch on them.
    lastOpened[depth] = fn | (Number(kind === ENTRY) - 1);
    if (!this.namesCloses) this.namesCloses = kind === EXIT && fn !== NONE;
    return this.namesCloses ? opened | (Number(kind === EXIT) - 1) | (Number(fn === NONE) - 1) : NONE;
  }

  private of(cpu: number | null): CpuMemory {
    const index = cpu === null ? 0 : cpu + 1;
    let memory = this.cpus[index];
    if (memory === undefined) {
      memory = { lastOpened: new Int32Array(REMEMBERED_LEVELS).fill(NONE), interruptFollows: false };
      this.cpus[index] = memory;
    }
    return memory;
  }
}
