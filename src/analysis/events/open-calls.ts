import { type LockFamily, type LockUse, lockUseOf } from "../../kernel/roles.ts";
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

const MOST_UNREAD_CALLS = 500;

interface TaskLocks {
  readonly held: HeldLock[];
  /** The calls that have taken or released one since. Mostly the outermost call returns before anyone asks about them. */
  readonly unread: Call[];
}

/** What the calls of all tasks show, whatever the filters: who has the first, and which locks the unfinished ones hold. */
export class OpenCalls {
  firstPid: number | null = null;
  private readonly uses = new PerFunction((fn) => fn && lockUseOf(fn.baseName));
  private readonly byPid = new Map<number, TaskLocks>();

  /** Takes each call as it ends. */
  add(call: Call): void {
    const { task, outer, exit, inIrq } = call;
    const { pid } = task;
    if (!pid || inIrq) return;
    this.firstPid ??= pid;
    if (exit === "open") return;
    // What a task still holds once its outermost call has returned, it may release where nothing is traced.
    if (outer === null) this.byPid.delete(pid);
    if (outer === null || this.uses.get(call.fn) === null || call.retval?.errno) return;
    const locks = this.locksOf(pid);
    if (locks.unread.push(call) === MOST_UNREAD_CALLS) this.read(pid, locks);
  }

  /** Takes what another one has found. */
  restore(firstPid: number | null, locks: readonly HeldLock[]): void {
    this.firstPid = firstPid;
    for (const lock of locks) this.locksOf(lock.pid).held.push(lock);
  }

  heldLocks(): HeldLock[] {
    return [...this.byPid].flatMap(([pid, locks]) => this.read(pid, locks));
  }

  private locksOf(pid: number): TaskLocks {
    const locks = this.byPid.get(pid) ?? { held: [], unread: [] };
    this.byPid.set(pid, locks);
    return locks;
  }

  /** Gives the locks that the task holds by now. */
  private read(pid: number, { held, unread }: TaskLocks): HeldLock[] {
    for (const { fn, args, comm, task, startNs, endNs } of unread.splice(0)) {
      const { family, takes } = this.uses.get(fn) as LockUse;
      const [first] = args?.fields.values() ?? [];
      const address = first?.integer ?? null;
      if (takes) {
        held.push({ pid, comm: comm ?? task.comm, family, address, takenNs: endNs ?? startNs });
      } else {
        const index = held.findLastIndex((lock) => lock.family === family && (lock.address ?? address) === address);
        if (index >= 0) held.splice(index, 1);
      }
    }
    return held;
  }
}
