import { functionOf, type HandoffEvent } from "./handoff-events.ts";
import { TimeIndex } from "./time-index.ts";

/** One run of a work item. */
export interface WorkItem {
  /** When it began to run. */
  readonly timeNs: number;
  endNs: number | null;
  readonly fn: string | null;
  /** Null where the trace does not have that event. */
  readonly queued: HandoffEvent | null;
  /** Its address is hidden, so `queued` may be of another item with the same function. */
  readonly isAmbiguous: boolean;
  /** What the same worker ran before. */
  readonly previous: WorkItem | null;
}

/** The items that each worker ran, by its pid. */
export function workItemsIn(events: readonly HandoffEvent[]): TimeIndex<number | null, WorkItem> {
  const items = new TimeIndex<number | null, WorkItem>();
  const pending = new Map<string, HandoffEvent>();
  const latest = new Map<number | null, WorkItem>();
  for (const timed of events) {
    const { event, pid, timeNs } = timed;
    const [fn, address, previous = null] = [functionOf(event), timed.address("work"), latest.get(pid)];
    const key = `${address?.replace(/^0x/, "")} ${fn}`;
    if (event.name === "workqueue_queue_work") {
      pending.set(key, timed);
    } else if (event.name === "workqueue_execute_start") {
      const item = {
        timeNs,
        endNs: null,
        fn,
        queued: pending.get(key) ?? null,
        isAmbiguous: address === null,
        previous,
      };
      if (address !== null) pending.delete(key);
      latest.set(pid, item);
      items.add(pid, item);
    } else if (previous !== null) {
      previous.endNs ??= timeNs;
    }
  }
  return items;
}
