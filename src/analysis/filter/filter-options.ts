/** A timestamp as the trace prints it, in seconds, or nanoseconds since the trace's first. */
export type Instant = { readonly timestamp: string } | { readonly elapsedNs: number };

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
}
