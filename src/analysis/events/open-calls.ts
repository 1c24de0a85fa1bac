import { type LockFamily, lockUseOf } from "../../kernel/roles.ts";
import type { Call } from "../../model/call.ts";
import { PerFunction } from "../../model/per-function.ts";

/** A lock that a task has taken, and not released since. */
export interface HeldLock {
  readonly pid: number;
  readonly comm: string | null;
  readonly family: LockFamily;
  /** Null where the trace has no arguments. */
  readonly address: bigint | null;
  readonly takenNs: number | null;
}

/** What the calls of all tasks show, whatever the filters: who has the first, and which locks the unfinished ones hold. */
export class OpenCalls {
  firstPid: number | null = null;
  private readonly uses = new PerFunction((fn) => fn && lockUseOf(fn.baseName));
  private readonly held = new Map<number, HeldLock[]>();

  /** Takes each call as it ends. */
  add(call: Call): void {
    const { task, outer, exit, inIrq } = call;
    const { pid } = task;
    if (!pid || inIrq) return;
    this.firstPid ??= pid;
    if (exit === "open") return;
    // What a task still holds once its outermost call has returned, it may release where nothing is traced.
    if (outer === null) this.held.delete(pid);
    const use = outer === null ? null : this.uses.get(call.fn);
    if (use === null || call.retval?.errno) return;
    const [locks, [first]] = [this.held.get(pid) ?? [], call.args?.fields.values() ?? []];
    const [{ family }, address] = [use, first?.integer ?? null];
    if (use.takes) {
      locks.push({ pid, comm: call.comm ?? task.comm, family, address, takenNs: call.endNs ?? call.startNs });
    } else {
      const index = locks.findLastIndex((lock) => lock.family === family && (lock.address ?? address) === address);
      if (index >= 0) locks.splice(index, 1);
    }
    this.held.set(pid, locks);
  }

  /** Takes what another one has found. */
  restore(firstPid: number | null, locks: readonly HeldLock[]): void {
    this.firstPid = firstPid;
    for (const lock of locks) this.held.set(lock.pid, [...(this.held.get(lock.pid) ?? []), lock]);
  }

  heldLocks(): HeldLock[] {
    return [...this.held.values()].flat();
  }
}
