import type { Clock } from "../../model/clock.ts";

/** A timestamp as the trace prints it, in seconds, or nanoseconds since the trace's first. */
export type Instant = { readonly timestamp: string } | { readonly elapsedNs: number };

/** The clock must have seen the trace's first timestamp. */
export function resolveInstant(instant: Instant, clock: Clock): number {
  if ("elapsedNs" in instant) return (clock.firstNs ?? 0) + instant.elapsedNs;
  const [seconds = "", decimals = ""] = instant.timestamp.split(".");
  return clock.parse(seconds, decimals);
}

export function resolveRange(
  { from, to }: NonNullable<Filters["range"]>,
  clock: Clock,
): readonly [fromNs: number, toNs: number] {
  return [
    from ? resolveInstant(from, clock) : Number.NEGATIVE_INFINITY,
    to ? resolveInstant(to, clock) : Number.POSITIVE_INFINITY,
  ];
}

/** The filters of every command that works on calls. docs/filters.md describes them. */
export interface Filters {
  readonly function?: readonly string[] | undefined;
  readonly notrace?: readonly string[] | undefined;
  readonly hide?: readonly string[] | undefined;
  readonly caller?: readonly string[] | undefined;
  readonly depth?: number | undefined;
  readonly minTimeNs?: number | undefined;
  readonly range?: { readonly from?: Instant | undefined; readonly to?: Instant | undefined } | undefined;
  readonly pid?: readonly number[] | undefined;
  readonly comm?: readonly string[] | undefined;
  readonly cpu?: readonly number[] | undefined;
  readonly noIrqs?: boolean | undefined;
  /** Names such as `EEXIST`, or none for any error. */
  readonly errors?: readonly string[] | undefined;
  readonly slowest?: number | undefined;
  /** An expression such as `time>20ms && ret==-EIO`. */
  readonly when?: string | undefined;
  readonly count?: number | undefined;
  readonly typical?: boolean | undefined;
}
