import type { HandoffEvent } from "./handoff-events.ts";
import { TimeIndex } from "./time-index.ts";

/** A request that a disk has completed. */
export interface DiskRequest {
  /** When it completed. */
  readonly timeNs: number;
  readonly dev: string;
  /** The event of its first bio. Only that names its owner, as a kworker may issue it. */
  readonly queued: HandoffEvent | null;
  /** When the device got it. */
  readonly issuedNs: number | null;
}

/** The completed requests, by their device and by the CPU that completed them. */
export class DiskRequests {
  readonly byDevice = new TimeIndex<string, DiskRequest>();
  readonly byCpu = new TimeIndex<number | null, DiskRequest>();

  constructor(events: readonly HandoffEvent[]) {
    const queued = new Map<string, HandoffEvent>();
    const issued = new Map<string, Pick<DiskRequest, "queued" | "issuedNs">>();
    for (const timed of events) {
      const [{ event, timeNs, cpu }, dev] = [timed, timed.text("dev")];
      if (dev === null) continue;
      const key = `${dev} ${timed.text("sector")}`;
      // A flush has no sectors, so all flushes share a key.
      const isFlush = timed.text("nr_sector") === "0";
      if (event.name === "block_bio_queue") {
        if (!isFlush) queued.set(key, timed);
        continue;
      }
      const own = { queued: queued.get(key) ?? null, issuedNs: timeNs };
      if (event.name === "block_rq_issue") {
        if (!isFlush) issued.set(key, own);
        queued.delete(key);
        continue;
      }
      // dm and md make no requests, and end with block_bio_complete.
      const isBio = event.name === "block_bio_complete";
      const request = {
        timeNs,
        dev,
        queued: null,
        issuedNs: null,
        ...(isBio ? { queued: own.queued } : issued.get(key)),
      };
      (isBio ? queued : issued).delete(key);
      this.byDevice.add(dev, request);
      this.byCpu.add(cpu, request);
    }
  }
}
