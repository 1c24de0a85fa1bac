import { FREES_REQUEST, HANDOFFS, WAITS_FOR_PAGE } from "../../kernel/handoffs.ts";
import type { DiskRequest } from "../events/disk-requests.ts";
import type { WaitEvidence } from "../events/wait-evidence.ts";
import { framesOf, has } from "./paths.ts";
import type { Span } from "./reason.ts";
import { PROMPT_NS, type Reason, type Sleep, throughout } from "./reason.ts";

/** The request that a CPU completed last in a span, unless a later one may have been lost. `pid` has waited for it. */
export function completedOn(
  cpu: number | null,
  { fromNs, toNs }: Span,
  pid: number,
  evidence: WaitEvidence,
): DiskRequest | null {
  const requests = evidence.requests().byCpu.of(cpu);
  const last = requests.lastBy(toNs);
  if (last === undefined || last.timeNs < fromNs || evidence.schedule.losses.between(last.timeNs, toNs, cpu) !== null)
    return null;
  // Text has only microseconds, in one of which several requests can complete.
  const tied = requests.between(last.timeNs, last.timeNs);
  return tied.find(({ queued }) => queued?.pid === pid) ?? (tied.every(({ dev }) => dev === last.dev) ? last : null);
}

/**
 * The spans in which the device served other tasks' requests that it had got before this one. Each has the device from
 * its own issue, or from the completion before, to its own completion.
 */
function requestsAhead(own: DiskRequest, { wait, fromNs, evidence }: Sleep): Reason[] {
  const { dev, issuedNs: ownIssuedNs, timeNs: doneNs } = own;
  if (ownIssuedNs === null || evidence.schedule.losses.between(fromNs, doneNs) !== null) return [];
  const reasons: Reason[] = [];
  let freeNs = fromNs;
  for (const { queued, issuedNs, timeNs } of evidence
    .requests()
    .byDevice.of(dev)
    .between(fromNs, doneNs - 1)) {
    const isAnothers = queued?.pid && queued.pid !== wait.pid && queued.pid !== own.queued?.pid;
    if (isAnothers && issuedNs !== null && issuedNs <= ownIssuedNs) {
      const { pid } = queued;
      // A device that has both requests may well serve them side by side.
      const facts = { kind: "disk", pid, comm: evidence.nameOf(pid, queued.comm, queued.timeNs), what: dev } as const;
      const sinceNs = Math.max(freeNs, issuedNs);
      reasons.push({ fromNs: sinceNs, toNs: timeNs, facts: { ...facts, inferred: timeNs > ownIssuedNs } });
    }
    freeNs = timeNs;
  }
  return reasons;
}

/** When the wait for the disk began. io.max and the like hold a bio back before any event of the block layer. */
function reachedDiskNs({ dev, queued }: DiskRequest, { wait, fromNs, evidence }: Sleep): number {
  if (queued === null || queued.timeNs <= fromNs + PROMPT_NS) return fromNs;
  const served = evidence.requests().byDevice.of(dev).between(fromNs, queued.timeNs);
  return served.some((request) => (request.queued?.pid ?? wait.pid) === wait.pid) ? fromNs : queued.timeNs;
}

/** Null where no disk ended the sleep. */
export function diskReasons(sleep: Sleep): Reason[] | null {
  const { wait, waker, fromNs, toNs, evidence } = sleep;
  const endsRequest = has(framesOf(waker), HANDOFFS.disk.waker);
  const isProven = endsRequest || has(framesOf(waker), FREES_REQUEST);
  if (!isProven && !(waker.stack === null && waker.interrupt !== false && has(wait.path, HANDOFFS.disk.sleeper)))
    return null;
  const before = { fromNs: isProven ? wait.fromNs : waker.timeNs - PROMPT_NS, toNs: waker.timeNs };
  const request = completedOn(waker.cpu, before, wait.pid, evidence);
  if (request === null) return throughout(sleep, { kind: "disk", inferred: !isProven });
  const { dev, queued, issuedNs } = request;
  if (isProven && !endsRequest) return throughout(sleep, { kind: "disk", what: dev });
  const reachedNs = reachedDiskNs(request, sleep);
  // A task that waits for a page is told who began to read or write it.
  const owner = has(wait.path, WAITS_FOR_PAGE) && queued?.pid && queued.pid !== wait.pid ? queued : null;
  const facts = {
    kind: "disk",
    what: dev,
    inferred: !isProven,
    ...(owner && { pid: owner.pid, comm: evidence.nameOf(owner.pid, owner.comm, owner.timeNs) }),
  } as const;
  return [
    {
      fromNs,
      toNs: reachedNs,
      facts: { kind: "unknown", until: `its request reached disk ${dev}`, inferred: !isProven },
    },
    {
      fromNs: reachedNs,
      toNs,
      facts,
      begunNs: issuedNs,
      next: requestsAhead(request, { ...sleep, fromNs: reachedNs }),
    },
  ];
}
