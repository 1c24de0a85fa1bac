import type { TraceEvent } from "../../model/event.ts";
import type { TraceRecord } from "../../model/record.ts";
import { numberOf, type Value } from "../../model/value.ts";
import type { OpenPair } from "../events/pairing.ts";
import type { PairingRules } from "../events/pairing-rules.ts";
import type { Holder, Schedule } from "../events/schedule.ts";
import { TimedEvent } from "../events/timed-event.ts";
import { cpuTag, type History } from "./history.ts";

export const SCOPES = ["samecpu", "sametask", "samekey"] as const;

export interface Detail {
  readonly beforeNs: number;
  readonly afterNs: number;
  /** Which records to show. One is shown if any of the scopes takes it. */
  readonly scopes: readonly (typeof SCOPES)[number][];
}

/** What happened around a pair. */
export interface PairDetail {
  /** Who had the CPU, where the pair is a task's wait for one. */
  readonly holders: Holder[] | null;
  readonly records: readonly TraceRecord[];
  /** The first records around the pair no longer fitted the history. */
  readonly isCut: boolean;
}

const NO_EVENT: TraceEvent = { name: "", text: "", fields: new Map(), stack: null };

const taskTag = ({ pid, cpu }: Pick<TraceRecord, "pid" | "cpu">): string =>
  `task ${pid}${pid === 0 ? ` on ${cpu}` : ""}`;
const keyTag = ({ text }: Value): string => `key ${text}`;
const migrationTag = (pid: Value | undefined): string => `migration of ${pid?.integer}`;
const timeTag = ({ timeNs }: Pick<TraceRecord, "timeNs">): string => `at ${timeNs}`;
const edgeTags = (...edges: TimedEvent[]): string[] => edges.map(timeTag);

/** What the history must know a record by, for details of these scopes. */
export function taggerFor(rules: PairingRules, { scopes }: Detail): (record: TraceRecord) => string[] {
  const keys = scopes.includes("samekey") ? [...new Set(rules.steps.flat().map(({ key }) => key))] : [];
  return (record) => {
    const { event } = record;
    const timed = new TimedEvent(event ?? NO_EVENT, 0, record);
    const tags = new Set(keys.flatMap((key) => timed.key(key) ?? []).map(keyTag));
    if (event !== null) tags.add(timeTag(record));
    if (scopes.includes("sametask")) tags.add(taskTag(record));
    if (event?.name === "sched_migrate_task") tags.add(migrationTag(event.fields.get("pid")));
    return [...tags];
  };
}

export function detailOf(
  rules: PairingRules,
  wait: OpenPair,
  end: TimedEvent,
  { beforeNs, afterNs, scopes }: Detail,
  history: History,
  schedule: Schedule,
): PairDetail {
  const { start, key } = wait;
  const { followsTask = false } = rules;
  const cpu = start.field("target_cpu") === undefined ? start.cpu : numberOf(start.field("target_cpu"));
  const queues = followsTask
    ? schedule.queuesOf(numberOf(key), { cpu, fromNs: start.timeNs, toNs: end.timeNs }, end.cpu)
    : [];
  const wanted = scopes.length === 0 && followsTask ? (["samecpu"] as const) : scopes;
  const between = (tags?: string[]): TraceRecord[] =>
    history.between(start.timeNs - beforeNs, end.timeNs + afterNs, tags);
  const isOnItsCpu = ({ cpu, timeNs }: TraceRecord): boolean => {
    const queued = queues.find(({ toNs }) => (timeNs ?? toNs) <= toNs) ?? queues.at(-1);
    return queued === undefined || queued.cpu === null ? cpu === start.cpu || cpu === end.cpu : cpu === queued.cpu;
  };
  const tags = [
    ...(wanted.includes("sametask") ? [taskTag(start), taskTag(end)] : []),
    ...(wanted.includes("samekey") ? [keyTag(key)] : []),
    ...(wanted.includes("samecpu") && followsTask ? [migrationTag(key)] : []),
  ];
  const tagged = new Set(between(tags));
  const cpuTags = wanted.includes("samecpu") ? [start, end, ...queues].map(({ cpu }) => cpuTag(cpu)) : [];
  const candidates = between(
    wanted.length === 0 ? undefined : [...new Set([...tags, ...cpuTags, ...edgeTags(start, end)])],
  );
  const records = candidates.filter((record) => {
    const isEdge = record.event === start.event || record.event === end.event;
    const isInScope = wanted.length === 0 || tagged.has(record) || (cpuTags.length > 0 && isOnItsCpu(record));
    return record.kind !== "switch" && (isEdge || isInScope);
  });
  return {
    holders: followsTask ? schedule.holdersOf(queues) : null,
    records,
    isCut: history.cutAtNs >= start.timeNs - beforeNs,
  };
}
