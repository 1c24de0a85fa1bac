import type { TraceEvent } from "../../model/event.ts";
import type { TraceRecord } from "../../model/record.ts";
import { type Holder, holdersOf, isMigrationOf, queuesOf } from "./cpu-holders.ts";
import type { History } from "./history.ts";
import type { Wait } from "./pairing.ts";
import type { PairingRules } from "./pairing-rules.ts";
import { TimedEvent } from "./timed-event.ts";

export const SCOPES = ["samecpu", "sametask", "samekey"] as const;

export interface Detail {
  readonly beforeNs: number;
  readonly afterNs: number;
  /** A record is shown if any of them takes it. */
  readonly scopes: readonly (typeof SCOPES)[number][];
}

/** What happened around a pair. */
export interface PairDetail {
  /** For a task that waited for a CPU. */
  readonly holders: Holder[] | null;
  readonly records: readonly TraceRecord[];
  /** The first of them no longer fitted the history. */
  readonly isCut: boolean;
}

const NO_EVENT: TraceEvent = { name: "", text: "", fields: new Map(), stack: null };

export function detailOf(
  rules: PairingRules,
  wait: Wait,
  end: TimedEvent,
  { beforeNs, afterNs, scopes }: Detail,
  history: History,
): PairDetail {
  const { start, key } = wait;
  const { followsTask = false } = rules;
  const queues = followsTask ? queuesOf(wait, end, history) : [];
  const keyFields = [...new Set(rules.steps.flat().map((trigger) => trigger.key))];
  const isOnItsCpu = ({ cpu, timeNs }: TraceRecord): boolean => {
    const queued = queues.find(({ toNs }) => (timeNs ?? toNs) <= toNs) ?? queues.at(-1);
    return queued === undefined || queued.cpu === null ? cpu === start.cpu || cpu === end.cpu : cpu === queued.cpu;
  };
  const isInScope: Record<Detail["scopes"][number], (record: TraceRecord) => boolean> = {
    samecpu: (record) => isOnItsCpu(record) || (followsTask && isMigrationOf(record, key)),
    sametask: ({ pid, cpu }) => [start, end].some((edge) => pid === edge.pid && (pid !== 0 || cpu === edge.cpu)),
    samekey: (record) => {
      const timed = new TimedEvent(record.event ?? NO_EVENT, 0, record);
      return keyFields.some((field) => timed.field(field)?.text === key.text);
    },
  };
  const wanted = scopes.length === 0 && followsTask ? (["samecpu"] as const) : scopes;
  const records = history.between(start.timeNs - beforeNs, end.timeNs + afterNs).filter((record) => {
    const isEdge = record.event === start.event || record.event === end.event;
    return (
      record.kind !== "switch" && (isEdge || wanted.length === 0 || wanted.some((scope) => isInScope[scope](record)))
    );
  });
  return {
    holders: followsTask ? holdersOf(queues, history) : null,
    records,
    isCut: history.cutAtNs >= start.timeNs - beforeNs,
  };
}
