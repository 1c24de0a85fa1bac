import { HANDOFFS, WORK_BARRIER } from "../../kernel/handoffs.ts";
import { isInterruptThread } from "../../kernel/roles.ts";
import { baseNameOf } from "../../model/symbols.ts";
import type { Wait } from "../../model/wait.ts";
import type { HandoffEvent } from "../events/handoff-events.ts";
import type { WorkItem } from "../events/work-items.ts";
import { completedOn } from "./disk-reasons.ts";
import { framesOf, has, sleeperIn } from "./paths.ts";
import { handedOn, PROMPT_NS, type Reason, type Sleep } from "./reason.ts";

/** Until an item is queued, its worker has nothing to do with the wait. Whoever queued it has. */
function untilQueued(queued: HandoffEvent, item: WorkItem, sleep: Sleep): Reason {
  const [{ fromNs, evidence }, { pid, comm, cpu, timeNs: toNs }] = [sleep, queued];
  if (!queued.inIrq && !isInterruptThread(comm ?? "")) {
    const inferred = item.isAmbiguous || !evidence.schedule.showsInterrupts;
    return handedOn(sleep, fromNs, toNs, { kind: "task", pid, comm, inferred });
  }
  // A filesystem ends a write in a work item, which the disk's interrupt queues.
  const request = completedOn(cpu, { fromNs: toNs - PROMPT_NS, toNs }, sleep.wait.pid, evidence);
  if (request !== null) return { fromNs, toNs, facts: { kind: "disk", what: request.dev, inferred: true } };
  return {
    fromNs,
    toNs,
    facts: { kind: "unknown", until: `an interrupt queued ${item.fn}`, inferred: item.isAmbiguous },
  };
}

/** Without the item's events, all that can belong to it is the worker's time since it was last idle. */
function sinceIdle(sleep: Sleep, what: string | null): Reason[] {
  const { waker, fromNs, toNs, evidence } = sleep;
  const idle = evidence
    .lifeOf(waker.pid ?? -1)
    .between(fromNs, toNs)
    .findLast(({ state, wait }) => state !== "runnable" && wait !== null && isIdleWorker(wait));
  const sinceNs = Math.max(fromNs, idle?.toNs ?? fromNs);
  return [
    { fromNs, toNs: sinceNs, facts: { kind: "unknown", what: "workqueue_queue_work" } },
    handedOn(sleep, sinceNs, toNs, { kind: "work", pid: waker.pid, comm: waker.comm, what, inferred: true }),
  ];
}

/** Whether a kworker slept for lack of work. Whoever wakes it then has queued an item, but maybe another. */
export const isIdleWorker = ({ path, state }: Wait): boolean =>
  path.length === 0 ? state === "I" || state === null : baseNameOf(sleeperIn(path)) === "worker_thread";

/** For a sleep that a task has ended. Null where that is no kworker. */
export function workReasons(sleep: Sleep): Reason[] | null {
  const { wait, waker, fromNs, toNs, evidence } = sleep;
  const { losses } = evidence.schedule;
  if (!has(framesOf(waker), HANDOFFS.work.waker) && !waker.comm?.startsWith("kworker")) return null;
  const last = evidence.workItems().of(waker.pid).lastBy(waker.timeNs);
  if (last === undefined || (last.endNs ?? toNs) < waker.timeNs || losses.between(last.timeNs, waker.timeNs) !== null)
    return sinceIdle(sleep, null);
  let item: WorkItem | null = last;
  while (item?.fn === WORK_BARRIER) item = item.previous;
  if (item === null || losses.between(item.timeNs, waker.timeNs) !== null) return sinceIdle(sleep, null);
  const { fn: what, queued, timeNs: begunNs } = item;
  const isWhole = losses.between(Math.max(fromNs, queued?.timeNs ?? fromNs), begunNs) === null;
  // A flush waits only for what was queued before it, and so was an item whose event lies before the trace.
  const wasQueuedBefore =
    item !== last || (queued === null && evidence.handoffs.has("workqueue_queue_work") && isWhole);
  const hasEvent = queued !== null && isWhole;
  const sinceNs = wasQueuedBefore ? fromNs : Math.max(fromNs, hasEvent ? queued.timeNs : begunNs);
  const before: Reason =
    hasEvent && queued.pid !== wait.pid
      ? untilQueued(queued, item, sleep)
      : { fromNs, toNs: sinceNs, facts: { kind: "unknown", what: "workqueue_queue_work" } };
  return [
    { ...before, toNs: sinceNs },
    { ...handedOn(sleep, sinceNs, toNs, { kind: "work", pid: waker.pid, comm: waker.comm, what }), begunNs },
  ];
}
