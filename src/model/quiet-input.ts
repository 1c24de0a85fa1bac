/** A live input has gone quiet, and someone is watching the graph. */
export interface QuietInput {
  /** What the user's filters go by. A filter drops for good what it is shown too early, so with one the stages wait on. */
  readonly filters: "none" | "calls" | "tasks";
}

/** Stands for the pause after which nothing comes: the reading has ended, perhaps early. */
export const END_OF_INPUT: QuietInput = { filters: "none" };

/** What a record that is still to come can change: only where a call is drawn, or also its name or duration. */
export type WaitAffects = "place" | "outcome";

export const stopsWaiting = (quiet: QuietInput, affects: WaitAffects): boolean =>
  quiet === END_OF_INPUT || (affects === "place" && quiet.filters === "none");
