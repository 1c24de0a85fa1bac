import { numberOf } from "../../model/value.ts";
import type { HandoffEvent } from "./handoff-events.ts";
import { TimeIndex } from "./time-index.ts";

/** A task's wait for a lock, in which it may spin, sleep or do both. */
export interface Contention {
  /** When it began. */
  readonly timeNs: number;
  /** Null where the trace does not have its end. */
  endNs: number | null;
  /** 0 where it got the lock. */
  result: number | null;
  /** Null where the kernel has hidden it. */
  readonly address: string | null;
  /** It is a spinlock, for which no task sleeps. */
  readonly onlySpins: boolean;
}

/** The waits for locks by the waiting task, and the releases of contended locks by their address. */
export class Contentions {
  readonly byPid = new TimeIndex<number | null, Contention>();
  readonly releases = new TimeIndex<string | null, HandoffEvent>();

  constructor(events: readonly HandoffEvent[]) {
    /** By pid, with the number of spinlocks that it waits for inside, such as the one that guards a mutex's waiters. */
    const open = new Map<number | null, { contention: Contention; flags: string; inner: number }>();
    for (const timed of events) {
      const { event, pid, timeNs } = timed;
      const [address, flags, outer] = [timed.address("lock_addr"), timed.text("flags") ?? "", open.get(pid)];
      if (timed.inIrq) continue;
      if (event.name === "contended_release") {
        if (address !== null) this.releases.add(bare(address), timed);
      } else if (event.name === "contention_begin") {
        const onlySpins = /^SPIN(?:\|(?:READ|WRITE))?$/.test(flags);
        // A mutex logs a begin each time that it turns from spinning to sleeping, or back, and only one end.
        const goesOn =
          outer?.contention.address === address && outer.flags.includes("MUTEX") && flags.includes("MUTEX");
        if (outer !== undefined && onlySpins && !outer.contention.onlySpins) outer.inner++;
        else if (!goesOn) open.set(pid, { contention: this.begin(timed, onlySpins), flags, inner: 0 });
      } else if (outer !== undefined && outer.inner-- === 0) {
        open.delete(pid);
        if (outer.contention.address !== address) continue;
        outer.contention.endNs = timeNs;
        outer.contention.result = numberOf(event.fields.get("ret"));
      }
    }
  }

  /** The last release of the lock while a task waited for it. */
  lastRelease({ address, timeNs }: Contention, untilNs: number): HandoffEvent | null {
    const release = this.releases.of(address && bare(address)).lastBy(untilNs);
    return release !== undefined && release.timeNs >= timeNs ? release : null;
  }

  private begin(timed: HandoffEvent, onlySpins: boolean): Contention {
    const contention = {
      timeNs: timed.timeNs,
      endNs: null,
      result: null,
      address: timed.address("lock_addr"),
      onlySpins,
    };
    this.byPid.add(timed.pid, contention);
    return contention;
  }
}

/** Some printers leave the 0x off an address. */
const bare = (address: string): string => address.replace(/^0x/, "");
