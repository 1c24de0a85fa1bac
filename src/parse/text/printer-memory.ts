import type { TraceRecord } from "../../model/record.ts";
import type { Fn } from "../../model/symbols.ts";

/** The kernel remembers this many levels. Deeper closes are always bare. */
const REMEMBERED_LEVELS = 50;

interface CpuMemory {
  readonly lastOpened: (Fn | null)[];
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

  /** Called on a sign that the kernel is new enough to name closes. */
  trustBareCloses(): void {
    this.namesCloses = true;
  }

  /** Each open of the file starts the printer afresh. */
  forget(): void {
    this.cpus = [];
  }

  /** After `==========>`. */
  expectInterrupt(cpu: number | null): void {
    this.of(cpu).interruptFollows = true;
  }

  complete(record: TraceRecord): void {
    const memory = this.of(record.cpu);
    if (memory.interruptFollows) {
      memory.interruptFollows = false;
      record.inIrq = true;
    }
    const { depth } = record;
    if (depth < 0 || depth >= REMEMBERED_LEVELS || record.cpu === null) return;
    if (record.kind === "exit") {
      if (record.fn !== null) this.namesCloses = true;
      else if (this.namesCloses) record.impliedFn = memory.lastOpened[depth] ?? null;
    }
    memory.lastOpened[depth] = record.kind === "entry" ? record.fn : null;
  }

  private of(cpu: number | null): CpuMemory {
    const index = cpu === null ? 0 : cpu + 1;
    let memory = this.cpus[index];
    if (memory === undefined) {
      memory = { lastOpened: new Array(REMEMBERED_LEVELS).fill(null), interruptFollows: false };
      this.cpus[index] = memory;
    }
    return memory;
  }
}
