import { parseDuration } from "../../base/duration.ts";
import { UsageError } from "../../base/errors.ts";
import { refuse, single, TIME } from "../../base/option-kinds.ts";
import type { CallSink } from "../../model/call-sink.ts";
import type { Clock } from "../../model/clock.ts";
import { KeepWithCallers } from "./keep-with-callers.ts";

/** A timestamp as the trace prints it, in seconds, or nanoseconds since the trace's first. */
export type Instant = { readonly timestamp: string } | { readonly elapsedNs: number };

export interface TimeRange {
  readonly from?: Instant | undefined;
  readonly to?: Instant | undefined;
}

/** An instant on the trace's own time axis. The clock must have seen the trace's first timestamp. */
export function resolveInstant(instant: Instant, clock: Clock): number {
  if ("elapsedNs" in instant) return (clock.firstNs ?? 0) + instant.elapsedNs;
  const [seconds = "", decimals = ""] = instant.timestamp.split(".");
  return clock.parse(seconds, decimals);
}

export function resolveRange({ from, to }: TimeRange, clock: Clock): readonly [fromNs: number, toNs: number] {
  return [
    from ? resolveInstant(from, clock) : Number.NEGATIVE_INFINITY,
    to ? resolveInstant(to, clock) : Number.POSITIVE_INFINITY,
  ];
}

const TIMESTAMP = /^\d+(?:\.\d*)?$/;

/** Seconds as the trace prints them, or a time with its unit from the start of the trace. */
export const INSTANT = single<Instant>(
  "TIME",
  (word) => (TIMESTAMP.test(word) ? { timestamp: word } : { elapsedNs: parseDuration(word) }),
  {
    expects: '{ timestamp: "812.5" } or { elapsedNs: 1000 }',
    holds(value) {
      const { timestamp, elapsedNs } = Object(value);
      return (typeof timestamp === "string" && TIMESTAMP.test(timestamp)) || TIME.holds(elapsedNs);
    },
  },
  (instant) => ("timestamp" in instant ? instant.timestamp : `${instant.elapsedNs}ns`),
);

function isBackward({ from, to }: TimeRange): boolean {
  if (from === undefined || to === undefined) return false;
  if ("timestamp" in from) return "timestamp" in to && Number(from.timestamp) > Number(to.timestamp);
  return "elapsedNs" in to && from.elapsedNs > to.elapsedNs;
}

export const RANGE = single<TimeRange>(
  "FROM~TO",
  (word) => {
    const ends = word.split("~").map((end) => (end === "" ? undefined : INSTANT.parse([end])));
    const [from, to] = ends;
    if (ends.length !== 2 || (from ?? to) === undefined) refuse(word, "a span such as 812.5~813 or 10ms~");
    if (isBackward({ from, to })) throw new UsageError(`"${word}" ends before it begins`);
    return { from, to };
  },
  {
    expects: `{ from, to }, each ${INSTANT.expects}, with from not after to`,
    holds: (value) =>
      typeof value === "object" &&
      Object.entries(Object(value)).every(
        ([end, instant]) => (end === "from" || end === "to") && (instant === undefined || INSTANT.holds(instant)),
      ) &&
      !isBackward(Object(value)),
  },
  ({ from, to }) => [from, to].map((end) => end && INSTANT.toWords(end)).join("~"),
);

/** Makes the stage for `--range`, which keeps the calls and notes that overlap it. */
export function keepRange(range: TimeRange, clock: Clock, next: CallSink): CallSink {
  // The ends are known only once the trace has shown a time.
  let span: readonly [number, number] | null = null;
  const overlaps = (startNs: number | null, lengthNs: number): boolean => {
    if (startNs === null) return false;
    span ??= resolveRange(range, clock);
    return startNs <= span[1] && startNs + lengthNs >= span[0];
  };
  return new KeepWithCallers(
    {
      keeps: (call) => overlaps(call.placedStartNs, call.exit === "open" ? Number.POSITIVE_INFINITY : call.leastNs),
      keepsNote: (note) => overlaps(note.timeNs, 0),
    },
    next,
  );
}
