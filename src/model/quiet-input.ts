/** A live input has gone quiet, and someone is watching the graph. */
export interface QuietInput {
  /** What the user's filters go by. A filter drops for good what it is shown too early, so with one the stages wait on. */
  readonly filters: "none" | "calls" | "tasks";
}

/** The reading has ended, perhaps early. */
export const END_OF_INPUT: QuietInput = { filters: "none" };

/** What a record that is still to come can change: only where a call is drawn, or also its name or duration. */
export type Stake = "place" | "outcome";

export const stopsWaiting = (quiet: QuietInput, stake: Stake): boolean =>
  quiet === END_OF_INPUT || (stake === "place" && quiet.filters === "none");
