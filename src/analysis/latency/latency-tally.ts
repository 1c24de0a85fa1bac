// The main file of analysis/latency/, which turns pairs of events into the tables of `fgraph latency`.

import { Distribution, type Statistics } from "../../base/distribution.ts";
import { type Bucket, Histogram } from "../../base/histogram.ts";
import type { Unpaired } from "../../model/notices.ts";
import type { OpenPair } from "../events/pairing.ts";
import { ownerLabel, type PairingRules } from "../events/pairing-rules.ts";
import type { TimedEvent } from "../events/timed-event.ts";

export type Split = "key" | "task" | "cpu";

export const OBJECT_KEYS = [
  "allocated",
  "allocatedBytes",
  "freed",
  "freedBytes",
  "outstanding",
  "outstandingBytes",
] as const;

export type LatencyRow = Statistics & { name: string; unpaired: number; errors?: number; histogram?: Bucket[] } & {
  [Key in Split]?: string;
} & { [Key in (typeof OBJECT_KEYS)[number]]?: number };

class Tally {
  readonly durations = new Distribution();
  histogram: Histogram | null = null;
  errors = 0;
  unpaired = 0;
  outstanding = 0;
  allocatedBytes = 0;
  freedBytes = 0;
  outstandingBytes = 0;

  constructor(
    readonly name: string,
    readonly group: string,
    readonly step: number,
  ) {}
}

/** The rows of one span of time, or of the whole trace. */
export class LatencyTally {
  private readonly tallies = new Map<string, Tally>();

  constructor(
    private readonly rules: PairingRules,
    private readonly split: Split | null,
    private readonly hasHistograms: boolean,
  ) {}

  pair(wait: OpenPair, end: TimedEvent): void {
    const tally = this.tallyOf(wait, end);
    const ns = end.timeNs - wait.start.timeNs;
    tally.durations.add(ns);
    if (this.hasHistograms) tally.histogram ??= new Histogram();
    tally.histogram?.add(ns);
    if (this.rules.failed?.(end)) tally.errors++;
    tally.freedBytes += this.rules.bytesOf?.(wait.start) ?? 0;
  }

  unpaired(wait: OpenPair, reason: Unpaired): void {
    const tally = this.tallyOf(wait, wait.start);
    tally.unpaired++;
    // An object whose address was handed out again, or whose free may have been lost, is not known to be still there.
    if (reason !== "open") return;
    tally.outstanding++;
    tally.outstandingBytes += this.rules.bytesOf?.(wait.start) ?? 0;
  }

  /** Gives the rows, and starts anew. */
  takeRows(): LatencyRow[] {
    const { failed, bytesOf } = this.rules;
    const tallies = [...this.tallies.values()]
      .filter(({ durations }) => durations.count > 0 || bytesOf !== undefined)
      .sort(
        (a, b) =>
          a.step - b.step ||
          b.outstandingBytes - a.outstandingBytes ||
          b.durations.totalNs - a.durations.totalNs ||
          (a.name < b.name ? -1 : 1),
      );
    this.tallies.clear();
    return tallies.map(
      ({
        name,
        group,
        durations,
        histogram,
        errors,
        unpaired,
        outstanding,
        allocatedBytes,
        freedBytes,
        outstandingBytes,
      }) => ({
        name,
        ...(this.split && { [this.split]: group }),
        ...durations.summary(),
        unpaired,
        ...(failed && { errors }),
        ...(bytesOf && {
          allocated: durations.count + unpaired,
          allocatedBytes,
          freed: durations.count,
          freedBytes,
          outstanding,
          outstandingBytes,
        }),
        ...(histogram && { histogram: histogram.buckets() }),
      }),
    );
  }

  private tallyOf({ start, step, key }: OpenPair, end: TimedEvent): Tally {
    const { rowName, bytesOf } = this.rules;
    const name = rowName(start, step);
    const group =
      this.split === "task"
        ? ownerLabel(this.rules, start)
        : this.split === "cpu"
          ? String(end.cpu ?? "?")
          : this.split
            ? key.text
            : "";
    const tally = this.tallies.get(`${name}\n${group}`) ?? new Tally(name, group, step);
    this.tallies.set(`${name}\n${group}`, tally);
    tally.allocatedBytes += bytesOf?.(start) ?? 0;
    return tally;
  }
}
