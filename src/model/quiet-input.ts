/** A live input has gone quiet, and someone is watching the graph. It is given again each second while that lasts. */
export interface QuietInput {
  readonly nowMs: number;
  /** What the user's filters go by. A filter drops for good what it is shown too early, so stages then wait longer. */
  readonly filters: "none" | "calls" | "tasks";
}

/** The reading has ended, perhaps early. */
export const END_OF_INPUT: QuietInput = { nowMs: Number.POSITIVE_INFINITY, filters: "none" };

/** How long a stage holds something back from a quiet input, without filters and with them. */
export interface Patience {
  readonly plainMs: number;
  readonly filteredMs: number;
}

export const PATIENCE = {
  /** What is still to come can only move calls, or name their task. */
  forPlace: { plainMs: 0, filteredMs: 5000 },
  /** It can give a call its name or its duration. */
  forOutcome: { plainMs: 5000, filteredMs: 10_000 },
  /** The recorded depth shows that a caller is still to return. */
  forCaller: { plainMs: 0, filteredMs: 60_000 },
} as const satisfies Record<string, Patience>;

/** Measures one wait, from the first pause in it. */
export class WaitTimer {
  private sinceMs: number | null = null;

  isOver({ nowMs, filters }: QuietInput, { plainMs, filteredMs }: Patience): boolean {
    this.sinceMs ??= nowMs;
    return nowMs - this.sinceMs >= (filters === "none" ? plainMs : filteredMs);
  }

  reset(): void {
    this.sinceMs = null;
  }
}
