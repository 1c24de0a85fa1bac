import type { WritableCall } from "../model/call.ts";
import type { TraceRecord } from "../model/record.ts";
import { markAbandoned, type NesterContext } from "./nester.ts";
import type { Placeholder } from "./step-store.ts";

/** An interrupt or a preemption makes only a handful of calls at one level. */
const MAX_INTRUDERS = 64;

/**
 * An open call at whose depth another has been entered. Usually its return was lost. But older kernels change the depth
 * on the other side of writing the record, so an interrupt or a preemption can stand at the depth of the call that it
 * hit, whose return then follows:
 *
 *     __vfs_write() {
 *     smp_apic_timer_interrupt();
 *     } /* __vfs_write *\/
 */
export class DisplacedCall {
  private readonly end: Placeholder;
  private intruders = 0;
  /** One of them is a call of the same function. That suggests a loop with a hole, unless the scheduler has run. */
  private hasNamesake = false;
  private wasPreempted = false;

  constructor(
    private readonly context: NesterContext,
    readonly call: WritableCall,
    /** What has become of it if its return does not follow. */
    private readonly exit: "lost" | "elsewhere",
  ) {
    this.end = context.queue.reserve(call.task, () => this.settle(), "outcome");
  }

  get isWaiting(): boolean {
    return this.end.isWaiting;
  }

  /** Takes the task's next record at or above its depth, where no other call is open. Says whether that is its return. */
  isEndedBy(record: TraceRecord, depth: number): boolean {
    if (!this.isWaiting) return false;
    const isSameLevel = depth === this.call.depth;
    const fits = record.kind === "exit" && (record.fn === null || record.fn === this.call.fn);
    if (isSameLevel && fits && (this.wasPreempted || !this.hasNamesake)) return true;
    this.hasNamesake ||= record.fn === this.call.fn;
    this.wasPreempted ||= record.fn?.role === "resumed";
    if (!isSameLevel || record.kind === "exit" || ++this.intruders > MAX_INTRUDERS) this.settle();
    return false;
  }

  /** Ends the call where it was displaced. One that has returned by now stays so. */
  settle(): void {
    if (!this.isWaiting) return;
    markAbandoned(this.context.diagnostics, this.call, this.exit);
    this.context.queue.insert(this.end.step, "leave", this.call);
    this.context.queue.settle(this.end);
  }
}
