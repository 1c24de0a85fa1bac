import { mixHash } from "../../base/byte-interner.ts";
import type { Switch, Wakeup } from "./task-events.ts";

/** It starts anew at this many pairs of tasks, as a trace can have millions of short-lived ones. */
const MOST_KEYS = 1 << 16;
/** Two tasks on one CPU meet in only a few places. */
const MOST_OF_KEY = 16;

const areSwitchesAlike = (a: Switch, b: Switch): boolean =>
  a.previous === b.previous && a.next === b.next && a.state === b.state && a.staysRunnable === b.staysRunnable;

const areWakeupsAlike = (a: Wakeup, b: Wakeup): boolean =>
  a.kind === b.kind &&
  a.pid === b.pid &&
  a.comm === b.comm &&
  a.targetCpu === b.targetCpu &&
  a.interrupt === b.interrupt &&
  a.isFork === b.isFork;

function areAlike(a: Switch | Wakeup, b: Switch | Wakeup): boolean {
  if (a.cpu !== b.cpu || a.path !== b.path || a.stack !== b.stack) return false;
  return a.kind === "switch"
    ? b.kind === "switch" && areSwitchesAlike(a, b)
    : b.kind !== "switch" && areWakeupsAlike(a, b);
}

function keyOf(event: Switch | Wakeup): number {
  const first = event.kind === "switch" ? event.previous.pid : (event.pid ?? -1);
  const second = event.kind === "switch" ? event.next.pid : -1 - (event.targetCpu ?? 0);
  return mixHash(mixHash(mixHash(0, first), second), event.cpu ?? -1) >> 2;
}

/** Most switches and wakeups differ from an earlier one only in their time. Kept as that one, they take a third of the memory. */
export class AlikeEvents {
  private readonly byKey = new Map<number, (Switch | Wakeup)[]>();

  /** An earlier event that is the same but for its time, or else the event itself. */
  firstLike<Event extends Switch | Wakeup>(event: Event): Event {
    const key = keyOf(event);
    const known = this.byKey.get(key);
    if (known === undefined) {
      if (this.byKey.size === MOST_KEYS) this.byKey.clear();
      this.byKey.set(key, [event]);
      return event;
    }
    for (const earlier of known) if (areAlike(earlier, event)) return earlier as Event;
    if (known.push(event) > MOST_OF_KEY) known.shift();
    return event;
  }
}
