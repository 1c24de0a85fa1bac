import type { TraceRecord } from "../../model/record.ts";
import { taskLabel } from "../../model/task.ts";
import { numberOf, type Value } from "../../model/value.ts";
import { cpuTag, type History } from "./history.ts";
import type { OpenPair } from "./pairing.ts";
import type { TimedEvent } from "./timed-event.ts";

/** A stretch that a task spent waiting for one CPU. */
export interface Queued {
  readonly cpu: number | null;
  readonly fromNs: number;
  readonly toNs: number;
}

export interface Holder {
  readonly cpu: number | null;
  readonly task: string;
  ns: number;
}

export const migrationTag = (pid: Value | undefined): string => `migration of ${pid?.integer}`;

/** Follows a runnable task from CPU to CPU. */
export function queuesOf({ start, key }: OpenPair, end: TimedEvent, history: History): Queued[] {
  const moves = history.between(start.timeNs, end.timeNs, [migrationTag(key)]);
  let fromNs = start.timeNs;
  const queues = moves.map(({ event, timeNs }): Queued => {
    const queued = { cpu: numberOf(event?.fields.get("orig_cpu")), fromNs, toNs: timeNs ?? fromNs };
    fromNs = queued.toNs;
    return queued;
  });
  const firstCpu = start.field("target_cpu") === undefined ? start.cpu : numberOf(start.field("target_cpu"));
  // Where it ran on another CPU without a recorded move, there is no telling when it went there.
  return [...queues, { cpu: moves.length > 0 || firstCpu === end.cpu ? end.cpu : null, fromNs, toNs: end.timeNs }];
}

/** Who had those CPUs meanwhile, the longest first. */
export function holdersOf(queues: readonly Queued[], history: History): Holder[] {
  const holders = new Map<string, Holder>();
  for (const { cpu, fromNs, toNs } of queues) {
    const isSwitch = (record: TraceRecord): boolean => record.event?.name === "sched_switch";
    let sinceNs = fromNs;
    for (const untilNs of [
      ...history
        .between(fromNs, toNs, [cpuTag(cpu)])
        .filter(isSwitch)
        .map(({ timeNs }) => timeNs ?? toNs),
      toNs,
    ]) {
      if (untilNs <= sinceNs) continue;
      const running = cpu === null || sinceNs <= history.cutAtNs ? null : history.runningAt(cpu, untilNs);
      const task = taskLabel(running?.pid ?? null, running?.comm ?? null);
      const holder = holders.get(`${cpu} ${task}`) ?? { cpu, task, ns: 0 };
      holders.set(`${cpu} ${task}`, holder);
      holder.ns += untilNs - sinceNs;
      sinceNs = untilNs;
    }
  }
  return [...holders.values()].sort((a, b) => b.ns - a.ns);
}
